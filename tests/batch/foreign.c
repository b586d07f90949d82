#include "foreign.h"
#include "check.h"

#include <cublas_v2.h>
#include <cuda_launch_inline.h>
#include <cufft.h>
#include <curand.h>

enum { ROWS = 8, SIDE = 512, WORKSPACE = 32 << 20 };

CUDA_KERNEL(quintuple, unsigned long *cells, unsigned long by);
CUDA_KERNEL_SLOT(quintuple);

static cublasHandle_t blas;
static cufftHandle fft;
static curandGenerator_t generator;
static float *matrix, *vectors;
static void *workspace;

static void create(void) {
    static cuda_launch_module *module;
    CHECK(!cudaMalloc((void **)&matrix, (size_t)SIDE * CELLS * sizeof(float)) &&
          !cudaMalloc(&workspace, WORKSPACE));
    CHECK(!cudaMalloc((void **)&vectors, (size_t)2 * ROWS * CELLS * sizeof(float)));
    CHECK(!cublasCreate(&blas) && !cufftPlan1d(&fft, SIDE, CUFFT_C2C, 1));
    CHECK(!curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(!cuda_launch_module_compile(
        &module,
        "__global__ void quintuple(unsigned long *cells, unsigned long by) { *cells = *cells * 5 + by; }",
        NULL));
    CHECK(!CUDA_KERNEL_BIND(quintuple, module, "quintuple"));
    CUDA_FOR_ALL((i), (SIDE * CELLS), (matrix), { matrix[i] = (float)(i % 7); });
}

/* One handle and one workspace serve all lanes. Every fourth program has no workspace. */
void foreign_restart(cudaStream_t stream) {
    static unsigned runs;
    if (!blas)
        create();
    CHECK(!cublasSetStream(blas, stream) && !cufftSetStream(fft, stream) &&
          !curandSetStream(generator, stream));
    CHECK(runs++ / 2 % 4 == 0 || !cublasSetWorkspace(blas, workspace, WORKSPACE));
    CHECK(!curandSetGeneratorOffset(generator, 0) && !curandGenerateUniform(generator, vectors, CELLS));
}

static void call_library(unsigned kind, float *in, float *out, float factor) {
    const float zero = 0;
    if (kind == GEMV) {
        CHECK(!cublasSgemv(blas, CUBLAS_OP_T, CELLS, SIDE, &factor, matrix, CELLS, in, 1, &zero, out, 1));
    } else if (kind == DOT) {
        CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
        CHECK(!cublasSdot(blas, CELLS, in, 1, matrix, 1, out));
        CHECK(!cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    } else if (kind == FFT) {
        CHECK(!cufftExecC2C(fft, (cufftComplex *)in, (cufftComplex *)out, CUFFT_FORWARD));
    } else {
        CHECK(!curandGenerateUniform(generator, out, CELLS));
    }
}

uint64_t foreign_act(unsigned kind, cudaStream_t stream, unsigned row, uint64_t *cells, uint64_t value) {
    float *in = vectors + (size_t)2 * row * CELLS, *out = in + CELLS;
    uint64_t seen = 0, *total = cells;
    if (kind <= RANDOM) {
        CUDA_FOR_ALL((i), (CELLS, stream), (cells, in, out),
                     { in[i] = out[i] = (float)(cells[i] >> 20 & 15); });
        call_library(kind, in, out, (float)value);
        CUDA_FOR_ALL((i), (CELLS, stream), (cells, out),
                     { cells[i] = cells[i] * 7 + (uint64_t)(long long)(out[i] * 64); });
    } else if (kind == INLINE) {
        CUDA_FOR_ALL((i), (CELLS, stream), (cells, value), { cells[i] = cells[i] * 9 + value; });
    } else if (kind == REDUCE_ON_DEVICE) {
        CUDA_FOR_ALL((i), (CELLS - 1, stream), (cells, CUDA_REDUCE(sum, total)), { *total += cells[i + 1]; });
    } else if (kind == REDUCE_INTO_NUMBER) {
        CUDA_FOR_ALL((i), (CELLS, stream), (cells, CUDA_REDUCE(sum, seen)), { seen += cells[i]; });
    } else if (kind == BOUND_KERNEL) {
        CUDA_LAUNCH(quintuple, (1, 1, 0, stream), cells, value);
    } else {
        CHECK(!elsewhere_stir(stream, cells, value));
    }
    return seen;
}
