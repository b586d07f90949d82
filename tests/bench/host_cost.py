"""Usage: host_cost.py NVCC TOOLKIT_INCLUDE_DIR C_COMPILER...

What a launch costs to compile in C, beside its peers.
"""
import os
import pathlib
import re
import resource
import statistics
import subprocess
import sys
import tempfile

nvcc, toolkit, *compilers = sys.argv[1:]
includes = [f"-I{pathlib.Path(__file__).resolve().parents[2] / 'include'}", "-isystem", toolkit]
PARAMETERS = "int n, float a, const float *x, float *y"


def ours(check=""):
    return (f"#include <cuda_launch.h>\nCUDA_KERNEL(k, {PARAMETERS});\n"
            f"void run(int blocks, {PARAMETERS}) {{ CUDA_LAUNCH(k, (blocks, 256), n, a, x, y); {check} }}\n")


def by_hand(check=""):
    return f"""#include <cuda_runtime_api.h>
        #include <stdio.h>
        #include <stdlib.h>
        #define CHECK(call) do {{ cudaError_t e = call; if (e) {{ fputs(cudaGetErrorString(e), stderr); exit(1); }} }} while (0)
        extern char k;
        void run(int blocks, {PARAMETERS}) {{
            void *arguments[] = {{&n, &a, &x, &y}};
            CHECK(cudaLaunchKernel(&k, (dim3){{blocks, 1, 1}}, (dim3){{256, 1, 1}}, arguments, 0, 0)); {check}
        }}\n"""


CHEVRONS = (f"__global__ void k({PARAMETERS}) {{ y[threadIdx.x] += a * x[n]; }}\n"
            f"void run(int blocks, {PARAMETERS}) {{ k<<<blocks, 256>>>(n, a, x, y); }}\n")


def write(name, text):
    pathlib.Path(name).write_text(text)
    return name


def milliseconds(commands, rounds):
    """Each command's median processor time, over interleaved rounds."""
    times = [[] for _ in commands]
    for _ in range(rounds):
        for command, samples in zip(commands, times):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run([*command, "-c"], check=True)
            samples.append(1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))
    return [statistics.median(samples) for samples in times]


def all_in_one_by_hand(count):
    head, body = re.match(r"(.*?y\) \{)(.*)\}", by_hand(), re.S).groups()
    copies = "int n = n0; float a = a0; const float *x = x0; float *y = y0;"
    return head + "int n0 = n; float a0 = a; const float *x0 = x; float *y0 = y;" + f"{{ {copies} {body} }}\n" * count + "}\n"


def all_in_one(count):
    return ("#include <cuda_launch.h>\n" + "".join(f"CUDA_KERNEL(k{i}, {PARAMETERS});\n" for i in range(count)) +
            f"void run(int blocks, {PARAMETERS}) {{\n" +
            "".join(f"CUDA_LAUNCH(k{i}, (blocks, 256), n, a, x, y);\n" for i in range(count)) + "}\n")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for compiler in compilers:
        print(compiler)
        for level in ["-O0", "-O2"]:
            cc = [compiler, level, *includes]
            sources = [ours(), ours(), by_hand(), ours(check="CUDA_REQUIRE(cudaDeviceSynchronize());"), by_hand("CHECK(cudaDeviceSynchronize());")]
            mine, again, hand, checked, hand_checked, chevrons = milliseconds(
                [[*cc, write(f"{i}.c", text)] for i, text in enumerate(sources)] + [[nvcc, level, write("chevrons.cu", CHEVRONS)]], 11)
            print(f"  {level} one launch: {mine:.0f} ms (again {again:.0f}), {mine / hand:.2f}x by hand ({hand:.0f}), "
                  f"{chevrons / mine:.1f}x faster than nvcc ({chevrons:.0f})")
            print(f"  {level} with a CUDA_REQUIRE: {checked:.0f} ms, {checked / hand_checked:.2f}x by hand, {chevrons / checked:.1f}x faster than nvcc")
            mine, hand = milliseconds([[*cc, write("ours.c", all_in_one(200))], [*cc, write("hand.c", all_in_one_by_hand(200))]], 3)
            print(f"  {level} 200 launches in one function: {mine:.0f} ms, {mine / hand:.2f}x by hand ({hand:.0f})")
            few, many = milliseconds([[*cc, write(f"{count}.c", all_in_one(count))] for count in [100, 1000]], 3)
            print(f"  {level} 1,000 launches in one function: {many:.0f} ms, {many / few:.1f}x the time of 100 ({few:.0f})", flush=True)
