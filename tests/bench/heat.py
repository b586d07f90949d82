"""Usage: heat.py HEAT

Times the heat example from start to exit, plain and batched in turn, on a small and a large grid.
"""
import statistics
import subprocess
import sys
import tempfile
import time

for size, rounds in [(128, 300), (128, 30000), (4096, 300)]:
    times = {"plain": [], "batched": []}
    for _ in range(3):
        for mode, flags in [("plain", []), ("batched", ["--batched"])]:
            with tempfile.TemporaryDirectory() as scratch:
                start = time.perf_counter()
                subprocess.run([sys.argv[1], *flags, "--unchecked", str(size), str(rounds)], cwd=scratch, check=True,
                               stdout=subprocess.DEVNULL)
                times[mode].append(time.perf_counter() - start)
    plain, batched = (statistics.median(values) for values in times.values())
    print(f"{size} x {size}, {rounds} rounds: plain {plain:.2f} s, batched {batched:.2f} s, {plain / batched:.2f}x")
