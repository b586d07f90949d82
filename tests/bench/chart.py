"""Usage: chart.py LOG... > docs/speed.svg

Draws the README's chart from what bench_launch and bench_batch printed, in one file or several.
"""
import fileinput
import html
import re
import sys

WIDTH, LEFT, LONGEST, ROW = 640, 200, 360, 24

# A bar is its label, whether it is this library's, and a pattern for its nanoseconds.
GROUPS = {
    "One launch: time on the host": [
        ("chevrons", False, r"chevrons, cudaGetLastError +(\d+)"),
        ("CUDA_LAUNCH", True, r"CUDA_LAUNCH +(\d+)"),
    ],
    "A loop of 100 small kernels: time for each, until the GPU has finished": [
        ("chevrons", False, r"100 launches a step +(\d+)"),
        ("a hand-written graph", False, r"100 launches a step +\d+ +(\d+)"),
        ("a batch", True, r"100 launches a step +\d+ +\d+ +(\d+)"),
        ("a batch in 10 lanes", True, r"10 lanes +\d+ +\d+ +(\d+)"),
    ],
}


def find(pattern: str, log: str) -> str:
    found = set(re.findall(f"^{pattern}", log, re.M))
    if len(found) != 1:
        sys.exit(f"{len(found)} different lines match '{pattern}'; give one run of each benchmark")
    return found.pop()


def text(x: float, y: int, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}"{style}>{html.escape(content)}</text>'


def draw(log: str) -> str:
    times = {pattern: int(find(pattern, log)) for bars in GROUPS.values() for _, _, pattern in bars}
    shapes, y = [], 0
    for title, bars in GROUPS.items():
        y += ROW + 6
        shapes.append(text(16, y, title, ' font-weight="bold"'))
        for label, ours, pattern in bars:
            y += ROW
            length = LONGEST * times[pattern] / max(times.values())
            shapes += [text(LEFT - 10, y, label, ' text-anchor="end"'),
                       f'<rect x="{LEFT}" y="{y - 13}" width="{length:.0f}" height="16" '
                       f'fill="{"#2a7ab9" if ours else "#aab1b8"}"/>',
                       text(LEFT + length + 8, y, f"{times[pattern] / 1000:.2f} µs")]
    y += ROW + 4
    shapes.append(text(16, y, find("(.+), cudart ", log) + ". Shorter is better.", ' font-size="12" fill="#59636e"'))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 14}" '
                      'font-family="sans-serif" font-size="14" fill="#1f2328">',
                      f'<rect width="{WIDTH}" height="{y + 14}" rx="6" fill="#ffffff"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.buffer.write(draw("".join(fileinput.input())).encode())
