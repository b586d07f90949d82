/* What CUDA_BATCH_CAPTURE_ONCE expands to.
 *
 * It is the head of a `for` statement that runs its body once or not at all. The loop's variable has a
 * cleanup function, so the batch learns of the block's end even after a `break`, a `return` or an exception.
 * The keys are copied into temporaries, and listed by their addresses and sizes. api.h ends them with a 0, so
 * that there always is one. */
#pragma once
#include "batch/api.h"

/* A key of the program's. A list of these ends with NULL bytes. */
struct culi_key {
    const void *bytes;
    size_t size;
};

/* The variable of the `for` statement. */
struct culi_pass {
    int culi_runs;            /* whether the block's code is yet to run */
    cuda_launch_batch *batch; /* NULL unless the block is being recorded, which the rest describe */
    struct culi_block *block;
    struct culi_site site;
    size_t first_task; /* the index of the block's first task in the hold's list */
    int64_t began;     /* the culi_time at which the block's code began */
};

CULI_DECLARED_ONCE struct culi_pass culi_begin_pass(cuda_launch_batch *batch, cudaStream_t stream,
                                                    const char *file, size_t line, const void *place,
                                                    const struct culi_key *keys);
CULI_DECLARED_ONCE void culi_end_pass(const struct culi_pass *pass);

#define CULI_FOR_ONE_PASS(begin)                                                              \
    for (struct culi_pass culi_this_pass __attribute__((__cleanup__(culi_end_pass))) = begin; \
         culi_this_pass.culi_runs; culi_this_pass.culi_runs = 0)

/* C++ and C each have their own form of the two macros below. CULI_PLACE_OF_BLOCK is an address that no other
 * block has, even on the same line or in the same template. CULI_ONCE is the head of the `for` statement. */
#ifdef __cplusplus

template <class... Key>
static culi_pass culi_begin_once(cuda_launch_batch *batch, cudaStream_t stream, const char *file, size_t line,
                                 const void *place, Key... key) {
    const culi_key keys[] = {{::culi::culi_address_of(key), sizeof key}..., {nullptr, 0}};
    /* This refuses a key of a type such as std::string, whose bytes are not its value. */
    (void)sizeof(::culi::culi_typed<void(Key...)>);
    return culi_begin_pass(batch, stream, file, line, place, keys);
}

#define CULI_PLACE_OF_BLOCK     \
    [] {                        \
        static char culi_place; \
        return &culi_place;     \
    }()
#define CULI_ONCE(batch, stream, ...) \
    CULI_FOR_ONE_PASS(culi_begin_once(batch, stream, __FILE__, __LINE__, CULI_PLACE_OF_BLOCK, __VA_ARGS__))

#else

#define CULI_PLACE_OF_BLOCK     \
    __extension__({             \
        static char culi_place; \
        &culi_place;            \
    })
#define CULI_ONCE(batch, stream, ...)                                                                 \
    CULI_FOR_ONE_PASS(                                                                                \
        CULI_STRICT(struct culi_pass, culi_begin_pass(batch, CULI_STREAM(stream), __FILE__, __LINE__, \
                                                      CULI_PLACE_OF_BLOCK, CULI_KEYS(__VA_ARGS__))))
#define CULI_KEYS(...)                                                          \
    (CULI_ASSERT(CULI_COUNT(__VA_ARGS__) <= 64, a_block_takes_at_most_63_keys), \
     (const struct culi_key[]){CULI_EACH(CULI_LENGTH(__VA_ARGS__), CULI_KEY, __VA_ARGS__){NULL, 0}})

/* The comma turns an array into its address, and drops any qualifier. */
#define CULI_KEY(n, key) {(__typeof__(((void)0, key))[1]){key}, sizeof(__typeof__(((void)0, key)))},

#endif
