/* The GPU build's macros.
 *
 * The host never compiles a body here. The macro leaves the body's text and a description of each capture in
 * static storage, as a struct culi_loop. Each time it is reached, it copies the captures, and gives their
 * addresses to launch.h. */
#pragma once
#include "inline/prepare.h"

#ifndef CUDA_LAUNCH_INLINE_FLAGS
#define CUDA_LAUNCH_INLINE_FLAGS NULL
#endif

/* CULI_CODE_OF gives the address of a CUDA_DEVICE_CODE, and NULL for any other capture. CULI_IS_PLAIN_DATA is
 * an expression that does not compile for a type which a kernel cannot take. */
#ifdef __cplusplus
namespace culi_inline {
template <class T> constexpr const culi_code *culi_code_of(const T &) { return nullptr; }
constexpr const culi_code *culi_code_of(const culi_code &code) { return &code; }
} // namespace culi_inline

#define CULI_CODE_OF(id, value) CULI_IS(id, culi_code) ? ::culi_inline::culi_code_of(value) : nullptr
#define CULI_IS_PLAIN_DATA(id) sizeof(::culi::culi_typed<void(CULI_TYPE_OF(id))>)
#define CULI_ADDRESS_OF(id) ::culi::culi_address_of(id)
#define CULI_LOOP_STREAM(stream) (stream)
#else
#define CULI_CODE_OF(id, value) \
    &__builtin_choose_expr(CULI_IS(id, struct culi_code), value, *(const struct culi_code *)0)
#define CULI_IS_PLAIN_DATA(id) 0
#define CULI_ADDRESS_OF(id) &id
#define CULI_LOOP_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#endif

/* ---- The step that gives a struct culi_captured for each capture ---- */

#define CULI_DESCRIBE(n, item) CULI_BY_FORM(CULI_DESCRIBE, n, item)

/* An entry's arguments are the fields of a struct culi_captured, in their order. */
#define CULI_ENTRY(...) {__VA_ARGS__},
#define CULI_LAST_ENTRY CULI_ENTRY(CULI_END_OF_CAPTURES, CULI_NOT_REDUCED, "", "", "", 0, 0, false, NULL, 0)

#define CULI_DESCRIBE_KNOWN(id, name, text, value, kind) \
    CULI_ENTRY(kind, CULI_NOT_REDUCED, name, text, "", 0, 0, false, NULL, (uint64_t)(value))

