#include <cuda_launch.h>

/* What a solver keeps on the device between its kernels. */
struct scalars {
    double rr, next_rr, pq; /* the dot products r.r, before and after a turn, and p.q */
    int turns, go_on;
};

CUDA_KERNEL(laplace, int side, const double *p, double *q);
CUDA_KERNEL(advance, int n, const struct scalars *s, const double *p, const double *q, double *x, double *r);
CUDA_KERNEL(redirect, int n, const struct scalars *s, const double *r, double *p);
CUDA_KERNEL(end_turn, struct scalars *s, double enough);
