"""Usage: objects.py INCLUDE_DIR TOOLKIT_INCLUDE_DIR STANDIN_LIBRARY CC CXX CUDA_COMMAND...

What the headers leave in object files, and how those link.
"""
import os
import pathlib
import re
import subprocess
import sys
import tempfile

include, toolkit, standin, cc, cxx, *cuda = sys.argv[1:]


def build(name, text, headers=include):
    pathlib.Path(name).write_text(text)
    compiler = [*cuda, "-Xcompiler=-fPIC" if "nvcc" in cuda[0] else "-fPIC"] if name.endswith(".cu") else [cc, "-fPIC", "-isystem", toolkit]
    subprocess.run([*compiler, f"-I{headers}", "-c", name, "-o", name + ".o"], check=True)
    return name + ".o"


def link(*objects):
    """Returns the linker's complaint; or, having run the program, nothing."""
    linked = subprocess.run([cxx, *objects, standin, "-pthread", "-o", "program"], capture_output=True, text=True)
    if linked.returncode == 0:
        subprocess.run(["./program"], check=True)
    return linked.stderr


def copies(path):
    """Of a function that only the executor has."""
    return len(re.findall(r"culi_explain_limits", subprocess.check_output(["nm", path], text=True)))


def kernels(name, head=""):
    """A file that launches by an export, by address and by chevrons."""
    return build(name + ".cu", f"""{head}#include <cuda_launch.h>
        template <class T> __global__ void any_{name}(T) {{}}
        CUDA_KERNEL({name}, int n);
        CUDA_KERNEL_EXPORT_AS({name}, any_{name}<int>);
        extern "C" void run_{name}() {{ CUDA_LAUNCH(any_{name}<int>, (1, 1), 1); CUDA_LAUNCH(any_{name}, (1, 1), 1.5); }}\n""")


def caller(name, headers=include):
    return build(f"calls_{name}.c", f"""#include <cuda_launch.h>
        CUDA_KERNEL({name}, int n);
        void run_{name}(void);
        long standin_launches(void);
        int main(void) {{ CUDA_LAUNCH({name}, (1, 1), 1); run_{name}(); return standin_launches() != 3; }}\n""", headers)


def expect(what, actual, wanted):
    if not re.fullmatch(wanted, str(actual), re.S):
        sys.exit(f"{what}: {actual}")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    first, second = kernels("first"), kernels("second")
    expect("linking two .cu files", link(caller("first"), first, second), "")
    expect("copies of the executor", copies("program"), "1")

    lean = kernels("lean", "#define CUDA_LAUNCH_NO_IMPLEMENTATION\n")
    both = "#define CUDA_LAUNCH_NO_IMPLEMENTATION\n#define CUDA_LAUNCH_IMPLEMENTATION\n"
    expect("copies in a file without the implementation", copies(lean), "0")
    expect("a forgotten implementation", link(caller("lean"), lean), ".*undefined.*CUDA_LAUNCH_IMPLEMENTATION.*")
    in_c, in_cu = build("whole.c", both + "#include <cuda_launch.h>\n"), kernels("whole", both)
    for whole in ([in_c], [in_cu], [in_c, in_cu, first]):
        expect(f"linking with {whole}", link(caller("lean"), lean, *whole), "")

    os.mkdir("other")
    header = pathlib.Path(include, "cuda_launch.h").read_text()
    pathlib.Path("other/cuda_launch.h").write_text(re.sub(r"(?<![a-z])abi\d+", "abi99", header))
    expect("a caller of another release", link(caller("first", "other"), first), r".*undefined.*abi99_export_of_first.*")

    for companion in ("batch", "module", "inline"):
        text = pathlib.Path(include, f"cuda_launch_{companion}.h").read_text()
        pathlib.Path(f"other/cuda_launch_{companion}.h").write_text(text)
    pathlib.Path("other/cuda_launch.h").write_text(re.sub(r"(#define CUDA_LAUNCH_VERSION )", r"\g<1>1", header))
    for companion in ("batch", "module", "inline"):
        mixed = subprocess.run([cc, "-fsyntax-only", "-isystem", toolkit, "-x", "c", f"other/cuda_launch_{companion}.h"],
                               capture_output=True, text=True)
        expect("a header of another release", mixed.stderr, f".*cuda_launch_{companion}.h and cuda_launch.h are of different versions.*")

    subprocess.run([cxx, "-shared", first, second, caller("first"), "-o", "library.so"], check=True)
    sections = subprocess.check_output(["size", "-A", "library.so"], text=True)
    thread_local = sum(map(int, re.findall(r"^\.t(?:bss|data) +(\d+)", sections, re.M)))
    expect(f"three files' {thread_local} bytes of thread-local storage are a pointer each", 0 < thread_local <= 24, "True")

    pathlib.Path("further.c").write_text("""#define CUDA_LAUNCH_NO_IMPLEMENTATION
        #include <cuda_launch_batch.h>
        #include <cuda_launch_inline.h>
        CUDA_KERNEL(first, int n);
        void further(cuda_launch_batch *batch, int n, float *x) {
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
            CUDA_LAUNCH(first, (n, 1), n);
            CUDA_FOR_ALL((i), (n), (x), { x[i] = 0; });
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
        }\n""")
    subprocess.run([cc, "-O2", "-isystem", toolkit, f"-I{include}", "-c", "further.c"], check=True)
    size = int(subprocess.check_output(["size", "further.o"], text=True).splitlines()[1].split()[3])
    expect(f"the {size} bytes of a further file with a batch and a loop are within 4 KB", size <= 4096, "True")
