#include "kernels.h"

static __device__ int element() { return int(blockIdx.x * blockDim.x + threadIdx.x); }

/* q = A p, for the five-point Laplacian with zeros beyond the edges. */
__global__ void laplace(int side, const double *p, double *q) {
    const int i = element(), col = i % side, row = i / side;
    if (row < side)
        q[i] = 4 * p[i] - (col > 0 ? p[i - 1] : 0) - (col < side - 1 ? p[i + 1] : 0) -
               (row > 0 ? p[i - side] : 0) - (row < side - 1 ? p[i + side] : 0);
}
CUDA_KERNEL_EXPORT(laplace);

__global__ void advance(int n, const scalars *s, const double *p, const double *q, double *x, double *r) {
    const int i = element();
    if (i < n) {
        x[i] += s->rr / s->pq * p[i];
        r[i] -= s->rr / s->pq * q[i];
    }
}
CUDA_KERNEL_EXPORT(advance);

__global__ void redirect(int n, const scalars *s, const double *r, double *p) {
    const int i = element();
    if (i < n)
        p[i] = r[i] + s->next_rr / s->rr * p[i];
}
CUDA_KERNEL_EXPORT(redirect);

__global__ void end_turn(scalars *s, double enough) {
    s->rr = s->next_rr;
    s->turns++;
    s->go_on = s->rr > enough;
}
CUDA_KERNEL_EXPORT(end_turn);
