"""Usage: table.py INCLUDE_DIR TOOLKIT_INCLUDE_DIR CC

Each function of the toolkit's cuda_runtime_api.h has a wrapper and a flag, or is in unwrapped.txt and has neither.
"""
import fnmatch
import pathlib
import re
import subprocess
import sys
import tempfile

include, toolkit, cc = sys.argv[1:]
compiler = [cc, f"-I{include}", "-isystem", toolkit, "-x", "c"]


def declared(*flags):
    text = subprocess.check_output([*compiler, *flags, "-E", "-include", "cuda_runtime_api.h", "/dev/null"], text=True)
    return set(re.findall(r"\bextern [^;{}]*?\b(cuda\w+)\s*\(", text))


def defined_wrappers():
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*compiler, "-c", f"{include}/cuda_launch_batch.h", "-o", f"{scratch}/batch.o"], check=True)
        return set(re.findall(r" W __wrap_(\w+)", subprocess.check_output(["nm", f"{scratch}/batch.o"], text=True)))


functions = declared() | declared("-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
wrappers = defined_wrappers()
flags = set(re.findall(r"--wrap=(\w+)", pathlib.Path(include, "cuda_launch_batch.flags").read_text()))
excused = re.sub("#.*", "", pathlib.Path(__file__).with_name("unwrapped.txt").read_text()).split()

problems = [f"{name} has a wrapper and no flag" for name in wrappers - flags]
problems += [f"{name} has a flag, and no wrapper under this toolkit" for name in (functions & flags) - wrappers]
problems += [f"{name} is neither wrapped nor in unwrapped.txt" for name in functions - wrappers
             if not any(fnmatch.fnmatchcase(name, "cuda" + pattern) for pattern in excused)]
if len(functions) < 300:
    problems.append(f"only {len(functions)} functions were found in the header")
print(f"{len(functions)} functions, of which {len(functions & wrappers)} are wrapped")
sys.exit("\n".join(sorted(problems)) or 0)
