/* The test harness. Each TEST runs in a process of its own, so that it starts with a fresh runtime and may
 * set the environment, fault the device or exit. Arguments to the program select tests by name. */
#ifndef CHECK_H
#define CHECK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TEST(name)                                                                                   \
    static void test_##name(void);                                                                   \
    __attribute__((constructor)) static void enrol_##name(void) { check_enrol(#name, test_##name); } \
    static void test_##name(void)

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : check_fail(__FILE__, __LINE__, "%s is false", #__VA_ARGS__))
#define CHECK_EQUAL(actual, expected) \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_HAS(text, part) check_has(__FILE__, __LINE__, text, part, 1)
#define CHECK_LACKS(text, part) check_has(__FILE__, __LINE__, text, part, 0)

/* 1 where the program is linked to cudart, 0 where it is linked to the stand-in. */
extern const int check_on_gpu;

/* Ends this test. The program then counts as skipped, or with CUDA_LAUNCH_REQUIRE_GPU as failed. */
__attribute__((noreturn)) void check_skip(const char *why);

/* Ends a test against the stand-in, whose results only a GPU can show. It is listed, and counted apart. */
__attribute__((noreturn)) void check_leave_to_gpu(void);
extern int check_needs_gpu;

/* What a function did when it was run as the whole of a child process. On a GPU, call it before any CUDA. */
struct check_child {
    int exit_status; /* 128 + the signal, if one ended it */
    char errors[16384];
};
const struct check_child *check_run_child(void (*function)(void));

/* "file:line" for a line of the calling file; valid until the next call. */
#define CHECK_PLACE(line) check_format("%s:%d", __FILE__, line)
__attribute__((format(printf, 1, 2))) const char *check_format(const char *format, ...);

/* The next of a seeded sequence, from 0 to bound - 1. */
uint32_t check_random(uint64_t *state, uint32_t bound);

void check_enrol(const char *name, void (*test)(void));
__attribute__((noreturn, format(printf, 3, 4))) void check_fail(const char *file, int line,
                                                                const char *format, ...);
void check_equal(const char *file, int line, const char *what, long long actual, long long expected);
void check_has(const char *file, int line, const char *text, const char *part, int wanted);

#ifdef __cplusplus
}
#endif

#endif
