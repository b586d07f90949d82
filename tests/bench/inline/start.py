"""Usage: start.py BENCH_INLINE_START

Times the first and the later starts of a program with 50 loops, against the same in CuPy. Each has an empty cache at first.
"""
import os
import statistics
import subprocess
import sys
import tempfile

IN_CUPY = """
import time, cupy
y = cupy.zeros(1024, cupy.float32)
cupy.cuda.Device().synchronize()
start = time.perf_counter()
for number in range(50):
    cupy.ElementwiseKernel("", "float32 y", f"y = 0.5f * y + {number}", f"loop_{number}")(y)
cupy.cuda.Device().synchronize()
print(time.perf_counter() - start)
assert y.get()[0] == 96
"""

with tempfile.TemporaryDirectory() as folder:
    caches = {name: f"{folder}/{name}" for name in ("CUDA_LAUNCH_CACHE", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH")}
    commands = ([sys.argv[1]], [sys.executable, "-c", IN_CUPY])
    first, *later = ([float(subprocess.check_output(command, env={**os.environ, **caches})) for command in commands] for _ in range(4))

for name, (ours, cupy) in (("first", first), ("later", map(statistics.median, zip(*later)))):
    print(f"{name} start of 50 loops / CuPy: {ours * 1e3:.1f} against {cupy * 1e3:.1f} ms, ratio {ours / cupy:.3f}")
