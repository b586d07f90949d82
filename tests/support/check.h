/* The test harness. A test program is some files of TESTs, and check.c has its main function.
 *
 *     TEST(a_kernel_adds_one) {
 *         if (!check_on_gpu)
 *             STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(add_one), sizeof(int *))->body = add_one_on_host;
 *         int *counter;
 *         CUDA_REQUIRE(cudaMallocHost((void **)&counter, sizeof *counter));
 *         *counter = 0;
 *         CUDA_LAUNCH(add_one, (1, 1), counter);
 *         CUDA_REQUIRE(cudaDeviceSynchronize());
 *         CHECK_EQUAL(*counter, 1);
 *     }
 *
 * To add a test, put it in a file of a program, or make a new program in its folder's CMakeLists.txt:
 *
 *     add_check(adding STANDIN GPU SOURCES adding.c kernels.cu)
 *
 * The files are compiled once and linked twice: `adding.gpu` has cudart, and `adding.standin` has the
 * stand-in for it, which standin.h describes. A test that runs in both may use the names of standin.h only
 * where check_on_gpu is 0. A file that is only for the stand-in is added with target_sources(adding.standin).
 *
 * Each TEST runs in a process of its own. So it starts with a fresh runtime, need free nothing, and may set
 * the environment or fault the device. It passes if that process ends with status 0, and the first check that
 * fails ends it. With no arguments a program runs all of its tests, and otherwise those that are named:
 *
 *     ./adding.standin a_kernel_adds_one
 *
 * A program that is linked to cudart and finds no GPU runs nothing, and counts as skipped. */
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

/* Compares two integers. The shift keeps a floating-point `actual` from compiling, since its fraction would
 * be lost. */
#define CHECK_EQUAL(actual, expected) \
    check_equal(__FILE__, __LINE__, #actual, (long long)((actual) >> 0), (long long)(expected))

/* These check that the string `text` contains the string `part`, or that it does not. */
#define CHECK_HAS(text, part) check_has(__FILE__, __LINE__, text, part, 1)
#define CHECK_LACKS(text, part) check_has(__FILE__, __LINE__, text, part, 0)

/* This is 1 where the program is linked to cudart, and 0 where it is linked to the stand-in. */
extern const int check_on_gpu;

/* Ends a test that this machine cannot run. Unless another test fails, the whole program then counts as
 * skipped. With the CMake option CUDA_LAUNCH_REQUIRE_GPU, the test fails instead. */
__attribute__((noreturn)) void check_skip(const char *why);

/* Ends a test against the stand-in at the point from which only a GPU can show its results. The test is
 * listed and counted apart, and the program can still pass. On a GPU, this call fails the test. */
__attribute__((noreturn)) void check_leave_to_gpu(void);

/* A test of inline kernels sets this if its loops cannot be emulated on the host, so that only a GPU can give
 * their results. The harness ignores it, and only tests/inline reads it. */
extern int check_needs_gpu;

/* This is how a child process ended. */
struct check_child {
    int exit_status;    /* 128 + the signal, if one ended it */
    char errors[16384]; /* the start of what it wrote to stderr */
};

/* Runs a function as the whole of a child process. The result is valid until the next call. CUDA does not
 * survive a fork, and nor does the stand-in, so the child can use it only if the test has not yet done so. */
const struct check_child *check_run_child(void (*function)(void));

/* Formats a string as printf does. It is valid until the next call, from any thread. */
__attribute__((format(printf, 1, 2))) const char *check_format(const char *format, ...);

/* Gives "file:line" for a line of the calling file, as the library's messages write it. */
#define CHECK_PLACE(line) check_format("%s:%d", __FILE__, line)

/* Returns a random number from 0 to bound - 1, and advances `state`, whose first value is the seed. */
uint32_t check_random(uint64_t *state, uint32_t bound);

/* Prints a message, and ends the test as failed. */
__attribute__((noreturn, format(printf, 3, 4))) void check_fail(const char *file, int line,
                                                                const char *format, ...);

/* These serve the macros above. */
void check_enrol(const char *name, void (*test)(void));
void check_equal(const char *file, int line, const char *what, long long actual, long long expected);
void check_has(const char *file, int line, const char *text, const char *part, int wanted);

#ifdef __cplusplus
}
#endif

#endif
