/* What is particular to the host build. */
#include "memory.h"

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
