"""Usage: if_installed.py LIBRARY SCRIPT   Runs SCRIPT with the argument LIBRARY, or skips if that is missing."""

import importlib.util
import runpy
import sys

library, script = sys.argv[1:]
if importlib.util.find_spec(library) is None:
    print(f"skipped: {library} is not installed")
    sys.exit(77)
sys.argv = [script, library]
runpy.run_path(script, run_name="__main__")
