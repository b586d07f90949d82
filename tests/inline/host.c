/* What is particular to the host build. */
#define _GNU_SOURCE
#include "memory.h"

#include <fenv.h>

#ifdef _OPENMP
#include <pthread.h>

/* CTest asks for three threads. */
TEST(loops_run_in_parallel) {
    unsigned long *who = memory();
    CUDA_FOR_ALL((x), (3), (who), { who[x] = pthread_self(); });
    CUDA_FOR_ALL((x, y), (1, 3), (who), { who[3 + y] = pthread_self(); });
    CUDA_FOR_ALL((x, y, z), (1, 3, 1), (who), { who[6 + y] = pthread_self(); });
    CUDA_DO_ALL((b, t), (3, 1), (who), { who[9 + b] = pthread_self(); });
    for (int i = 0; i < 12; i += 3)
        CHECK(who[i] != who[i + 1] && who[i + 1] != who[i + 2]);
}

#else

static void return_from_a_body(void) {
    CUDA_FOR_ALL((i), (3), (), { return; });
}

TEST(a_body_cannot_end_its_caller_in_silence) {
    const struct check_child *child = check_run_child(return_from_a_body);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "a body left its loop");
}

#endif

static void break_from_a_body(void) {
    CUDA_FOR_ALL((i), (3), (), { break; });
}

static void index_a_reduced_pointer(void) {
    int *r = memory();
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): that is the mistake */
    CUDA_FOR_ALL((i), (3), (CUDA_REDUCE(sum, r)), { r[i] += 1; });
}

static void add_to_a_reduced_pointer(void) {
    int *r = memory();
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): that is the mistake */
    CUDA_FOR_ALL((i), (3), (CUDA_REDUCE(sum, r)), { *(r + i) += 1; });
}

static void assign_to_a_bin(void) {
    int *bins = memory();
    CUDA_FOR_ALL((i), (3), (CUDA_REDUCE_ARRAY(sum, bins, 3)), { bins[i] = 1; });
}

static void read_a_bin(void) {
    int *bins = memory(), *out = bins + 3;
    CUDA_FOR_ALL((i), (3), (out, CUDA_REDUCE_ARRAY(sum, bins, 3)), { out[bins[0]++] = 1; });
}

TEST(what_does_not_compile_for_a_device_is_refused_as_it_runs) {
    void (*const mistakes[])(void) = {break_from_a_body, index_a_reduced_pointer, add_to_a_reduced_pointer,
                                      assign_to_a_bin, read_a_bin};
    const char *const words[] = {"a body left its loop", "r is a reduced pointer", "r is a reduced pointer",
                                 "can only add to its bins", "can only add to its bins"};
    for (int i = 0; i < 5; i++) {
        const struct check_child *child = check_run_child(mistakes[i]);
        CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
        CHECK_HAS(child->errors, __FILE__ ":");
        CHECK_HAS(child->errors, words[i]);
    }
}

struct holder {
    int r[1];
};
#define BUMP(pointer) (*(pointer) += 1)
#define ENTRY(array, k) ((array)[(k)])

TEST(a_macro_or_a_member_is_no_wrong_use) {
    int *r = memory(), *rows = r + 1, *bins = r + 4;
    CUDA_FOR_ALL((i), (3),
                 (CUDA_REDUCE(sum, r), CUDA_REDUCE_EACH(max, rows, i), CUDA_REDUCE_ARRAY(sum, bins, 2)), {
                     const struct holder one = {{1}};
                     _Pragma("GCC unroll 2") for (int k = 0; k < 2; k++) BUMP(r);
                     ENTRY(rows, i) = max(ENTRY(rows, i), one.r[0]);
                     ++ENTRY(bins, one.r[0]);
                 });
    CHECK(*r == 6 && rows[2] == 1 && bins[0] == 0 && bins[1] == 3);
}

TEST(combining_compares_no_nan_under_a_trap) {
    volatile float unset = NAN;
    float top = unset;
    feenableexcept(FE_INVALID);
    CUDA_FOR_ALL((i), (5), (CUDA_REDUCE(max, top)), {
        if (isnan(top) || isgreater((float)i, top))
            top = (float)i;
    });
    CHECK(top == 4);
}

static void negative_extent(void) { CUDA_FOR_ALL((x, y), (3, -2), (), {}); }

TEST(a_negative_extent_is_refused) {
    const struct check_child *child = check_run_child(negative_extent);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "a range is -2");
}

TEST(the_stream_and_the_shared_size_are_not_looked_at) {
    int *out = memory();
    CUDA_FOR_ALL((i), (2, no_such_stream), (out), { out[i] = 1; });
    CUDA_DO_ALL((b, t), (1, 2, 0, no_such_stream), (out), { out[t] += 1; });
    CHECK(out[1] == 2 && out[2] == 0);
}
