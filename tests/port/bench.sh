#!/bin/sh
# bench.sh PORT SCRATCH: time and memory by file size. Every tenth line defines a kernel, and two launch it.
. "$(dirname "$0")/common.sh"
for lines in 10000 100000 1000000; do
    awk -v lines=$lines 'BEGIN {
        for (i = 0; i < lines / 10; i++)
            printf "/* Step %d. */\n__global__ void k%d(int n, float a, const float *x, float *y) {\n" \
                   "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n    if (i < n) y[i] += a * x[i];\n}\n" \
                   "void run%d(int n, float *x, float *y, cudaStream_t s) {\n" \
                   "    k%d<<<(n + 255) / 256, 256>>>(n, 2.0f, x, y);\n" \
                   "    if (n > 1) k%d<<<dim3(n >> 8, 2), 128, 0, s>>>(n, 0.5f, y, x);\n}\n\n", i, i, i, i, i
    }' >big.cu
    for run in 1 2 3 4 5; do
        /usr/bin/time -o measure -f '%e s %M KiB' "$port" big.cu >out 2>err
        said "launches: $((lines / 5)) to convert, 0 left"
        cat measure
    done | sort -n | sed -n "3s/^/$lines lines: /p"
done
