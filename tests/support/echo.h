/* What a kernel received. On a GPU the kernel itself writes it down; the stand-in does so in its place. */
#ifndef ECHO_H
#define ECHO_H

#include "check.h"

#include <stddef.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

struct echo {
    unsigned runs; /* of any kernel in the .cu file, so far */
    unsigned kernel, grid[3], block[3], shared, size;
    unsigned char bytes[32768]; /* the arguments, end to end */
};

/* Both are defined by the one file that includes echo.cuh. The first is called before any launch. */
void echo_prepare(void);
const struct echo *echo_read(void);

/* Checks the next argument of an echo, from offset `at`, and moves past it. */
#define CHECK_ARGUMENT(echo, at, type, value)                  \
    do {                                                       \
        __typeof__(type) received;                             \
        memcpy(&received, (echo)->bytes + (at), sizeof(type)); \
        (at) += sizeof(type);                                  \
        CHECK(received == (value));                            \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
