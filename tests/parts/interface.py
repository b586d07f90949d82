"""Usage: interface.py SRC

Of another header's private names, a companion uses only those that its companion.h lists or defines. And no name is
listed that nothing uses.
"""
import pathlib
import re
import sys

src = pathlib.Path(sys.argv[1])


def names(text):
    return set(re.findall(r"\b(?:culi|CULI)_\w+", text))


def code(folder):
    return "".join(re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S) for path in (src / folder).glob("*.h"))


def defined(text):
    """Macros, and what is declared at the start of a line: functions, structs, enums and their enumerators."""
    found = re.findall(r"^#define (\w+)|^(?:struct|enum|typedef \w+) (\w+)|^CULI_[^;{=]*?\b(culi_\w+)\(", text, re.M)
    return names(" ".join(map(" ".join, found)) + " ".join(re.findall(r"^enum[^{;]*\{(.*?)\}", text, re.M | re.S)))


problems = []
for owner, users in [("core", ["batch", "module", "inline"]), ("module", ["inline"])]:
    interface = (src / owner / "companion.h").read_text()
    listed = names(interface[: interface.index("*/")])
    private = defined(code(owner)) - listed - defined(interface)
    for user in users:
        problems += [f"src/{user} uses {name}, which src/{owner}/companion.h does not offer"
                     for name in sorted(names(code(user)) & private)]
    problems += [f"src/{owner}/companion.h lists {name}, which nothing uses"
                 for name in sorted(listed - names("".join(map(code, users))))]
sys.exit("\n".join(problems) or 0)
