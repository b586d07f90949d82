/* The GPU build: launches a loop's kernel. */
#pragma once
#include "inline/build.h"

/* CUDA_DO_ALL's block index is an int. One axis cannot overflow it, but two can. */
CULI_COLD cudaError_t culi_check_blocks(const struct culi_command *command) {
    struct culi_plan plan;
    if (culi_is_empty(command) || culi_preview(&plan, command) != cudaSuccess ||
        plan.launch.gridDim.x > INT_MAX || culi_volume(plan.launch.gridDim) <= INT_MAX)
        return cudaSuccess; /* any other mistake is the launch's to explain */
    culi_say(plan.cause,
             "the grid has %.17g blocks, more than an int can count"
             "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
             culi_volume(plan.launch.gridDim));
    return culi_fail_command(command->site, cudaErrorInvalidValue, plan.cause);
}

/* `arguments` has the kernel's at its start, and just before `end`, last first, the captured device code. */
CULI_OUT_OF_LINE cudaError_t culi_run_loop(struct culi_loop *loop, void **arguments, void **end,
                                           cuda_launch_config config) {
    const struct culi_build *build = CULI_ACQUIRE(loop->for_any_device);
    if (!build)
        CULI_PASS(culi_get_build(loop, end, &build));
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes};
    const struct culi_command command = culi_make_command(loop->site, kernel, &config, arguments);
    const double *counts = config.impl_numbers;
    if (!loop->rank && ((config.grid.y | config.grid.z) > 1 || counts[1] > 1 || counts[2] > 1) &&
        (double)config.grid.x * config.grid.y * config.grid.z + counts[0] * counts[1] * counts[2] > INT_MAX)
        CULI_PASS(culi_check_blocks(&command));
    return culi_launch(&command);
}

/* The power of two that covers `extent`, up to `most`. */
CULI_FUNCTION unsigned culi_side(int64_t extent, unsigned most) {
    while (most / 2 >= extent && most > 1)
        most /= 2;
    return most;
}

/* A block has up to 256 threads, which fit at any number of registers. It is a warp wide where the other axes
 * can fill it, and thin axes give their threads to the rest. */
CULI_FUNCTION dim3 culi_shape_block(const int64_t *extents) {
    const unsigned rest = 256 / culi_side(extents[0], 32);
    const unsigned y = culi_side(extents[1], rest);
    const unsigned z = culi_side(extents[2], rest / y < 64 ? rest / y : 64);
    return culi_dim3(culi_side(extents[0], 256 / y / z), y, z);
}

CULI_FUNCTION unsigned culi_blocks_for(int64_t extent, unsigned side, unsigned most) {
    return extent >= (int64_t)side * most ? most : (unsigned)((extent + side - 1) / side);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(struct culi_loop *loop, void **arguments, void **end,
                                          struct culi_counts counts, cudaStream_t stream) {
    const double given[] = {counts.x, counts.y, counts.z};
    int64_t extents[3];
    for (size_t axis = 0; axis < 3; axis++) {
        if (!culi_is_within(given[axis], CULI_MAX_EXTENT))
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "extent #%zu is %.17g; it must be at least 0, and below 2^53"
                             "\n  fix: check the arithmetic that gave it",
                             axis + 1, given[axis]);
        extents[axis] = (int64_t)given[axis];
    }
    if (!extents[0] || !extents[1] || !extents[2])
        return cudaSuccess;
    const dim3 block = loop->rank == 1 ? culi_dim3(256, 1, 1) : culi_shape_block(extents);
    const dim3 grid =
        culi_dim3(culi_blocks_for(extents[0], block.x, INT_MAX), culi_blocks_for(extents[1], block.y, 65535),
                  culi_blocks_for(extents[2], block.z, 65535));
    for (size_t axis = 0; axis < loop->rank; axis++)
        arguments[axis] = &extents[axis];
    const cudaError_t status =
        culi_run_loop(loop, arguments, end, CUDA_LAUNCH_CONFIG(grid, block, 0, stream));
    memset((void *)arguments, 0, loop->rank * sizeof *arguments); /* or compilers see them dangle */
    return status;
}

#if defined(__cplusplus)
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS(copy) &reinterpret_cast<char &>(copy)
#define CULI_BYTES_ONLY(form, name, type) (void)sizeof(::culi::typed<void(CULI_TYPE_OF(name))>);
#else
#ifdef __TINYC__
#define CULI_POINTEE_SIZE(name) 0
#define CULI_ADDRESS(copy) (void *)&copy /* its comma keeps a const */
#else                                    /* 5 is the class of pointers */
#define CULI_POINTEE_SIZE(name) \
    (__extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CULI_ADDRESS(copy) &copy
#endif
#define CULI_ONLY_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#define CULI_BYTES_ONLY(form, name, type)
#endif

#define CULI_DESCRIBE(form, name, type) CULI_DESCRIBE_##form(name),
#define CULI_DESCRIBE_BARE(name) {CULI_SPELLING(name), sizeof(CULI_TYPE_OF(name)), 0}
#define CULI_DESCRIBE_PAIR(name) {NULL, sizeof(CULI_TYPE_OF(name)), CULI_POINTEE_SIZE(name)}
#define CULI_PLACE(form, name, type)                                               \
    culi_arguments[CULI_IS(name, struct culi_code) ? --culi_back : culi_front++] = \
        CULI_ADDRESS(name##_culi_captured_name);

/* Declares the loop's record and the captures' copies, and makes `run(loop, arguments, end, ...)`. */
#define CULI_ON_GPU(run, macro, rank, captures, texts, ...)                                                  \
    CULI_CAPTURES(CULI_COPY, captures)                                                                       \
    CULI_CAPTURES(CULI_BYTES_ONLY, captures)                                                                 \
    static const struct culi_capture culi_captures[] = {CULI_CAPTURES(CULI_DESCRIBE, captures){NULL, 0, 0}}; \
    __extension__ static struct culi_loop culi_this = {                                                      \
        {__FILE__, __LINE__, macro}, {CULI_OPEN texts}, culi_captures, rank, CULI_NOT_BUILT};                \
    enum { culi_room = rank + sizeof culi_captures / sizeof *culi_captures };                                \
    void *culi_arguments[culi_room] = {NULL};                                                                \
    __attribute__((unused)) size_t culi_front = rank, culi_back = culi_room;                                 \
    CULI_CAPTURES(CULI_PLACE, captures)                                                                      \
    CULI_CHECK(run(&culi_this, culi_arguments, culi_arguments + culi_room, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, texts, ...)                                   \
    do {                                                                                     \
        CULI_TWO_INDICES(indices)                                                            \
        CULI_ON_GPU(culi_run_loop, "CUDA_DO_ALL", 0, captures, texts,                        \
                    CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config)))) \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                              \
    do {                                                                                 \
        CULI_RANGES_FIT(indices, ranges)                                                 \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_LENGTH(indices), captures, texts, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                          \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_ONLY_STREAM(stream)
