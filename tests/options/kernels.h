/* Kernels that prove what a launch's options did, and kernels with limits to run into. */
#ifndef KERNELS_H
#define KERNELS_H

#include <cuda_launch.h>

#ifdef __cplusplus
#include <cuda_fp16.h>
#endif

typedef unsigned long long u64;

/* What the kernels leave behind, in the variable `seen`. */
struct seen {
    u64 threads, index_sum;
    unsigned grid[3], block[3], cluster, overlapped;
};

enum { STATIC_BYTES = 16384, BOUND = 96 };

CUDA_KERNEL(visit, u64 nx, u64 ny, u64 nz);   /* counts the threads within those bounds */
CUDA_KERNEL(bounded, u64 nx, u64 ny, u64 nz); /* the same, with __launch_bounds__(BOUND) */
CUDA_KERNEL(hungry, u64 n, float *spill);     /* the same, with many registers */
CUDA_KERNEL(fill_shared, unsigned bytes); /* counts the bytes of dynamic shared memory that hold a value */
CUDA_KERNEL(fill_both, unsigned bytes);   /* the same, with STATIC_BYTES more of static */
CUDA_KERNEL(in_cluster);                  /* counts the blocks that read a neighbour's shared memory */
CUDA_KERNEL(in_pairs);                    /* has __cluster_dims__(2, 1, 1) */
CUDA_KERNEL(meet);                        /* counts the blocks that saw all others after a grid sync */
CUDA_KERNEL(lead, unsigned *flag);        /* waits a while for `follow` to set the flag */
CUDA_KERNEL(follow, unsigned *flag);
CUDA_KERNEL(queue, unsigned *ticket, unsigned *place); /* dawdles; block 0 notes how many began before it */
CUDA_KERNEL(weigh, int *out);                          /* adds up `weights` */
CUDA_KERNEL(add_halves, const __half *a, const __nv_bfloat16 *b, __half2 pair, float *out);
CUDA_KERNEL(poke, int *where, int value);
CUDA_KERNEL(touch, int n, const float *unused, double x);
CUDA_KERNEL(bump, u64 *counter);

/* Larger on the device than on the host. */
struct two_faced {
    int common;
#ifdef __CUDA_ARCH__
    int extra;
#endif
};
CUDA_KERNEL(misbuilt, int n, struct two_faced value);

CUDA_SYMBOL(seen);
CUDA_SYMBOL(weights);

/* Clang has no __cluster_dims__, so its `in_pairs` is an ordinary kernel. */
#ifdef __cplusplus
extern "C"
#endif
    int in_pairs_has_clusters(void);

#ifndef __cplusplus
/* Tells the stand-in, if that is what runs, what the real runtime reads from the kernels' images. */
void prepare(void);

/* Waits, and returns and clears `seen`. */
struct seen collect(void);

int device_attribute(enum cudaDeviceAttr attribute);

/* Skips the test unless the kernels were built for, and run on, compute capability 9.0 or later. */
void need_hopper(void);
#endif

#endif
