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
#define CULI_IS_REFERENCE(type) std::is_reference<type>::value
#define CULI_CODE_OF(id, name) CULI_IS(id, culi_code) ? ::culi_inline::code(name) : nullptr
#define CULI_POINTEE_SIZE(name) ::culi_inline::pointee<CULI_TYPE_OF(name)>::size
#define CULI_ONLY_STREAM(stream) (stream)
#define CULI_ADDRESS_OF(copy) &reinterpret_cast<char &>(copy)
#define CULI_BYTES_ONLY(id) (void)sizeof(::culi::typed<void(CULI_TYPE_OF(id))>);
#else
#define CULI_IN_C 1
#define CULI_IS_REFERENCE(type) 0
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
#define CULI_CONVERT CULI_STRICT

#define CULI_DESCRIBE(n, x) CULI_BY_FORM(CULI_DESCRIBE, n, x)
#define CULI_DESCRIBE_BARE(id, name, type, value, op)            \
    {CULI_IS(id, struct culi_code) ? 'd' : 'v',                  \
     #name,                                                      \
     "",                                                         \
     CULI_SPELLING(id),                                          \
     CULI_IS(id, struct culi_code) ? 0 : sizeof(__typeof__(id)), \
     CULI_POINTEE_SIZE(id),                                      \
     CULI_CODE_OF(id, name),                                     \
     0},
#define CULI_DESCRIBE_PAIR(id, name, type, value, op) \
    {'v', #name, #type, CULI_SPELLING(id), sizeof(__typeof__(id)), CULI_POINTEE_SIZE(id), NULL, 0},
#define CULI_DESCRIBE_VALUE CULI_DESCRIBE_PAIR
#define CULI_DESCRIBE_REDUCE(id, name, type, value, op) \
    {op, #name, "", CULI_SPELLING(*id), sizeof(id##_type), CULI_IS_NUMBER(id) ? 0 : sizeof *id, NULL, 0},
#define CULI_DESCRIBE_CONSTANT(id, name, type, value, op) \
    {'c', name, "", CULI_SPELLING(+(value)), 0, 0, NULL, (unsigned long long)(value)},
#define CULI_DESCRIBE_MACRO(id, name, text, value, op) {'m', name, text, "", 0, 0, NULL, 0},
#define CULI_DESCRIBE_WRONG CULI_NOTHING

/* The declaration refuses a name that is listed twice. A reduced number is passed itself, not its copy. */
#define CULI_PLACE(n, x) CULI_BY_FORM(CULI_PLACE, n, x)
#define CULI_PLACE_AT(id, name, address)              \
    __attribute__((unused)) int culi_captured_##name; \
    CULI_BYTES_ONLY(id)                               \
    culi_values[culi_count] = address;                \
    culi_count += !CULI_IS(id, struct culi_code);
#define CULI_PLACE_BARE(id, name, type, value, op) CULI_PLACE_AT(id, name, CULI_ADDRESS_OF(id))
#define CULI_PLACE_PAIR(id, name, type, value, op)                                          \
    CULI_RULE(!CULI_IS_REFERENCE(type), name, _is_copied_so_its_type_cannot_be_a_reference) \
    CULI_PLACE_AT(id, name, CULI_ADDRESS_OF(id))
#define CULI_PLACE_VALUE CULI_PLACE_PAIR
#define CULI_PLACE_REDUCE(id, name, type, value, op)    \
    (void)sizeof(*id = *id); /* it must not be const */ \
    CULI_PLACE_AT(id, name, CULI_IS_NUMBER(id) ? (void *)id : (void *)&id)
#define CULI_PLACE_CONSTANT CULI_NOTHING
#define CULI_PLACE_MACRO CULI_NOTHING
#define CULI_PLACE_WRONG CULI_NOTHING

/* Makes `run(loop, values, ...)`. C's designated initialisers need C++20. */
#define CULI_ON_GPU(run, macro, rank, captures, texts, ...)                                              \
    CULI_COPY_ALL(captures)                                                                              \
    static const struct culi_captured culi_captures[] = {                                                \
        CULI_ITEMS(CULI_DESCRIBE, captures){0, NULL, NULL, NULL, 0, 0, NULL, 0}};                        \
    static const char *const culi_flags[] = {"--minimal", "-std=c++20", CUDA_LAUNCH_INLINE_FLAGS, NULL}; \
    __extension__ static struct culi_loop culi_this = {{__FILE__, __LINE__, macro},                      \
                                                       CULI_SAME texts,                                  \
                                                       culi_captures,                                    \
                                                       culi_flags,                                       \
                                                       rank,                                             \
                                                       CULI_IN_C,                                        \
                                                       PTHREAD_MUTEX_INITIALIZER,                        \
                                                       NULL,                                             \
                                                       {NULL, NULL}};                                    \
    CULI_ENLIST(culi_this)                                                                               \
    void *culi_values[CULI_COUNT captures];                                                              \
    __attribute__((unused)) size_t culi_count = 0;                                                       \
    CULI_ITEMS(CULI_PLACE, captures)                                                                     \
    CULI_CHECK(run(&culi_this, culi_values, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, texts, ...)                                   \
    do {                                                                                     \
        CULI_CAN_DO_ALL(indices, captures)                                                   \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, captures, texts,                          \
                    CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config)))) \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, texts, ...)                            \
    do {                                                                               \
        CULI_RANGES_FIT(indices, ranges)                                               \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_COUNT indices, captures, texts, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                        \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_ONLY_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_ONLY_STREAM(stream)
