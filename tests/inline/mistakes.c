/* What a wrong loop is told. */
#define _POSIX_C_SOURCE 200809L
static int failures;
static int last_status;
#define CUDA_LAUNCH_ON_ERROR(status, message) (failures++, last_status = (int)(status))

#include "compiles.h"
#include "memory.h"

static void check_failed(cudaError_t status, const char *words) {
    CHECK_EQUAL(failures, 1);
    CHECK_EQUAL(last_status, status);
    CHECK_HAS(cuda_launch_last_message(), words);
    failures = 0;
}

#define SCALE 2

TEST(a_missing_name_has_its_place_and_its_fix) {
    float *y = NULL;
    for (int round = 0; round < 2; round++) {
        /* clang-format off */
        enum { line = __LINE__ }; CUDA_FOR_ALL((i), (4), (y), { y[i] = 1; y[i] *= a; y[i] += 3; });
        /* clang-format on */
        check_failed(cudaErrorInvalidSource,
                     check_format("%s(%d): error: identifier \"a\" is undefined", __FILE__, line));
        CHECK_HAS(cuda_launch_last_message(),
                  check_format("%s:%d: error: CUDA: CUDA_FOR_ALL failed", __FILE__, line));
        CHECK_HAS(cuda_launch_last_message(), "y[i] *= a;");
        CHECK_LACKS(cuda_launch_last_message(), "y[i] += 3");
        CHECK_HAS(cuda_launch_last_message(), "fix: add a to the captures");
        CHECK_EQUAL(compiles(), 1);
        CUDA_REQUIRE(cudaSetDevice(-1)); /* another message comes between */
        failures = 0;
    }
    CUDA_DO_ALL((b, t), (1, 1), (y), { y[t] = SCALE; });
    check_failed(cudaErrorInvalidSource,
                 "add SCALE to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(SCALE)");
}

typedef float real;
#define SQUARE(v) ((v) * (v))
CUDA_DEVICE_ONLY_CODE(missing, typedef float real; static real SQUARE(real v) { return v * v; });

TEST(the_advice_for_a_macro_or_a_typedef_works) {
    real *y = memory();
    CUDA_FOR_ALL((i), (4), ((real *, y)), { y[i] = 1; });
    check_failed(cudaErrorInvalidSource, "a type or a function, define it in a CUDA_DEVICE_ONLY_CODE");
    CUDA_FOR_ALL((i), (4), (y, CUDA_CAPTURE_MACRO(SQUARE)), { y[i] = SQUARE(i); });
    check_failed(cudaErrorInvalidSource, "SQUARE is no macro without parameters");
    CUDA_FOR_ALL((i), (4), ((real *, y), missing, CUDA_CAPTURE_MACRO(SCALE)),
                 { y[i] = SQUARE((real)i) * SCALE; });
    finish();
    CHECK(failures == 0 && y[3] == 18);
}

#define FARTHEST INFINITY
#define LOWEST (-HUGE_VAL)
#define UNKNOWN NAN

TEST(the_advice_works_for_a_macro_that_is_no_finite_number) {
    double *y = memory();
    CUDA_FOR_ALL((i), (1),
                 (y, CUDA_CAPTURE_MACRO(FARTHEST), CUDA_CAPTURE_MACRO(LOWEST), CUDA_CAPTURE_MACRO(UNKNOWN)),
                 { y[0] = FARTHEST, y[1] = LOWEST, y[2] = UNKNOWN; });
    finish();
    CHECK(failures == 0 && y[0] == HUGE_VAL && y[1] == -HUGE_VAL && isnan(y[2]));
}

TEST(a_reduced_pointer_is_no_array) {
    int *bins = memory(), *my_bins = bins + 1;
    my_bins[1] = 5;
    CUDA_FOR_ALL((i), (8), (CUDA_REDUCE(sum, bins)), { bins[i % 2] += 1; });
    check_failed(cudaErrorInvalidSource, "bins is reduced, so it points to one number");
    CUDA_FOR_ALL((i), (2), (my_bins, CUDA_REDUCE(sum, bins)), { bins[0] += my_bins[i]; });
    finish();
    CHECK(failures == 0 && bins[0] == 5);
}

TEST(a_name_that_is_not_ascii) {
    int größe = 3, *y = memory();
    CUDA_FOR_ALL((i), (1), (größe, y), { y[i] = größe; });
    check_failed(cudaErrorInvalidSource, "fix: NVRTC takes only ASCII in a name");
}

/* The header would slow a loop's compilation severalfold. */
TEST(only_a_loop_that_mentions_a_16_bit_float_gets_its_header) {
    const int half = 1;
    CUDA_FOR_ALL((i), (1), (half), { (void)CUDART_ONE_FP16, (void)CUDART_ONE_BF16, (void)half; });
    check_failed(cudaErrorInvalidSource, "\"CUDART_ONE_FP16\" is undefined");
    CHECK_HAS(cuda_launch_last_message(), "\"CUDART_ONE_BF16\" is undefined");
}

static const char *debug_in_child = "0";

