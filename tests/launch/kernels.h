/* Kernels with every form of parameter. Each echoes what it receives, under the id in its comment. */
#ifndef KERNELS_H
#define KERNELS_H

#include <cuda_launch.h>
#include <stdbool.h>

enum colour { red = -1, green = 7 };
struct padded {
    char tag;
    double weight;
    short count;
};
struct __attribute__((aligned(64))) wide {
    int lanes[3];
};
union either {
    char small;
    long long large;
};
struct at_the_limit {
    unsigned char bytes[CUDART_VERSION < 12010 ? 4096 : 32764];
};

/* clang-format off */
#define SIXTY_FOUR(each) \
    each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7), each(8), each(9), each(10), \
    each(11), each(12), each(13), each(14), each(15), each(16), each(17), each(18), each(19), each(20), \
    each(21), each(22), each(23), each(24), each(25), each(26), each(27), each(28), each(29), each(30), \
    each(31), each(32), each(33), each(34), each(35), each(36), each(37), each(38), each(39), each(40), \
    each(41), each(42), each(43), each(44), each(45), each(46), each(47), each(48), each(49), each(50), \
    each(51), each(52), each(53), each(54), each(55), each(56), each(57), each(58), each(59), each(60), \
    each(61), each(62), each(63)
/* clang-format on */
#define PARAMETER(i) short p##i

CUDA_KERNEL(nothing);                                                                         /* 1 */
CUDA_KERNEL(nothing_void, void);                                                              /* 2 */
CUDA_KERNEL(saxpy, const int n, float a, const float *__restrict__ x, float *__restrict__ y); /* 3 */
CUDA_KERNEL(scalars, bool flag, char letter, size_t size, enum colour colour, double real);   /* 4 */
CUDA_KERNEL(records, char first, struct padded padded, struct wide wide, union either either,
            float4 vector);                                                         /* 5 */
CUDA_KERNEL(callback, void (*function)(int, int), void *context, float (*rows)[4]); /* 6 */
CUDA_KERNEL(untyped, void *pointer);                                                /* 7 */
CUDA_KERNEL(many, SIXTY_FOUR(PARAMETER));                                           /* 8 */
CUDA_KERNEL(largest, const __grid_constant__ struct at_the_limit value);            /* 9 */
CUDA_KERNEL(overloaded_int, int value);                                             /* 10 */
CUDA_KERNEL(overloaded, double value);                                              /* 11 */
CUDA_KERNEL(sum_f32, const float *in);                                              /* 256 */
CUDA_KERNEL(scale, int n, float factor);                                            /* 12 */
CUDA_KERNEL(wrapped, int value);                                                    /* 13 */

#endif
