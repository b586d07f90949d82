"""Usage: random_structs.py INCLUDE_DIR TOOLKIT_INCLUDE_DIR STANDIN_LIBRARY CXX 'HOST_COMPILER;...' CUDA_COMMAND...

Random structs are passed from each host compiler, as C and as C++, to kernels that the CUDA compiler built. None may be
refused. Each has a twin of the same size, in which one member has another type in the host's file. Each twin must be
refused, with its parameter's name, by every compiler that can make a layout.
"""
import os
import pathlib
import random
import subprocess
import sys
import tempfile

include, toolkit, standin, cxx, hosts, *cuda = sys.argv[1:]
STRUCTS = int(os.environ.get("LAYOUT_STRUCTS", 60))
pick = random.Random(int(os.environ.get("LAYOUT_SEED", 24)))

# Each type has the number of scalars that it holds.
INTEGERS = {"bool": 1, "char": 8, "unsigned char": 8, "short": 16, "unsigned": 32, "int": 32, "long long": 64, "enum colour": 32}
LEAVES = {**dict.fromkeys([*INTEGERS, "size_t", "float", "double", "void *", "const float *", "callback", "cudaStream_t",
                           "__half", "__nv_bfloat16"], 1),
          "__half2": 2, "__nv_bfloat162": 2, "float2": 2, "uchar4": 4, "float4": 4, "double2": 2, "int3": 3, "dim3": 3}
SAME_SIZE = [("int", "float"), ("double", "long long"), ("double", "float2"), ("long long", "int2"), ("short2", "int"),
             ("float2", "int2")]
definitions = []


def member(name, depth, in_union):
    """Returns a member's declaration, and at least as many scalars as it holds."""
    kind = pick.random()
    if kind < 0.2:
        base = pick.choice(list(INTEGERS))
        return f"{base} {name} : {pick.randint(2 if base != 'bool' else 1, INTEGERS[base])};", 1
    if kind < 0.25 and not in_union and name != "m0":
        return f"int : {pick.randint(0, 20)};", 0
    if kind < 0.45 and depth:
        base, scalars = aggregate(depth - 1, in_union)
    else:  # C++ allows no class with a constructor in a plain union
        base = pick.choice([leaf for leaf in LEAVES if not in_union or not leaf.startswith(("__", "dim3"))])
        scalars = LEAVES[base]
    count = pick.choice([0, 0, 0, 1, 3, 40 if pick.random() < 0.1 else 2])
    return f"{base} {name}{f'[{count}]' if count else ''};", scalars * max(count, 1)


def aggregate(depth, in_union):
    keyword = "union" if pick.random() < 0.3 else "struct"
    members = [member(f"m{i}", depth, in_union or keyword == "union") for i in range(pick.randint(1, 4))]
    name = f"{keyword} inner{len(definitions)}"
    definitions.append(f"{name} {{ {' '.join(text for text, _ in members)} }};")
    return name, sum(scalars for _, scalars in members)


for index in range(STRUCTS):
    members = [member(f"m{i}", 2, False) for i in range(pick.randint(1, 7))]
    while sum(scalars for _, scalars in members) > 600:
        members.pop()
    members = members or [("int m0;", 1)]
    texts = [text for text, _ in members]
    early = [at for at in range(len(members) + 1) if sum(scalars for _, scalars in members[:at]) < 60]
    at = pick.choice(early)
    here, there = pick.sample(pick.choice(SAME_SIZE), 2)
    definitions.append(f"""struct same{index} {{ {' '.join(texts)} }};
        struct twin{index} {{ {' '.join(texts[:at])} IN_HOST({here}, {there}) changed; {' '.join(texts[at:])} }};
        CUDA_KERNEL(same_kernel{index}, int n, struct same{index} value);
        CUDA_KERNEL(twin_kernel{index}, int n, struct twin{index} value);""")

HEADER = """#include <cuda_launch.h>
#include <stdbool.h>
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif
#ifdef __CUDACC__
#define IN_HOST(here, there) there
#else
#define IN_HOST(here, there) here
#endif
enum colour { RED, GREEN };
typedef void (*callback)(int);
""" + "\n".join(definitions) + "\n"

KERNELS = '#include "structs.h"\n' + "".join(
    f"__global__ void {kind}_kernel{i}(int, {kind}{i}) {{}}\nCUDA_KERNEL_EXPORT({kind}_kernel{i});\n"
    for i in range(STRUCTS) for kind in ("same", "twin"))

HOST = """#include "structs.h"
static int wrong;
static void expect(int index, int is_refused, cudaError_t status) {
    if (is_refused ? status == cudaSuccess || !strstr(cuda_launch_last_message(), "parameter value is laid out differently")
                   : status != cudaSuccess) {
        printf("struct %d: %s\\n", index, status ? cuda_launch_last_message() : "its twin was launched");
        wrong++;
    }
}
#ifdef CULI_HALVES_TAKE_NO_NUMBER /* this compiler makes no layouts in C */
#define HAS_LAYOUTS 0
#else
#define HAS_LAYOUTS 1
#endif
int main(void) {
""" + "".join(f"""    static struct same{i} same_value{i};
    static struct twin{i} twin_value{i};
    expect({i}, 0, CUDA_LAUNCH_TRY(same_kernel{i}, (1, 1), 1, same_value{i}));
    expect({i}, HAS_LAYOUTS, CUDA_LAUNCH_TRY(twin_kernel{i}, (1, 1), 1, twin_value{i}));\n""" for i in range(STRUCTS)
             ) + "    return wrong != 0;\n}\n"

with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for name, text in {"structs.h": HEADER, "kernels.cu": KERNELS, "host.c": HOST}.items():
        pathlib.Path(name).write_text(text)
    subprocess.run([*cuda, "-std=c++17", "-w", f"-I{include}", "-c", "kernels.cu"], check=True)
    for compiler in hosts.split(";"):
        for language in ("c", "c++"):  # before C++17, a struct with a __half2 has no layout
            subprocess.run([compiler, "-x", language, f"-std={language}17", "-Wall", "-Wextra", "-Wconversion", "-Werror", f"-I{include}", "-isystem", toolkit, "-c", "host.c"], check=True)
            subprocess.run([cxx, "host.o", "kernels.o", standin, "-pthread", "-o", "program"], check=True)
            if subprocess.run(["./program"]).returncode:
                sys.exit(f"{HEADER}\nThe failures above are from {compiler}, as {language}.")
