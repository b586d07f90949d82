#!/bin/sh
# flags.sh PORT SCRATCH NVCC: build flags come from compile_commands.json, as CMake writes it for nvcc.
. "$(dirname "$0")/common.sh"
mkdir src build 'in clude'
echo 'template <class T> __global__ void k(T *x, int n = 3);' >'in clude/k.cuh'
printf '#include <k.cuh>\n#if WIDE == 1\nvoid f(double *x) { k<<<1, 2>>>(&x[1]); }\n#endif\n' >src/a.cu
echo '-I"../in clude"' >build/includes.rsp
cat >build/compile_commands.json <<END
[{"directory": "$PWD/build", "file": "$PWD/src/a.cu",
  "arguments": ["$3", "-forward-unknown-to-host-compiler", "-DWIDE=1", "--options-file", "includes.rsp",
                "-Xcompiler=-Wall", "--generate-code=arch=compute_75,code=[sm_75]", "-std=c++17", "-x", "cu",
                "-c", "$PWD/src/a.cu", "-o", "a.o"]}]
END

exits 0 "$port" src
grep -qF '+void f(double *x) { CUDA_LAUNCH(k<double>, (1, 2), &x[1], 3); }' out || die "$(cat out err)"

# Flags on the command line come first. These miss the header, so Clang's answers are not to be trusted.
exits 0 "$port" src -- -DWIDE=1 -nocudainc
said 'src/a.cu: note: judged without types'
said "src/a.cu:3: the kernel's declaration is not in sight"
[ ! -s out ] || die "$(cat out)"
