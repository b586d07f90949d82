/* What the module tests share: their slots, and a way to see what a kernel stored. */
#ifndef SLOTS_H
#define SLOTS_H

#include "check.h"
#include "standin.h"

#include <cuda_launch_module.h>

struct triple {
    int a, b, c;
};

CUDA_KERNEL(store, int *out, int value);
CUDA_KERNEL(other, int *out, int value);
CUDA_KERNEL(wide, int *out, long long value);
CUDA_KERNEL(nothing);
CUDA_KERNEL(mixed, int *out, const int *in, int *again, struct triple t, float scale, long long add);

#ifdef __cplusplus
extern "C" {
#endif

/* An int that both sides can reach. */
int *cell(void);

/* On a GPU, waits and checks that the cell holds `result`. The stand-in runs no device code, so there it
 * checks that the last launch was of a kernel whose symbol holds `symbol`, with the cell and `value`. */
void check_stored(const char *symbol, int value, int result);

/* The path of a "cubin" that this device can run; or of a "cubin" or "fatbin" that it cannot. */
const char *image_path(int fits, const char *kind);

/* A file's bytes, in static storage and followed by a zero. */
char *read_whole(const char *path, size_t *size);

cuda_launch_module *open_fatbin(void);

/* Compiles a source, gives its kernel k the cell and 4, and checks what it stores. */
void check_source(const char *source, const cuda_launch_module_options *options, int result);

#ifdef __cplusplus
}
#endif

#define CHECK_REFUSED(call, status, cause)            \
    do {                                              \
        CHECK_EQUAL(call, status);                    \
        CHECK_HAS(cuda_launch_last_message(), cause); \
    } while (0)

#endif
