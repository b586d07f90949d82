/* Many threads launch at once. */
#include "check.h"
#include "kernels.h"

#include <pthread.h>

enum { THREADS = 8, LAUNCHES = 100000 };
static u64 *counter;

static u64 total_after(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    int numbers[THREADS];
    u64 total = 0;
    prepare();
    CUDA_REQUIRE(cudaMalloc((void **)&counter, sizeof *counter));
    CUDA_REQUIRE(cudaMemset(counter, 0, sizeof *counter));
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CUDA_REQUIRE(cudaMemcpy(&total, counter, sizeof total, cudaMemcpyDeviceToHost));
    return total;
}

static void *launch_many(void *number) {
    const int own = *(int *)number;
    char cause[64];
    CHECK(CUDA_LAUNCH_TRY(bump, (-1 - own, 1), counter) != cudaSuccess);
    for (int i = 0; i < LAUNCHES; i++)
        CUDA_LAUNCH(bump, (1, 1, 0, cudaStreamPerThread), counter);
    snprintf(cause, sizeof cause, "grid.x is %d,", -1 - own);
    CHECK_HAS(cuda_launch_last_message(), cause);
    return NULL;
}

TEST(an_exact_total_and_a_message_for_each_thread) {
    CHECK_EQUAL(total_after(launch_many), THREADS * LAUNCHES);
}

static void *launch_large(void *number) {
    for (int i = 0; i < 200; i++)
        CUDA_LAUNCH(bump, (1, 1, 50000 + (*(int *)number + i) % THREADS * 2000, cudaStreamPerThread),
                    counter);
    CHECK_EQUAL(cudaGetLastError(), cudaSuccess);
    return NULL;
}

TEST(threads_never_lower_each_others_shared_memory) { CHECK_EQUAL(total_after(launch_large), THREADS * 200); }
