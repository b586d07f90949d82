"""Usage: excerpts.py CHECKOUT

Every code block in the README and docs/ is an excerpt of a file that a test builds or runs: the same consecutive
lines, spacing aside. The README's CMakeLists.txt is built from the README itself, by readme.py. Blocks marked `text`
are output, and those marked `console` are commands to type. Every relative link leads to a file.
"""
import pathlib
import re
import sys

import readme

root = pathlib.Path(sys.argv[1])


def squeezed(text):
    return "\n" + "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


sources = [squeezed(path.read_text(errors="replace")) for folder in ["examples", "tests", ".ci"]
           for path in (root / folder).rglob("*") if path.is_file()]
sources.append(squeezed(readme.files_in((root / "README.md").read_text())["CMakeLists.txt"]))
problems, checked = [], 0
for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
    text = page.read_text()
    for block in re.finditer(r"^ *```(\S*)\n(.*?)^ *```$", text, re.M | re.S):
        if block[1] in ["text", "console"]:
            continue
        checked += 1
        if not any(squeezed(block[2]) in source for source in sources):
            problems.append(f"{page}:{text.count(chr(10), 0, block.start()) + 1}: this block is no excerpt")
    for link in re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.S)):
        if not (page.parent / link).exists():
            problems.append(f"{page}: the link to {link} is broken")
print(f"{checked} code blocks")
sys.exit("\n".join(problems) if problems or not checked else 0)
