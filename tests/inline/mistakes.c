/* What a wrong loop is told. */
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
    check_failed(cudaErrorInvalidSource, "add SCALE to the captures; if it is a function, a type or a macro");
}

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
