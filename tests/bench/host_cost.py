"""Usage: host_cost.py NVCC TOOLKIT_INCLUDE_DIR C_COMPILER...

What a launch costs without a GPU: instructions by callgrind, and compile time, each beside its peers.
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


def ours(i="", check=""):
    return (f"#include <cuda_launch.h>\nCUDA_KERNEL(k{i}, {PARAMETERS});\n"
            f"void run{i}(int blocks, {PARAMETERS}) {{ CUDA_LAUNCH(k{i}, (blocks, 256), n, a, x, y); {check} }}\n")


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

# A runtime whose two launch calls cost the same, nothing, so that only the caller's instructions differ.
DRIVER = f"""#include <cuda_launch.h>
    char k;
    void run(int blocks, {PARAMETERS});
    cudaError_t cudaLaunchKernel(const void *f, dim3 g, dim3 b, void **a, size_t n, cudaStream_t s) {{ return 0; }}
    cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *c, const void *f, void **a) {{ return 0; }}
    cudaError_t cudaGetLastError(void) {{ return 0; }}
    const char *cudaGetErrorString(cudaError_t e) {{ return ""; }}
    static struct cuda_launch_impl_kernel kernel = {{.handle = &k, .launch = cudaLaunchKernelExC}};
    const struct cuda_launch_impl_kernel *cuda_launch_v1_export_of_k(void) {{ return &kernel; }}
    static cudaError_t first_launch(const struct cuda_launch_impl_call *call, cudaError_t tried) {{
        kernel.signature = *call->declared;
        kernel.launch_carefully = NULL;
        cuda_launch_impl_mode(call->thread);
        return 0;
    }}
    int main(int argc, char **argv) {{
        kernel.launch_carefully = first_launch;
        for (int i = atoi(argv[1]); i > 0; i--)
            run(4, i, 2, NULL, NULL);
    }}\n"""


def write(name, text):
    pathlib.Path(name).write_text(text)
    return name


def instructions(compiler, source):
    subprocess.run([compiler, "-O2", *includes, write("run.c", source), write("main.c", DRIVER)], check=True)
    totals = []
    for launches in [10000, 20000]:
        log = subprocess.run(["valgrind", "--tool=callgrind", "./a.out", str(launches)], check=True, text=True, capture_output=True).stderr
        totals.append(int(re.search(r"Collected : (\d+)", log)[1]))
    return round((totals[1] - totals[0]) / 10000)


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


# An optimiser needs minutes for 1,000 launches in a single function, so that layout stops at 300.
LAYOUTS = [("a function each", lambda count: "".join(map(ours, range(count))), 1000),
           ("one function", all_in_one, 300), ("one function, by hand", all_in_one_by_hand, 300)]

with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for compiler in compilers:
        mine, peer = instructions(compiler, ours()), instructions(compiler, by_hand())
        print(f"{compiler}: {mine} instructions a launch, {peer} by hand: {mine - peer} more")
        for level in ["-O0", "-O2"]:
            cc = [compiler, level, *includes]
            sources = [ours(), ours(), by_hand(), ours(check="CUDA_REQUIRE(cudaDeviceSynchronize());"), by_hand("CHECK(cudaDeviceSynchronize());")]
            mine, again, hand, checked, hand_checked, chevrons = milliseconds(
                [[*cc, write(f"{i}.c", text)] for i, text in enumerate(sources)] + [[nvcc, level, write("chevrons.cu", CHEVRONS)]], 11)
            print(f"  {level} one launch: {mine:.0f} ms (again {again:.0f}), {mine / hand:.2f}x by hand ({hand:.0f}), "
                  f"{chevrons / mine:.1f}x faster than nvcc ({chevrons:.0f})")
            print(f"  {level} with a CUDA_REQUIRE: {checked:.0f} ms, {checked / hand_checked:.2f}x by hand, {chevrons / checked:.1f}x faster than nvcc")
            for layout, make, most in LAYOUTS:
                few, many = milliseconds([[*cc, write(f"{count}.c", make(count))] for count in [100, most]], 1)
                print(f"  {level} {layout}: 100 kernels {few:.0f} ms, {most} kernels {many:.0f} ms, {many / few:.1f}x", flush=True)
