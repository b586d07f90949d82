/* Solves Poisson's equation by conjugate gradients: with a loop on the host, and with one on the device. */
#include "kernels.h"

#include <cublas_v2.h>
#include <cuda_launch_batch.h>
#include <math.h>
#include <time.h>

enum { SIDE = 256, N = SIDE * SIDE, MOST_TURNS = 5000, WORKSPACE = 4 << 20 };
static const double enough = 1e-20;

static cudaStream_t stream;
static cublasHandle_t blas;
static struct scalars *s;
static double *x, *r, *p, *q, answer[N], found[N];

static void require_blas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusName(status));
        exit(EXIT_FAILURE);
    }
}

/* Ordinary code, which knows nothing of batches. */
static void turn(void) {
    const cuda_launch_config each = CUDA_LAUNCH_CONFIG(CUDA_GRID_FOR(N), 256, 0, stream);
    CUDA_LAUNCH(laplace, each, SIDE, p, q);
    require_blas(cublasDdot(blas, N, p, 1, q, 1, &s->pq));
    CUDA_LAUNCH(advance, each, N, s, p, q, x, r);
    require_blas(cublasDdot(blas, N, r, 1, r, 1, &s->next_rr));
    CUDA_LAUNCH(redirect, each, N, s, r, p);
    CUDA_LAUNCH(end_turn, (1, 1, 0, stream), s, enough);
}

static void solve_plainly(void) {
    for (int go_on = 1, turns = 0; go_on && turns < MOST_TURNS; turns++) {
        turn();
        CUDA_REQUIRE(cudaMemcpyAsync(&go_on, &s->go_on, sizeof go_on, cudaMemcpyDeviceToHost, stream));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
}

static void solve_batched(cuda_launch_batch *batch) {
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, &s->go_on, MOST_TURNS));
    turn();
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
}

static double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Makes the right-hand side from a known answer, solves, and returns whether that answer came back. */
static int check(const char *name, cuda_launch_batch *batch) {
    struct scalars last;
    double worst = 0;
    CUDA_REQUIRE(cudaMemcpy(x, answer, sizeof answer, cudaMemcpyHostToDevice));
    CUDA_REQUIRE(cudaMemset(s, 0, sizeof *s));
    CUDA_LAUNCH(laplace, (CUDA_GRID_FOR(N), 256), SIDE, x, r);
    CUDA_REQUIRE(cudaMemcpy(p, r, sizeof answer, cudaMemcpyDeviceToDevice));
    CUDA_REQUIRE(cudaMemset(x, 0, sizeof answer));
    require_blas(cublasDdot(blas, N, r, 1, r, 1, &s->rr));
    CUDA_REQUIRE(cudaDeviceSynchronize());

    const double start = seconds();
    if (batch)
        solve_batched(batch);
    else
        solve_plainly();
    CUDA_REQUIRE(cudaMemcpy(&last, s, sizeof last, cudaMemcpyDeviceToHost));
    const double time = seconds() - start;

    CUDA_REQUIRE(cudaMemcpy(found, x, sizeof found, cudaMemcpyDeviceToHost));
    for (int i = 0; i < N; i++)
        worst = fabs(found[i] - answer[i]) <= worst ? worst : fabs(found[i] - answer[i]);
    printf("%-15s %d turns in %5.1f ms, %4.1f us a turn; the largest error is %.1e\n", name, last.turns,
           time * 1e3, time * 1e6 / last.turns, worst);
    return worst < 1e-6 && last.rr <= enough;
}

int main(void) {
    cuda_launch_batch *batch;
    void *workspace;
    for (int i = 0; i < N; i++)
        answer[i] = sin(i % SIDE * 0.1) * cos(i * 1e-3);
    CUDA_REQUIRE(cudaMalloc((void **)&x, 4 * sizeof answer));
    CUDA_REQUIRE(cudaMalloc((void **)&s, sizeof *s));
    CUDA_REQUIRE(cudaMalloc(&workspace, WORKSPACE));
    r = x + N;
    p = r + N;
    q = p + N;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    require_blas(cublasCreate(&blas));
    require_blas(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    require_blas(cublasSetStream(blas, stream));
    require_blas(cublasSetWorkspace(blas, workspace, WORKSPACE)); /* after the stream, which resets it */
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));

    const int right = check("plain, first", NULL) && check("plain", NULL) && check("batched, first", batch) &&
                      check("batched", batch);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    require_blas(cublasDestroy(blas));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
