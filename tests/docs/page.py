"""Usage: page.py PAGE FOLDER C_COMMAND CXX_COMMAND CUDA_COMMAND

Checks one page of the manual in an empty folder. Each command is a CMake list, to which a file's name is added.
Every relative link must lead somewhere, and the first of these rules that fits a code block decides what becomes of it:

- `text` is output, and `console` is commands that other tests type. Neither is checked here.
- `diff` is C, without the lines that it removes.
- If the paragraph before it starts with a file's name in bold, as in **`kernels.h`**, it is added to that file.
- `sh` is run among the page's files, with CHECKOUT set to the repository's folder.
- If it is consecutive lines of a file in examples/, spacing aside, the example vouches for it.
- `c`, `cpp` or `cuda` starts a new file if it has an #include, and otherwise continues the last file of its language.

Then each source file that no command names is compiled.
"""
import os
import pathlib
import re
import shutil
import subprocess
import sys

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]
SUFFIXES = {"c": ".c", "cpp": ".cpp", "cuda": ".cu"}
BLOCK = re.compile(r"(?:^\*\*`(?P<name>\S+)`\*\*.*\n(?:.+\n)*\n)?^ *```(?P<kind>\S*)\n(?P<code>(?s:.*?))^ *```$", re.M)


def squeezed(text):
    return "\n" + "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def sort_blocks(page, text, problems):
    """Returns the page's files by name, and its shell commands."""
    examples = [squeezed(path.read_text(errors="replace")) for path in CHECKOUT.glob("examples/**/*") if path.is_file()]
    files, script, last = {}, "", {}
    for block in BLOCK.finditer(text):
        name, kind, code = block.group("name", "kind", "code")
        line = text.count("\n", 0, block.start("code")) + 1
        if kind in ["text", "console"]:
            continue
        if kind == "diff":
            kind, code = "c", re.sub(r"^(-.*|[+ ])", "", code, flags=re.M)
        if not name:
            if kind == "sh":
                script += code
                continue
            if any(squeezed(code) in example for example in examples):
                continue
            if kind not in SUFFIXES:
                problems.append(f"{page}:{line}: this block is not in examples/, and names no file")
                continue
            name = last.get(SUFFIXES[kind])
            if not name or re.search(r"^#include", code, re.M):
                name = f"line_{line}{SUFFIXES[kind]}"
        last[pathlib.Path(name).suffix] = name
        files[name] = files.get(name, "") + (f'#line {line} "{page}"\n' if kind in SUFFIXES else "") + code
    return files, script


def headings(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def broken_links(page, text):
    for path, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", re.sub(r"`[^`]*`", "", BLOCK.sub("", text))):
        target = page.parent / path if path else page
        if not target.exists() or heading and heading not in headings(target):
            yield f"{page}: the link to {path}{heading and '#'}{heading} is broken"


def check(page, folder, compilers):
    text = page.read_text()
    problems = list(broken_links(page, text))
    files, script = sort_blocks(page, text, problems)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    if subprocess.run(["sh", "-exc", script], cwd=folder, env={**os.environ, "CHECKOUT": str(CHECKOUT)}).returncode:
        problems.append(f"{page}: a command failed")
    for name in set(files) - set(script.split()):
        compiler = compilers.get(pathlib.Path(name).suffix)
        if compiler and subprocess.run([*compiler.split(";"), name], cwd=folder).returncode:
            problems.append(f"{page}: {name} does not compile")
    return problems


if __name__ == "__main__":
    page, folder = map(pathlib.Path, sys.argv[1:3])
    sys.exit("\n".join(check(page, folder, dict(zip(SUFFIXES.values(), sys.argv[3:])))) or 0)