#define CULI_DESCRIBE_VARIABLE(id, name, type, value, copier)                                             \
    CULI_ENTRY(CULI_IS(id, struct culi_code) ? CULI_DEVICE_CODE : CULI_VARIABLE, CULI_NOT_REDUCED, #name, \
               #type, CULI_SPELLING(id), sizeof(__typeof__(id)), CULI_POINTEE_SIZE(id),                   \
               id##_is_restrict != 0, CULI_CODE_OF(id, value), 0)

#define CULI_REDUCED_ENTRY(kind, op, id, name, axis) \
    CULI_ENTRY(kind, op, #name, "", CULI_SPELLING(*id), sizeof *id, 0, false, NULL, axis)

#define CULI_DESCRIBE_REDUCE(id, name, type, value, op) \
    CULI_REDUCED_ENTRY(CULI_IS_NUMBER(id) ? CULI_REDUCED_NUMBER : CULI_REDUCED_POINTER, op, id, name, 0)

#define CULI_DESCRIBE_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_DESCRIBE_REDUCE(id, name, ~, ~, op)                                \
    CULI_DESCRIBE_REDUCE(id##_at, place_name, ~, ~, CULI_PLACE)

#define CULI_DESCRIBE_REDUCE_EACH(id, name, type, value, op, index) \
    CULI_REDUCED_ENTRY(CULI_REDUCED_EACH, op, id, name, CULI_AXIS_OF(index))

#define CULI_DESCRIBE_REDUCE_ARRAY(id, name, ...)                 \
    CULI_REDUCED_ENTRY(CULI_REDUCED_ARRAY, CULI_SUM, id, name, 0) \
    CULI_ENTRY(CULI_BIN_COUNT, CULI_NOT_REDUCED, #name, "", "", sizeof(struct culi_bins), 0, false, NULL, 0)

/* ---- The step that finds the mistakes which the host build finds by compiling the body ---- */

/* Each name declares a variable, so a name that is listed twice is an error. A reduced number must be one
 * that can be assigned to. This step also makes the struct culi_bins of a CUDA_REDUCE_ARRAY. */
#define CULI_VERIFY(n, item) CULI_BY_FORM(CULI_VERIFY, n, item)
#define CULI_VERIFY_NAME(name) __attribute__((__unused__)) int culi_captured_##name;
#define CULI_VERIFY_KNOWN CULI_NOTHING
#define CULI_VERIFY_VARIABLE(id, name, ...) \
    CULI_VERIFY_NAME(name)                  \
    (void)CULI_IS_PLAIN_DATA(id);
#define CULI_VERIFY_REDUCE(id, name, ...) \
    CULI_VERIFY_NAME(name)                \
    (void)sizeof(*id = *id);
#define CULI_VERIFY_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_VERIFY_REDUCE(id, name, ~) CULI_VERIFY_REDUCE(id##_at, place_name, ~)
#define CULI_VERIFY_REDUCE_EACH CULI_VERIFY_REDUCE
#define CULI_VERIFY_REDUCE_ARRAY(id, name, ...) \
    CULI_VERIFY_REDUCE(id, name, ~) struct culi_bins id##_bins = culi_count_bins(id##_count);

/* ---- The step that gives an address for each struct culi_captured ---- */

/* For a reduced number, that is the address of the user's variable, which the result will replace. */
#define CULI_LOCATE(n, item) CULI_BY_FORM(CULI_LOCATE, n, item)
#define CULI_LOCATE_KNOWN(...) NULL,
#define CULI_LOCATE_VARIABLE(id, ...) CULI_ADDRESS_OF(id),
#define CULI_LOCATE_REDUCE(id, ...) CULI_IS_NUMBER(id) ? (void *)id : (void *)&id,
#define CULI_LOCATE_REDUCE_AT(id, ...) CULI_LOCATE_REDUCE(id, ~) CULI_LOCATE_REDUCE(id##_at, ~)
#define CULI_LOCATE_REDUCE_EACH CULI_LOCATE_REDUCE
#define CULI_LOCATE_REDUCE_ARRAY(id, ...) CULI_LOCATE_REDUCE(id, ~) CULI_LOCATE_BINS(id)
#define CULI_LOCATE_BINS(id) &id##_bins,

/* ---- The loops ---- */

/* Gives this file's struct culi_dialect. <tgmath.h> is known by its macro for sqrt, whose expansion is much
 * longer than the call. */
#define CULI_DIALECT_HERE                                            \
    {CULI_IN_C, sizeof CULI_TEXT(sqrt(0)) > 16, (int)(char)-1 == -1, \
     __alignof__(struct culi_packing_of_loop), CULI_TEXT(NDEBUG)}

#define CULI_QUOTE_INDEX(n, index) #index,

/* Describes the loop, and calls `launch` with it, the addresses of its captures, and the last arguments. */
#define CULI_ON_GPU(launch, macro_name, rank, indices, captures, text, ...)                                \
    CULI_COPY_ALL(captures)                                                                                \
    CULI_ITEMS(CULI_VERIFY, captures)                                                                      \
    static const struct culi_captured culi_captures[] = {CULI_ITEMS(CULI_DESCRIBE, captures)               \
                                                             CULI_LAST_ENTRY};                             \
    static const char *const culi_flags[] = {CUDA_LAUNCH_INLINE_FLAGS, NULL};                              \
    CULI_SHOW_PACKING(culi_packing_of_loop)                                                                \
    static struct culi_builds culi_its_builds;                                                             \
    __extension__ static const struct culi_loop culi_this_loop = {{__FILE__, __LINE__, macro_name},        \
                                                                  text,                                    \
                                                                  {CULI_ITEMS(CULI_QUOTE_INDEX, indices)}, \
                                                                  rank,                                    \
                                                                  culi_captures,                           \
                                                                  culi_flags,                              \
                                                                  CULI_DIALECT_HERE,                       \
                                                                  &culi_its_builds};                       \
    CULI_ENLIST(culi_this_loop)                                                                            \
    void *const culi_addresses[] = {CULI_ITEMS(CULI_LOCATE, captures) NULL};                               \
    CULI_CHECK(launch(&culi_this_loop, culi_addresses, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, text, ...)                                    \
    do {                                                                                     \
        CULI_CHECK_DO_ALL(indices, captures)                                                 \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, indices, captures, text,                  \
                    CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config)))) \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                                     \
    do {                                                                                       \
        CULI_CHECK_FOR_ALL(indices, ranges, captures)                                          \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_COUNT indices, indices, captures, text, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                                \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_LOOP_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_LOOP_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_LOOP_STREAM(stream)
