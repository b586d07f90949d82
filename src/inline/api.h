/* The public names. */
#pragma once

/* Both loops are statements, and read: (index names), (their ranges), (captures), body.
 *
 * The captures, up to 32, are all that the body uses from outside. Each is the name of a number or of a
 * pointer to one, the name of a CUDA_DEVICE_CODE, or `(type, name)`. Every element gets copies of its own.
 * The body is CUDA code as written: this file's macros mean nothing in it. `continue` ends one element. */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and neighbouring threads have neighbouring x. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, captures, (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory and barriers. The indices are ints, which count through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, captures, (#indices, #captures, #__VA_ARGS__), __VA_ARGS__)

/* CUDA_DEVICE_CODE(name, definitions) defines functions, types and constants here, and again on the device
 * for each body that captures `name`. A body gets them in the order of its captures. */
#define CUDA_DEVICE_CODE(name, ...) CULI_DEVICE_CODE(name, #__VA_ARGS__, __VA_ARGS__)
