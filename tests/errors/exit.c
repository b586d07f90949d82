/* When several threads fail, one exits and the others wait. Half of them fail in a shared library. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"

#include <cuda_launch.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* From exit_elsewhere.cpp. */
void fail_in_a_library(void);
int usleep(unsigned microseconds);

enum { THREADS = 4 };
static pthread_t threads[THREADS];
static pthread_barrier_t all_started;

/* Replaces the C library's, so that half a minute passes in a second and a half. */
int usleep(unsigned microseconds) { return nanosleep(&(struct timespec){0, microseconds * 50L}, NULL); }

static void *fail(void *in_library) {
    pthread_barrier_wait(&all_started);
    if (in_library)
        fail_in_a_library();
    else
        CUDA_REQUIRE(cudaErrorInvalidValue);
    fputs("went on\n", stderr);
    return NULL;
}

static void fail_together(void (*handler)(void)) {
    CHECK(atexit(handler) == 0 && pthread_barrier_init(&all_started, NULL, THREADS + 1) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, fail, i % 2 ? threads : NULL) == 0);
    pthread_barrier_wait(&all_started);
}

static void check_saved_once(void (*program)(void)) {
    const struct check_child *child = check_run_child(program);
    const char *saved = strstr(child->errors, "saved\n");
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK(saved && !strstr(saved + 1, "saved\n"));
    CHECK_LACKS(child->errors, "went on");
}

static void save_slowly(void) {
    nanosleep(&(struct timespec){0, 200000000}, NULL);
    fail_in_a_library(); /* only prints, on the thread that is exiting */
    CUDA_REQUIRE(cudaErrorInvalidValue);
    fputs("saved\n", stderr);
}

static void join_in_main(void) {
    fail_together(save_slowly);
    pthread_join(threads[0], NULL);
    fputs("went on\n", stderr);
}

TEST(the_exit_handler_runs_to_its_end) { check_saved_once(join_in_main); }

static void join_and_save(void) {
    for (int i = 0; i < THREADS; i++)
        if (!pthread_equal(threads[i], pthread_self()))
            CHECK(pthread_join(threads[i], NULL) == 0);
    fputs("saved\n", stderr);
}

static void join_at_exit(void) {
    fail_together(join_and_save);
    nanosleep(&(struct timespec){30, 0}, NULL);
    fputs("went on\n", stderr);
}

TEST(an_exit_handler_may_join_them) { check_saved_once(join_at_exit); }

static void wait_for_ever(void) { pthread_barrier_wait(&all_started); }

static void hang_at_exit(void) {
    fail_together(wait_for_ever);
    nanosleep(&(struct timespec){30, 0}, NULL);
}

TEST(one_that_waits_for_them_otherwise_is_ended) {
    const struct check_child *child = check_run_child(hang_at_exit);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "the exit handlers have not finished 30 s after a second thread failed");
    CHECK_LACKS(child->errors, "went on");
}

static void fail_in_a_child(void) {
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        CUDA_REQUIRE(cudaErrorInvalidValue);
        _Exit(EXIT_SUCCESS);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    fputs("saved\n", stderr);
}

static void fork_at_exit(void) {
    CHECK(atexit(fail_in_a_child) == 0);
    CUDA_REQUIRE(cudaErrorInvalidValue);
}

TEST(a_child_of_an_exit_handler_waits_for_nobody) { check_saved_once(fork_at_exit); }

static void say_last(void) { fputs("the last handler ran\n", stderr); }

static void fail_and_save(void) {
    CUDA_REQUIRE(cudaErrorInvalidValue);
    fputs("saved\n", stderr);
}

static void exit_well(void) {
    CHECK(atexit(say_last) == 0 && atexit(fail_and_save) == 0);
    exit(EXIT_SUCCESS);
}

TEST(a_failure_in_the_programs_own_exit_prints_and_sets_the_status) {
    const struct check_child *child = check_run_child(exit_well);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "cudaErrorInvalidValue");
    CHECK_HAS(child->errors, "saved\nthe last handler ran\n");
}
