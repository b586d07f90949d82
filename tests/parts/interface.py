"""Usage: interface.py SOURCE_DIR

The companion headers use base/ and the names that core/interface.h lists, and nothing else of the core. Each name in that
list is used.
"""
import pathlib
import re
import sys

source = pathlib.Path(sys.argv[1])


def names_in(*patterns):
    text = "".join(path.read_text() for pattern in patterns for path in source.glob(pattern))
    return set(re.findall(r"\b(?:culi|CULI)_\w+", re.sub(r"/\*.*?\*/", " ", text, flags=re.S)))


private = names_in("core/declaring/*", "core/launching/*", "core/reporting/*") - names_in("core/base/*", "core/api.h")
used = names_in("batch/*", "common/*", "inline/*", "module/*")
listed = set(re.findall(r"\b(?:culi|CULI)_\w+", (source / "core/interface.h").read_text()))

# Both sides have these names, for things that have nothing to do with each other.
LOCAL = {"culi_block", "culi_code", "culi_count", "culi_field", "culi_never", "culi_own", "culi_prototype_of_",
         "culi_values"}
unlisted, unused = (used & private) - listed - LOCAL, listed - used
if unlisted or unused:
    sys.exit(f"used but not listed: {sorted(unlisted)}\nlisted but not used: {sorted(unused)}")
