/* The GPU build: launches a loop's kernel. */
#pragma once
#include "inline/prepare.h"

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

CULI_FUNCTION cudaError_t culi_need_build(struct culi_loop *loop, const struct culi_build **build) {
    *build = CULI_ACQUIRE(loop->for_any_device);
    return *build ? cudaSuccess : culi_get_build(loop, build);
}

CULI_FUNCTION struct culi_command culi_loop_command(struct culi_site site, const struct culi_build *build,
                                                    const cuda_launch_config *config, void **arguments) {
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes};
    return culi_make_command(site, kernel, config, arguments);
}

CULI_OUT_OF_LINE cudaError_t culi_do_all(struct culi_loop *loop, void **arguments,
                                         cuda_launch_config config) {
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, &build));
    const struct culi_command command = culi_loop_command(loop->site, build, &config, arguments);
    const double *counts = config.impl_numbers;
    if (((config.grid.y | config.grid.z) > 1 || counts[1] > 1 || counts[2] > 1) &&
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

/* A block has up to 256 threads, which fit at any number of registers. It is two warps wide where the other
 * axes can fill it, and thin axes give their threads to the rest. */
CULI_FUNCTION dim3 culi_shape_block(const int64_t *extents) {
    const unsigned rest = 256 / culi_side(extents[0], 64);
    const unsigned y = culi_side(extents[1], rest);
    const unsigned z = culi_side(extents[2], rest / y < 64 ? rest / y : 64);
    return culi_dim3(culi_side(extents[0], 256 / y / z), y, z);
}

CULI_FUNCTION unsigned culi_blocks_for(int64_t extent, int64_t side, unsigned most) {
    const int64_t blocks = (extent + side - 1) / side;
    return blocks > most ? most : (unsigned)blocks;
}

/* Also puts the rows of a block after the extents. A device starts blocks too slowly for a short body, so in
 * a large image a thread takes four rows. A reduction has few blocks, and they are whole. */
CULI_FUNCTION cuda_launch_config culi_config_over(int64_t *extents, size_t rank, int reduces,
                                                  cudaStream_t stream) {
    const unsigned most = reduces ? CULI_REDUCING_BLOCKS : INT_MAX;
    if (rank == 1)
        return CUDA_LAUNCH_CONFIG(culi_blocks_for(extents[0], 256, most), 256, 0, stream);
    const int large = (double)extents[0] * (double)extents[1] * (double)extents[2] >= 1 << 22;
    dim3 block = culi_shape_block(extents), grid;
    block.x = reduces ? 256 / block.y / block.z : block.x;
    grid.x = culi_blocks_for(extents[0], block.x, most);
    grid.z = culi_blocks_for(extents[2], block.z, reduces ? most / grid.x : 65535);
    const int64_t most_rows = (int64_t)block.y * (reduces ? most / grid.x / grid.z : 65535);
    const int64_t turns = (extents[1] + most_rows - 1) / most_rows;
    extents[rank] = block.y * (large && turns < 4 ? 4 : turns);
    grid.y = culi_blocks_for(extents[1], extents[rank], 65535);
    return CUDA_LAUNCH_CONFIG(grid, block, 0, stream);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(struct culi_loop *loop, void **arguments, struct culi_counts counts,
                                          cudaStream_t stream) {
    const double given[] = {counts.x, counts.y, counts.z};
    int64_t extents[4];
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
    const struct culi_build *build;
    CULI_PASS(culi_need_build(loop, &build));
    const cuda_launch_config config = culi_config_over(extents, loop->rank, build->reduces, stream);
    const struct culi_command command = culi_loop_command(loop->site, build, &config, arguments);
    for (size_t i = 0; i < loop->rank + (loop->rank > 1); i++)
        arguments[i] = &extents[i];
    const cudaError_t status =
        build->results ? culi_launch_and_wait(build, &command, arguments) : culi_launch(&command);
    memset((void *)arguments, 0, (loop->rank + 1) * sizeof *arguments); /* or compilers see them dangle */
    return status;
}

#if defined(__cplusplus)
namespace culi_inline {

template <class T> struct pointee {
    static constexpr size_t size = 0;
};
template <class T> struct pointee<T *> {
    static constexpr size_t size = sizeof(typename std::conditional<std::is_object<T>::value, T, char>::type);
};
template <class T> constexpr const culi_code *code(const T &) { return nullptr; }
constexpr const culi_code *code(const culi_code &named) { return &named; }

} // namespace culi_inline

#define CULI_IN_C 0
#define CULI_IS_REFERENCE(type) std::is_reference<type>::value
#define CULI_CODE_OF(id, name) CULI_IS(id, culi_code) ? ::culi_inline::code(name) : nullptr
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS(copy) &reinterpret_cast<char &>(copy)
#define CULI_BYTES_ONLY(id) (void)sizeof(::culi::typed<void(CULI_TYPE_OF(id))>);
#else
#define CULI_IN_C 1
#define CULI_IS_REFERENCE(type) 0
#define CULI_CODE_OF(id, name) &CULI_CHOOSE(CULI_IS(id, struct culi_code), name, *(const struct culi_code *)0)
#ifdef __TINYC__
#define CULI_POINTEE_SIZE(name) 0
#define CULI_ADDRESS(copy) (void *)&copy /* its comma keeps a const */
#else                                    /* 5 is the class of pointers */
#define CULI_POINTEE_SIZE(name) \
    (__extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CULI_ADDRESS(copy) &copy
#endif
#define CULI_ONLY_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#define CULI_BYTES_ONLY(id)
#endif
#define CULI_CONVERT CULI_STRICT

#define CULI_DESCRIBE(form, id, name, text, pointee_size, code) \
    {form, #name, text, CULI_SPELLING(id), sizeof(__typeof__(id)), pointee_size, code},
#define CULI_DESCRIBE_BARE(id, name, type, value) \
    CULI_DESCRIBE('b', id, name, CULI_SPELLING(id), 0, CULI_CODE_OF(id, name))
#define CULI_DESCRIBE_PAIR(id, name, type, value) \
    CULI_DESCRIBE('p', id, name, #type, CULI_POINTEE_SIZE(id), NULL)
#define CULI_DESCRIBE_VALUE CULI_DESCRIBE_PAIR
#define CULI_DESCRIBE_REDUCE(id, name, op, value) CULI_DESCRIBE(CULI_SIGN op, id, name, "", 0, NULL)
#define CULI_DESCRIBE_TEXT(id, name, text, rule) {'m', name, text, "", 0, 0, NULL},

/* The declaration refuses a name that is listed twice. A reduction needs the variable, not its copy. */
#define CULI_PLACE(id, name, address)                 \
    __attribute__((unused)) int culi_captured_##name; \
    CULI_BYTES_ONLY(id)                               \
    culi_arguments[culi_count] = address;             \
    culi_count += !CULI_IS(id, struct culi_code);
#define CULI_PLACE_BARE(id, name, type, value) CULI_PLACE(id, name, CULI_ADDRESS(id))
#define CULI_PLACE_PAIR(id, name, type, value)                                              \
    CULI_RULE(!CULI_IS_REFERENCE(type), name, _is_copied_so_its_type_cannot_be_a_reference) \
    CULI_PLACE(id, name, CULI_ADDRESS(id))
#define CULI_PLACE_VALUE CULI_PLACE_PAIR
#define CULI_PLACE_REDUCE(id, name, op, value)                            \
    (void)sizeof(*id##_target = *id##_target); /* it must not be const */ \
    CULI_PLACE(id, name, CULI_CHOOSE(CULI_IS_NUMBER(id), (void *)id##_target, &id))
#define CULI_PLACE_TEXT CULI_SKIP

/* Declares the loop's record and the captures' copies, and makes `run(loop, arguments, ...)`. */
#define CULI_ON_GPU(run, macro, rank, captures, texts, ...)                                              \
    CULI_CAPTURES(CULI_COPY, captures)                                                                   \
    static const struct culi_capture culi_captures[] = {                                                 \
        CULI_CAPTURES(CULI_DESCRIBE, captures){0, NULL, NULL, NULL, 0, 0, NULL}};                        \
    __extension__ static struct culi_loop culi_this = {                                                  \
        {__FILE__, __LINE__, macro}, {CULI_OPEN texts}, culi_captures, rank, CULI_IN_C, CULI_NOT_BUILT}; \
    CULI_ENLIST(culi_this)                                                                               \
    void *culi_arguments[CULI_MOST_PARAMETERS];                                                          \
    __attribute__((unused)) size_t culi_count = rank + (rank > 1);                                       \
    CULI_CAPTURES(CULI_PLACE, captures)                                                                  \
    CULI_CHECK(run(&culi_this, culi_arguments, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, texts, ...)                                   \
    do {                                                                                     \
        CULI_CAN_DO_ALL(indices, captures)                                                   \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, captures, texts,                          \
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
