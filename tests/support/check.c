/* The main function of each test program, and the functions of check.h.
 *
 * Each TEST enrols itself before main. Main then forks once for each test, and learns the outcome from the
 * child's exit status. It makes no call of CUDA itself, since the children could then make none. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"

#include <cuda_runtime_api.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* These are exit statuses. CMakeLists.txt tells CTest about the first. */
enum { SKIPPED = 77, LEFT_TO_GPU = 78 };

enum { MAX_TESTS = 256 };

/* A test that hangs is ended after this time, and so is named among the failures. */
enum { MOST_SECONDS = 300 };

static struct {
    const char *name;
    void (*run)(void);
} tests[MAX_TESTS];
static int test_count;

void check_enrol(const char *name, void (*test)(void)) {
    CHECK(test_count < MAX_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

void check_fail(const char *file, int line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("%s:%d: ", file, line);
    vprintf(format, values);
    va_end(values);
    putchar('\n');
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, long long actual, long long expected) {
    if (actual != expected)
        check_fail(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void check_has(const char *file, int line, const char *text, const char *part, int wanted) {
    if ((strstr(text, part) != NULL) != wanted)
        check_fail(file, line, "\"%s\" is %s:\n%s", part, wanted ? "missing from" : "not wanted in", text);
}

void check_skip(const char *why) {
    printf("skipped: %s\n", why);
    exit(CHECK_REQUIRE_GPU ? EXIT_FAILURE : SKIPPED);
}

int check_needs_gpu;

void check_leave_to_gpu(void) { exit(check_on_gpu ? EXIT_FAILURE : LEFT_TO_GPU); }

const char *check_format(const char *format, ...) {
    static char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    return text;
}

uint32_t check_random(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

/* Runs a function as a child process, and returns its exit status. Its stderr goes to `errors`, if that is
 * given. */
static int run(void (*function)(void), FILE *errors) {
    fflush(NULL);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        CHECK(!errors || dup2(fileno(errors), STDERR_FILENO) >= 0);
        alarm(MOST_SECONDS);
        function();
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

const struct check_child *check_run_child(void (*function)(void)) {
    static struct check_child child;
    FILE *errors = tmpfile();
    CHECK(errors);
    child.exit_status = run(function, errors);
    CHECK(fseek(errors, 0, SEEK_SET) == 0);
    child.errors[fread(child.errors, 1, sizeof child.errors - 1, errors)] = '\0';
    fclose(errors);
    return &child;
}

static void find_gpu(void) {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess || count == 0)
        check_skip(check_format("no usable GPU: %s", cudaGetErrorName(status)));
}

static int is_selected(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return 1;
    return argc == 1;
}

int main(int argc, char **argv) {
    int passed = 0, failed = 0, skipped = 0, left = 0;
    /* No test may use the user's cache of compiled kernels, even if the program is run without CTest. */
    CHECK(setenv("CUDA_LAUNCH_CACHE", "0", 1) == 0);
    if (check_on_gpu) {
        const int status = run(find_gpu, NULL);
        if (status != EXIT_SUCCESS)
            return status;
    }
    for (int i = 0; i < test_count; i++) {
        const char *name = tests[i].name;
        if (!is_selected(name, argc, argv))
            continue;
        const int status = run(tests[i].run, NULL);
        if (status == EXIT_SUCCESS) {
            passed++;
        } else if (status == LEFT_TO_GPU) {
            printf("%s: skipped here after compiling and launching; its results need a GPU\n", name);
            left++;
        } else if (status == SKIPPED) {
            printf("%s: skipped (exit status %d)\n", name, status);
            skipped++;
        } else {
            printf("%s: FAILED (exit status %d)\n", name, status);
            failed++;
        }
    }
    printf("cases: %d passed, %d failed, %d skipped, %d left to a GPU\n", passed, failed, skipped, left);
    const int has_unknown_name = passed + failed + skipped + left < argc - 1;
    if (failed > 0 || has_unknown_name)
        return EXIT_FAILURE;
    if (skipped > 0)
        return SKIPPED;
    return passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE; /* a run that has checked nothing is a mistake */
}
