"""Usage: second_start.py PROGRAM

Times a program with 50 loops at its first start and at later ones, against the same 50 kernels under CuPy if that can be
imported. PROGRAM is second_start.c. Each start is a new process, and all caches lie in a temporary folder.

Both sides are timed from the first loop to the end of the last, once CUDA has started. The time of the whole process is
printed too, since it has the loading of NVRTC and of Python.
"""
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 7
UNDER_CUPY = """
import time
import cupy
x = cupy.zeros(1000, cupy.float32)
cupy.cuda.Device().synchronize()
start = time.perf_counter()
for k in range(10, 60):
    cupy.ElementwiseKernel("", "float32 x", f"x = x * 0.5f + {k}.0f", f"loop_{k}")(x)
cupy.cuda.Device().synchronize()
print((time.perf_counter() - start) * 1e3, x.get()[-1])
"""


def start(command):
    """Returns the milliseconds of the loops, and of the whole process."""
    began = time.perf_counter()
    loops, answer = map(float, subprocess.check_output(command, text=True).split())
    whole = (time.perf_counter() - began) * 1e3
    if abs(answer - 116) > 1e-3:
        sys.exit(f"{command[0]} gave {answer}, not 116")
    return loops, whole


def report(what, times):
    line = f"{what:46} {times[0]:9.3f}"
    print(f"{line} against {times[1]:9.3f} ms  ratio {times[0] / times[1]:.3f}" if times[1:] else f"{line} ms")


commands = [[sys.argv[1]]]
if importlib.util.find_spec("cupy"):
    commands.append([sys.executable, "-c", UNDER_CUPY])
else:
    print("CuPy is not installed, so there is no peer.")

with tempfile.TemporaryDirectory() as scratch:
    for variable in ["CUDA_LAUNCH_CACHE", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH"]:
        os.environ[variable] = os.path.join(scratch, variable)
    report("the first start of 50 loops", [start(command)[0] for command in commands])
    rounds = [[start(command) for command in commands] for _ in range(ROUNDS)]
for what, column in [("the second start of 50 loops", 0), ("  its whole process", 1)]:
    report(what, [statistics.median(each[side][column] for each in rounds) for side in range(len(commands))])
