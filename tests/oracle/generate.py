"""Usage: generate.py SEED COUNT DIRECTORY

Writes COUNT kernels with random signatures, and launches each twice with the same text for the config and the
arguments: with chevrons in kernels.cu, and with CUDA_LAUNCH in cases.c.
"""
import pathlib
import random
import sys

seed, count, directory = int(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3])
rng = random.Random(seed)


def integer():
    bits = rng.choice([7, 15, 31, 63])
    return f"{rng.randrange(-2**bits + 1, 2**bits)}{'LL' if bits == 63 else ''}"


def real():
    return rng.choice([f"{rng.uniform(-1e6, 1e6)!r}", f"{rng.uniform(-9, 9):.3f}f", str(rng.randrange(999))])


def pointer():
    return rng.choice(["0", "NULL", "floats", f"floats + {rng.randrange(16)}"])


def stored(member):
    return lambda: f"values[{rng.randrange(8)}].{member}"


# A declaration with {} for the name; one letter a byte, 'x' for data and '.' for padding; a maker of arguments.
TYPES = [
    ("char {}", "x", integer),
    ("unsigned char {}", "x", integer),
    ("bool {}", "x", lambda: rng.choice([integer(), real(), "true", "false"])),
    ("short {}", "xx", integer),
    ("const int {}", "x" * 4, lambda: rng.choice([integer, real])()),
    ("unsigned {}", "x" * 4, integer),
    ("long long {}", "x" * 8, integer),
    ("size_t {}", "x" * 8, integer),
    ("float {}", "x" * 4, real),
    ("const double {}", "x" * 8, real),
    ("enum colour {}", "x" * 4, lambda: rng.choice(["red", "green"])),
    ("float *{}", "x" * 8, pointer),
    ("const float *__restrict__ {}", "x" * 8, pointer),
    ("void *const {}", "x" * 8, pointer),
    ("int (*{})(int, char)", "x" * 8, lambda: rng.choice(["some_function", "0"])),
    ("char3 {}", "x" * 3, stored("c3")),
    ("float4 {}", "x" * 16, stored("f4")),
    ("double2 {}", "x" * 16, stored("d2")),
    ("dim3 {}", "x" * 12, stored("d3")),
    ("struct padded {}", "x" + "." * 7 + "x" * 10 + "." * 6, stored("padded")),
    ("const struct wide {}", "x" * 12 + "." * 52, stored("wide")),
    ("struct nested {}", "x" * 5 + "." + "x" * 2, stored("nested")),
    ("union either {}", "x" * 8, stored("either")),
]


def size():
    n = rng.randrange(1, 9)
    return rng.choice([f"{n}", f"{n}u", f"{n}LL", f"(size_t){n}", f"{n}.5", f"shapes[{n % 4}]"])


declarations, kernels, descriptions, launches, table = [], [], [], [], []
for i in range(count):
    arity = [0, 64][i] if i < 2 else min(64, int(rng.expovariate(1 / 6)))
    types = rng.choices(TYPES, k=arity)
    parameters = [declaration.format(f"p{n}") for n, (declaration, _, _) in enumerate(types)]
    arguments = [make() for _, _, make in types]
    config = [size(), size(), str(rng.randrange(64) * 16), rng.choice(["0", "stream", "cudaStreamPerThread"])]
    config = ", ".join(config[: rng.randrange(2, 5)])

    echoes = [f"(const float *)p{n}" if "restrict" in p else f"p{n}" for n, p in enumerate(parameters)]
    head = f"__global__ void k{i}({', '.join(parameters)}) {{ echo_back({', '.join([str(i)] + echoes)}); }}"
    definition, name = rng.choice([
        (head, f"k{i}"),
        (f"static {head}", f"k{i}"),
        (f'extern "C" {head}', f"k{i}"),
        (f"namespace space {{ {head} }}", f"space::k{i}"),
        (f"template <class, int> {head}", f"k{i}<float, 2>"),
    ])
    declarations.append(f"CUDA_KERNEL({', '.join([f'k{i}'] + parameters)});\nvoid chevrons{i}(void);")
    kernels.append(f"{definition}\nCUDA_KERNEL_EXPORT_AS(k{i}, {name});\n"
                   f"void chevrons{i}(void) {{ {name}<<<{config}>>>({', '.join(arguments)}); }}")
    descriptions.append(f"    echo_describe<{i}>({name});")
    launches.append(f"static void macro{i}(void) {{ CUDA_LAUNCH({', '.join([f'k{i}', f'({config})'] + arguments)}); }}")
    table.append(f'    {{chevrons{i}, macro{i}, "{"".join(mask for _, mask, _ in types)}"}},')

files = {
    "kernels.h": ['#include "oracle.h"', "ORACLE_BEGIN", *declarations, "ORACLE_END"],
    "kernels.cu": ['#include "kernels.h"', '#include "echo.cuh"', *kernels, "void echo_prepare(void) {", *descriptions, "}"],
    "cases.c": ['#include "kernels.h"', *launches, "const struct oracle_case cases[] = {", *table, "    {NULL, NULL, NULL}};"],
}
directory.mkdir(parents=True, exist_ok=True)
for file, lines in files.items():
    (directory / file).write_text("\n".join(lines) + "\n")
