/* A step on stream 0 is plain once the process has a library that could call CUDA unseen. */
#define _POSIX_C_SOURCE 200809L
#include "fixture.h"

#include <dlfcn.h>

static void launch_many(void) {
    for (int i = 0; i < 100; i++)
        count(0);
}

static void check_found(const char *path) {
    start_on_stream_0();
    BEGIN();
    hold();
    CHECK(dlopen(path, RTLD_LAZY));
    launch_many();
    CHECK(!is_holding());
    SUBMIT();
    CHECK_HAS(STATS.why_direct, "fix: give each library cudaStreamPerThread");

    stream = cudaStreamPerThread;
    BEGIN();
    hold();
    SUBMIT();
    CHECK_EQUAL(counted(0), 2 * RUN + 100);
}

TEST(a_library_with_the_static_cudart) { check_found(WITH_STATIC_CUDART); }
TEST(a_library_with_the_shared_cudart) { check_found(WITH_SHARED_CUDART); }

/* As it starts, the library's own static cudart calls dlopen, which the library wraps. */
TEST(a_library_with_the_flags_may_start_its_cudart_during_a_hold) {
    int (*start_cudart)(void) = NULL;
    void *address = dlsym(dlopen(WITH_FLAGS, RTLD_NOW), "start_cudart");
    CHECK(address);
    memcpy((void *)&start_cudart, (void *)&address, sizeof address);
    start();
    BEGIN();
    hold();
    (void)start_cudart();
    SUBMIT();
    CHECK_EQUAL(counted(0), RUN);
}
