/* An echo is a record of what a kernel received: its grid, its block and the bytes of its arguments. A test
 * launches a kernel, and compares echo_read() with what it sent. On a GPU the kernel itself writes the echo,
 * and against the stand-in a body on the host does. echo.cuh says how to write such kernels. */
#ifndef ECHO_H
#define ECHO_H

#include "check.h"

#include <stddef.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

struct echo {
    unsigned runs;   /* of any kernel in the .cu file, so far */
    unsigned kernel; /* the id that the last one gave to echo_back */
    unsigned grid[3], block[3];
    unsigned shared;            /* bytes of dynamic shared memory */
    unsigned size;              /* how many of `bytes` are in use */
    unsigned char bytes[32768]; /* the arguments, end to end */
};

/* A test calls this before any launch. The file that has the kernels defines it. */
void echo_prepare(void);

/* Returns the echo of the last launch. On a GPU, it first waits for the device. */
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