static void assign_to_copies(void) {
    double sum = 0, best = 0, last = 0, local = 0, reduced = 0;
    int before = 0, after = 0, flag = 0, shifted = 0, counter = 9, step = 1, limit = 3, *y = memory();
    CHECK_EQUAL(setenv("CUDA_LAUNCH_DEBUG", debug_in_child, 1), 0);
    needs_a_gpu();
    for (int round = 0; round < 2; round++)
        /* clang-format off */
        CUDA_FOR_ALL((i), (100), (sum, best, last, before, after, flag, shifted, local, step, limit, y,
                                  CUDA_REDUCE(sum, reduced)), {
            sum += i; reduced += i; local = local + i; y += i; ++before; after--; shifted <<= 1;
            if (i > best) best = i; else flag = 1;
            last = fmax(last, local);
            if (i) limit <= 2 ? *y = 1 : *y = ++step;
        });
    /* clang-format on */
    CUDA_DO_ALL((b, t), (1, 1), (y, counter), {
        while (counter > 0) {
            y[counter] = 1;
            counter /= 2;
        }
    });
}

TEST(debug_mode_warns_once_of_each_lost_value) {
    static const char *const lost[] = {"sum", "best", "last", "before", "after", "flag", "shifted"};
    CHECK_LACKS(check_run_child(assign_to_copies)->errors, "warning");
    debug_in_child = "1";
    const struct check_child *child = check_run_child(assign_to_copies);
    const char *at = child->errors;
    CHECK_EQUAL(child->exit_status, 0);
    for (size_t i = 0; i < sizeof lost / sizeof *lost; i++) {
        CHECK((at = strstr(at, "warning")) != NULL);
        CHECK_HAS(at++,
                  check_format("CUDA_FOR_ALL assigns to its copy of %s, and the value is lost", lost[i]));
    }
    CHECK_LACKS(at, "warning");
    CHECK_HAS(child->errors, "fix: capture CUDA_REDUCE(sum, sum)");
}

CUDA_DEVICE_ONLY_CODE(
    barriers, static void wait(void) { __syncthreads(); } static int one(void) { return 1; });

enum { device_code_line = __LINE__ + 1 };
CUDA_DEVICE_CODE(uses_the_host, static int roll(void) { return failures; });

#pragma pack(push, 1)
CUDA_DEVICE_CODE(
    packed, struct record {
        char tag;
        int value;
    };);
#pragma pack(pop)

CUDA_DEVICE_CODE(precise, struct wide { long double value; };);

TEST(bodies_that_cannot_be_right) {
    const cudaError_t wrong = cudaErrorInvalidSource;
    struct record one = {1, 2}, *many = &one;
    struct wide w = {1};
    double *y = NULL;
    CUDA_FOR_ALL((i), (4), (y), { y[i] = 1 + ; });
    check_failed(wrong, "error: expected an expression");
    CUDA_FOR_ALL((i), (4), (y, uses_the_host), { y[i] = roll(); });
    check_failed(wrong, check_format("%s(%d): error: identifier \"failures\"", __FILE__, device_code_line));
    CUDA_FOR_ALL((i), (4), (), { __syncthreads(); });
    check_failed(wrong, "a barrier needs CUDA_DO_ALL");
    needs_a_gpu();
    CUDA_FOR_ALL((i), (4), (barriers), { one(); });
    CUDA_FOR_ALL((i), (4), (barriers), { wait(); });
    check_failed(wrong, "a_barrier_needs_CUDA_DO_ALL");
    CUDA_FOR_ALL((i), (4), (y), {
        __shared__ double s;
        y[i] = s;
    });
    check_failed(wrong, "CUDA_DO_ALL");
    CUDA_FOR_ALL((i), (4), (packed, (struct record, one)), {});
    check_failed(wrong, "the host and the device give the type of one different sizes");
    CUDA_FOR_ALL((i), (4), (packed, (struct record *, many)), {});
    check_failed(wrong, "the type of many different sizes");
    CUDA_FOR_ALL((i), (4), (y, precise, (struct wide, w)), { y[i] = w.value; });
    check_failed(wrong, "long double");
}

static void run(double width, size_t height) { CUDA_FOR_ALL((x, y), (width, height), (), {}); }

TEST(ranges_that_cannot_be_right) {
    run(-1, 1);
    check_failed(cudaErrorInvalidValue, "extent #1 is -1");
    run(NAN, 1);
    check_failed(cudaErrorInvalidValue, "extent #1 is nan");
    run(0x1p53, 0);
    check_failed(cudaErrorInvalidValue, "extent #1 is 9007199254740992");
    run(1, (size_t)-1);
    check_failed(cudaErrorInvalidValue, "extent #2 is 1.8446744073709552e+19");

    const float scale = 1.5f;
    const unsigned char level = 200;
    CUDA_DO_ALL((b, t), (1, 2000), (scale, level), {});
    check_failed((cudaError_t)last_status, "block.x is 2000");
    CHECK_HAS(cuda_launch_last_message(), "launch of CUDA_DO_ALL failed");
    CHECK_HAS(cuda_launch_last_message(), "arguments: scale = 1.5, level = 200");
    CUDA_DO_ALL((b, t), (CUDA_DIM3(1 << 20, 1 << 11), 1), (), {});
    check_failed(cudaErrorInvalidValue, "2147483648 blocks, more than an int can count");
    CUDA_DO_ALL((b, t), (CUDA_GRID_FOR(1 << 25, 1 << 11), 32), (), {});
    check_failed(cudaErrorInvalidValue, "more than an int can count");
}

TEST(a_file_name_stays_text) {
#line 7 "C:\\my \"%s\" caf\303\251.c"
    CUDA_FOR_ALL((i), (1), (), { absent; });
    check_failed(cudaErrorInvalidSource,
                 "\n    C:\\my \"%s\" caf\303\251.c(7): error: identifier \"absent\"");
}
