/* The GPU build's macros: they describe a loop, and launch it. */
#pragma once
#include "inline/prepare.h"

#ifndef CUDA_LAUNCH_INLINE_FLAGS
#define CUDA_LAUNCH_INLINE_FLAGS NULL
#endif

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
#define CULI_CODE_OF(id, name) CULI_IS(id, culi_code) ? ::culi_inline::code(name) : nullptr
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS_OF ::culi::culi_address_of
#define CULI_BYTES_ONLY(id) (void)sizeof(::culi::culi_typed<void(CULI_TYPE_OF(id))>);
#else
#define CULI_IN_C 1
#define CULI_CODE_OF(id, name) \
    &__builtin_choose_expr(CULI_IS(id, struct culi_code), name, *(const struct culi_code *)0)
#ifdef __TINYC__
#define CULI_POINTEE_SIZE(name) CULI_IS_SPELLED(name) && !CULI_IS_SPELLED(&name)
#define CULI_ADDRESS_OF(copy) (void *)&copy /* its comma keeps a const */
#else                                       /* 5 is the class of pointers */
#define CULI_POINTEE_SIZE(name)             \
    ((__builtin_classify_type(name) == 5) * \
     __extension__ sizeof *__builtin_choose_expr(__builtin_classify_type(name) == 5, name, ""))
#define CULI_ADDRESS_OF(copy) &copy
#endif
#define CULI_ONLY_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#define CULI_BYTES_ONLY(id)
#endif

#define CULI_DESCRIBE(n, x) CULI_BY_FORM(CULI_DESCRIBE, n, x)
#define CULI_DESCRIPTION(...) {__VA_ARGS__},
#define CULI_DESCRIBE_EXTENT(n, x) {'e', 0, #x, "", "signed long", sizeof(int64_t), 0, NULL, 0},
#define CULI_DESCRIBE_THREAD(n, x) {'t', 0, #x, "", "", 0, 0, NULL, 0},
#define CULI_DESCRIBE_KNOWN(id, name, text, value, form) \
    {form, 0, name, text, "", 0, 0, NULL, (uint64_t)(value)},
#define CULI_DESCRIBE_VARIABLE(id, name, type, value, how)                                              \
    CULI_DESCRIPTION(CULI_IS(id, struct culi_code) ? 'd' : 'v', 0, #name, #type, CULI_SPELLING(id),     \
                     CULI_IS(id, struct culi_code) ? 0 : sizeof(__typeof__(id)), CULI_POINTEE_SIZE(id), \
                     CULI_CODE_OF(id, value), 0)
#define CULI_DESCRIBE_REDUCE(id, name, type, value, sign)                                                    \
    CULI_DESCRIPTION(CULI_IS_NUMBER(id) ? 'n' : 'p', sign, #name, "", CULI_SPELLING(*id), sizeof(id##_type), \
                     CULI_IS_NUMBER(id) ? 0 : sizeof *id, NULL, 0)

/* The declaration refuses a name that is listed twice. A reduced number is passed itself, not its copy. */
#define CULI_PLACE(n, x) CULI_BY_FORM(CULI_PLACE, n, x)
#define CULI_PLACE_KNOWN CULI_NOTHING
#define CULI_PLACE_VARIABLE(id, name, type, value, how) CULI_PLACE_AT(id, name, CULI_ADDRESS_OF(id))
#define CULI_PLACE_REDUCE(id, name, type, value, sign)  \
    (void)sizeof(*id = *id); /* it must not be const */ \
    CULI_PLACE_AT(id, name, CULI_IS_NUMBER(id) ? (void *)id : (void *)&id)
#define CULI_PLACE_AT(id, name, address)              \
    __attribute__((unused)) int culi_captured_##name; \
    CULI_BYTES_ONLY(id)                               \
    culi_given.values[culi_count] = address;          \
    culi_count += !CULI_IS(id, struct culi_code);

/* Makes `run(loop, arguments, ...)`. C's designated initialisers need C++20. */
#define CULI_ON_GPU(run, macro, rank, indices, captures, text, ...)                                      \
    CULI_COPY_ALL(captures)                                                                              \
    static const struct culi_captured culi_captures[] = {                                                \
        indices CULI_ITEMS(CULI_DESCRIBE, captures){0, 0, NULL, NULL, NULL, 0, 0, NULL, 0}};             \
    static const char *const culi_flags[] = {"--minimal", "-std=c++20", CUDA_LAUNCH_INLINE_FLAGS, NULL}; \
    __extension__ static struct culi_loop culi_this = {                                                  \
        {__FILE__, __LINE__, macro}, text, culi_captures, culi_flags, rank, CULI_IN_C, CULI_NOT_BUILT};  \
    CULI_ENLIST(culi_this)                                                                               \
    struct culi_arguments culi_given;                                                                    \
    __attribute__((unused)) size_t culi_count = rank;                                                    \
    CULI_ITEMS(CULI_PLACE, captures)                                                                     \
    CULI_CHECK(run(&culi_this, &culi_given, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, text, ...)                                               \
    do {                                                                                                \
        CULI_CAN_DO_ALL(indices, captures)                                                              \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, CULI_ITEMS(CULI_DESCRIBE_THREAD, indices), captures, \
                    text, CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config))))      \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                     \
    do {                                                                       \
        CULI_RANGES_FIT(indices, ranges)                                       \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_COUNT indices,          \
                    CULI_ITEMS(CULI_DESCRIBE_EXTENT, indices), captures, text, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_ONLY_STREAM(stream)
