"""Usage: cu_cost.py NVCC [INCLUDE_DIR]

What it costs to write CUDA_LAUNCH in place of chevrons in .cu files: time to compile, size, and thread-local storage.
Needs no GPU.
"""
import os
import pathlib
import re
import resource
import statistics
import subprocess
import sys
import tempfile

nvcc = sys.argv[1]
include = pathlib.Path(sys.argv[2] if sys.argv[2:] else pathlib.Path(__file__).parent / "../../include").resolve()


def launch(ours, kernel, config, arguments):
    return f"    CUDA_LAUNCH({kernel}, ({config}), {arguments});\n" if ours else f"    {kernel}<<<{config}>>>({arguments});\n"


def small(ours, tag=0):
    """Three small kernels, and a launch of each."""
    return ("#include <cuda_launch.h>\n" * ours + f"""
__global__ void fill{tag}(int n, float a, float *y) {{ int i = blockIdx.x * 256 + threadIdx.x; if (i < n) y[i] = a; }}
__global__ void axpy{tag}(int n, float a, const float *x, float *y) {{ int i = blockIdx.x * 256 + threadIdx.x; if (i < n) y[i] += a * x[i]; }}
__global__ void flip{tag}(int w, int h, const float *x, float *y) {{ y[threadIdx.x * h + blockIdx.x] = x[blockIdx.x * w + threadIdx.x]; }}
void run{tag}(int n, const float *x, float *y, cudaStream_t stream) {{
""" + launch(ours, f"fill{tag}", "(n + 255) / 256, 256", "n, 0, y")
        + launch(ours, f"axpy{tag}", "(n + 255) / 256, 256, 0, stream", "n, 2, x, y")
        + launch(ours, f"flip{tag}", "dim3(n, 1), dim3(32)", "32, n, x, y") + "}\n")


def large(ours):
    """200 kernel templates of one loop, each launched from a function of its own. Every other launch deduces the argument."""
    return "#include <cuda_launch.h>\n" * ours + "".join(
        f"template <class T> __global__ void k{i}(int n, T a, const T *x, T *y) {{\n"
        f"    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += a * x[i] + {i};\n}}\n"
        f"void run{i}(int n, float a, const float *x, float *y, cudaStream_t stream) {{\n"
        + launch(ours, f"k{i}" + "<float>" * (i % 2), "(n + 255) / 256, 256, 0, stream", "n, a, x, y") + "}\n"
        for i in range(200))


def plain(ours):
    """Twelve small kernels, and one function that launches each ten times."""
    return "#include <cuda_launch.h>\n" * ours + "".join(
        f"__global__ void k{i}(int n, float a, const float *x, float *y) {{ y[threadIdx.x] += a * x[threadIdx.x] + n + {i}; }}\n"
        for i in range(12)) + "void run(int n, float a, const float *x, float *y) {\n" + "".join(
        launch(ours, f"k{i % 12}", "(n + 255) / 256, 256", f"n + {i}, a, x, y") for i in range(120)) + "}\n"


def build(level, *arguments):
    """Returns the processor time, in seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([nvcc, level, f"-I{include}", *arguments], check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def write(name, text):
    pathlib.Path(name).write_text(text)
    return name


def compare_times(level, what, source, rounds):
    """The ways take turns, and a ratio is the median of the rounds' ratios."""
    ways = [[write("theirs.cu", source(False))], [write("ours.cu", source(True))], ["ours.cu", "-DCUDA_LAUNCH_NO_IMPLEMENTATION"]]
    times = [[build(level, "-c", *way) for way in ways] for _ in range(rounds)]
    alone, lean = (statistics.median(each[way] / each[0] for each in times) for way in (1, 2))
    print(f"{level} {what}: {alone:.2f}x chevrons ({statistics.median(each[0] for each in times):.2f} s); "
          f"{lean:.2f}x with CUDA_LAUNCH_NO_IMPLEMENTATION", flush=True)


def compare_sizes(level, files=10):
    """Counts the sections' bytes, since a file's own size moves by whole pages."""
    sizes = {}
    for ours in (False, True):
        build(level, "-c", *(write(f"{i}.cu", small(ours, i)) for i in range(files)))
        for count in (1, files):
            build(level, "-cudart=shared", "-Xlinker=-s", "-o", "program", write("main.c", "int main(void) { return 0; }\n"),
                  *(f"{i}.o" for i in range(count)))
            sections = dict(re.findall(r"^(\.\S+) +(\d+)", subprocess.check_output(["size", "-A", "program"], text=True), re.M))
            thread_local = int(sections.pop(".tbss", 0)) + int(sections.get(".tdata", 0))
            sizes[ours, count] = sum(int(size) for name, size in sections.items() if name != ".bss")
    first, whole = (sizes[True, count] - sizes[False, count] for count in (1, files))
    print(f"{level} {files} small files, stripped: {whole} bytes above chevrons; {first} for the first, with the runtime, "
          f"and {(whole - first) // (files - 1)} for each further one; {thread_local} bytes of thread-local storage", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for level in ("-O2", "-O3"):
            compare_times(level, "a small file", small, 9)
            compare_times(level, "120 plain launches", plain, 5)
            compare_times(level, "200 launches", large, 3)
            compare_sizes(level)
