/* What a wrong loop is told. */
#define _POSIX_C_SOURCE 200809L
static int failures;
static int last_status;
#define CUDA_LAUNCH_ON_ERROR(status, message) (failures++, last_status = (int)(status))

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
        CUDA_REQUIRE(cudaSetDevice(-1)); /* another message comes between */
        failures = 0;
    }
    CUDA_DO_ALL((b, t), (1, 1), (y), { y[t] = SCALE; });
    check_failed(cudaErrorInvalidSource,
                 "add SCALE to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(SCALE)");
}

static void check_advised(const char *words) {
    check_failed(cudaErrorInvalidSource, "\n  fix: ");
    CHECK_HAS(strstr(cuda_launch_last_message(), "\n  fix: "), words);
}

/* Each test of advice has the mistake, and then the loop that follows the advice. */

typedef float ordinary_real;
struct ordinary_level {
    float *u;
};
/* clang-format off */
CUDA_DEVICE_CODE(types, typedef float real; struct level { real *u; int n; };
    static int grown(struct level *l) { return ++l->n; });
/* clang-format on */

TEST(the_advice_for_a_typedef_or_a_struct) {
    float *u = memory();
    const struct ordinary_level ordinary = {u};
    const struct level level = {u, 0};
    CUDA_FOR_ALL((i), (4), (u), {
        ordinary_real v = i;
        u[i] = v;
    });
    check_advised(
        "fix: the device does not know the type ordinary_real; put its definition in a CUDA_DEVICE_CODE");
    CUDA_FOR_ALL((i), (4), ((ordinary_real *, u)), { u[i] = 1; });
    check_advised("if it is a type, put its definition in a CUDA_DEVICE_CODE");
    CUDA_FOR_ALL((i), (4), ((struct ordinary_level, ordinary)), { ordinary.u[i] = 1; });
    check_advised("fix: the device does not know that type; put its definition in a CUDA_DEVICE_CODE");
    CUDA_FOR_ALL((i), (4), (types, (real *, u), (struct level, level)), {
        real v = i;
        u[i] = v, level.u[4 + i] = v * v;
    });
    finish();
    CHECK(failures == 0 && u[3] == 3 && u[7] == 9);
}

#define SQUARE(v) ((v) * (v))
enum { Q = 9 };

TEST(the_advice_for_a_macro_or_an_enumerator) {
    int *y = memory(), n = 4;
    CUDA_FOR_ALL((i), (n), (y), { y[i] = SQUARE(i); });
    check_advised("fix: if SQUARE is a macro, capture it with the parameters of its #define, as in "
                  "CUDA_CAPTURE_MACRO(SQUARE(a, b))");
    CUDA_FOR_ALL((i), (n), (y, CUDA_CAPTURE_MACRO(SQUARE)), { y[i] = SQUARE(i); });
    check_advised("fix: if SQUARE has parameters, write them as its #define does");
    CUDA_FOR_ALL((i), (n), (y), { y[i] = sizeof(char[Q]); });
    check_advised("if it is an enumerator, add CUDA_CAPTURE_CONSTANT(Q)");
    CUDA_FOR_ALL((i), (n), (y, CUDA_CAPTURE_MACRO(Q)), { y[i] = sizeof(char[Q]); });
    check_advised("if it is an enumerator, write CUDA_CAPTURE_CONSTANT(Q)");
    CUDA_FOR_ALL((i), (n), (y, Q), {
        char g[Q];
        y[i] = sizeof g;
    });
    check_advised("fix: if Q is an enumerator, capture it as CUDA_CAPTURE_CONSTANT(Q)");
    CUDA_FOR_ALL((i), (n),
                 (y, CUDA_CAPTURE_MACRO(SQUARE(v)), CUDA_CAPTURE_MACRO(SCALE), CUDA_CAPTURE_CONSTANT(Q)), {
                     char g[Q];
                     y[i] = SQUARE(i + 1) * SCALE + sizeof g;
                 });
    finish();
    CHECK(failures == 0 && y[3] == 41);
}

TEST(the_advice_for_a_write_to_a_capture) {
    static const char advice[] = "capture it with CUDA_REDUCE; to work on it, make a local copy";
    int *x = memory(), sum = 0, top = 0, k = 5;
    const struct level t = {NULL, 7};
    CUDA_FOR_ALL((i), (10), (x, sum), { sum += x[i]; });
    check_advised(advice);
    CUDA_FOR_ALL((i), (10), (x, top), {
        for (int j = 0; j < 3; j++)
            if (x[i + j] > top)
                top = x[i + j];
    });
    check_advised(advice);
    CUDA_DO_ALL((b, i), (1, 10), (x, k), {
        if (i % 2)
            x[k++] = i;
    });
    check_advised(advice);
    CUDA_FOR_ALL((i), (10), (types, (struct level, t)), { t.n += 1; });
    check_advised(advice);
    CUDA_FOR_ALL((i), (10), (types, (struct level, t)), { grown(&t); });
    check_advised("captures are const; pass a local copy");
    CUDA_FOR_ALL((i), (10), (types, (struct level, t), CUDA_REDUCE(sum, sum)), {
        struct level own = t;
        sum += grown(&own);
    });
    CHECK(failures == 0 && sum == 80);
}

TEST(the_advice_for_a_forgotten_capture_that_cuda_has_a_function_for) {
    needs_a_gpu();
    const int norm = 0, any = 2, clock = 3, free = 4, y0 = 5;
    float *x = memory();
    CUDA_FOR_ALL((i), (1), (x), {
        if (norm)
            x[i] /= 5;
    });
    check_advised("fix: add norm to the captures");
    CUDA_FOR_ALL((i), (1), (x), { x[i] = any ? 1 : 2; });
    check_advised("fix: add any to the captures");
    CUDA_FOR_ALL((i), (1), (x), { x[i] = (long)clock; });
    check_advised("fix: add clock to the captures");
    CUDA_DO_ALL((b, t), (1, 1), (x), { x[t] = !free; });
    check_advised("fix: add free to the captures");
    CUDA_FOR_ALL((i), (1), (x), { x[i] = !y0; });
    check_advised("fix: add y0 to the captures");
    CUDA_FOR_ALL((i), (1), (x), { x[i] = y0; });
    check_advised("fix: add y0 to the captures");
    CUDA_FOR_ALL((i), (1), (x, norm, any, clock, free, y0), { x[i] = norm ? 1 : any * clock * free * y0; });
    CUDA_FOR_ALL((i), (1), (x), {
        double *sides = (double *)malloc(2 * sizeof *sides);
        sides[0] = 3, sides[1] = 4 + (clock() & 0);
        x[1] = norm(2, sides);
        free(sides);
    });
    CHECK_EQUAL(failures, 0);
    finish();
    CHECK(x[0] == 120 && fabsf(x[1] - 5) < 1e-5f);
}

TEST(the_advice_for_a_function_that_is_used_as_a_value) {
    needs_a_gpu();
    float *x = memory();
    CUDA_FOR_ALL((i), (2), (x), { x[i] = (i ? sinf : cosf)(0); });
    check_advised("first store it in a pointer of its type");
    CUDA_FOR_ALL((i), (2), (x), {
        float (*sine)(float) = sinf, (*cosine)(float) = cosf;
        x[i] = 1 + (i ? sine : cosine)(0);
    });
    finish();
    CHECK(failures == 0 && x[0] == 2 && x[1] == 1);
}

#define RENAMED weight

TEST(the_advice_for_a_variable_that_a_macro_renames) {
    int *y = memory(), RENAMED = 4;
    CUDA_FOR_ALL((i), (1), (y, RENAMED), { y[i] = RENAMED; });
    check_advised("if it is a macro, add CUDA_CAPTURE_MACRO(RENAMED)");
    CUDA_FOR_ALL((i), (1), (y, RENAMED, CUDA_CAPTURE_MACRO(RENAMED)), { y[i] = RENAMED; });
    finish();
    CHECK(failures == 0 && y[0] == 4);
}

CUDA_DEVICE_CODE(with_a_variable, static int gain = 1; static int amplified(int v) { return gain * v; });
CUDA_DEVICE_CODE(
    with_a_constant, static const int gains[] = {1, 2};
    static int times(int v, int by) { return by * gains[v]; });

TEST(the_advice_for_a_variable_in_device_code) {
    int *y = memory(), by = 3;
    gain = 3;
    CUDA_FOR_ALL((i), (2), (y, with_a_variable), { y[i] = amplified(i); });
    CHECK_HAS(cuda_launch_last_message(), "static int gain = 1;");
    check_advised("fix: make it const; or define it outside that code, capture it, and pass it");
    CUDA_FOR_ALL((i), (2), (y, by, with_a_constant), { y[i] = times(i, by); });
    finish();
    CHECK(failures == 0 && y[1] == 6);
}

TEST(the_advice_for_a_type_that_has_no_reduction) {
    __half2 pair;
    float2 sums = {0, 0};
    memset(&pair, 0, sizeof pair);
    CUDA_FOR_ALL((i), (4), (CUDA_REDUCE(sum, pair)), {});
    check_advised("fix: this type has no reduction; reduce a float for each of its members");
    CUDA_FOR_ALL((i), (4), (CUDA_REDUCE(sum, (float, x, sums.x)), CUDA_REDUCE(sum, (float, y, sums.y))),
                 { x++, y += i; });
    CHECK(failures == 0 && sums.x == 4 && sums.y == 6);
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

#define IS_ODD_ONE(x) (isinf(x) || isnan(x) || !isfinite(x) || signbit(x))
#define TWICE(x) (__extension__ 2 * (x))
#define PLACE_OF_N offsetof(struct level, n)
#define PARITY(x) __builtin_parity(x)
CUDA_DEVICE_CODE(parities, static int parity(int x) { return x % 2; });

TEST(the_advice_works_for_a_macro_that_leads_to_the_hosts_builtins) {
    float *y = memory();
    CUDA_FOR_ALL((i), (2), (y, CUDA_CAPTURE_MACRO(PARITY(x))), { y[i] = PARITY(i); });
    check_advised("write that macro as a function in a CUDA_DEVICE_CODE");
    CUDA_FOR_ALL((i), (2), (y), { y[i] = (__typeof__(*y))i; });
    check_advised("write out the type");
    CUDA_FOR_ALL((i), (1),
                 (y, types, parities, CUDA_CAPTURE_MACRO(IS_ODD_ONE(x)), CUDA_CAPTURE_MACRO(TWICE(x)),
                  CUDA_CAPTURE_MACRO(PLACE_OF_N)),
                 { y[0] = IS_ODD_ONE(y[0] - 1) + TWICE(parity(3)) + PLACE_OF_N; });
    finish();
    CHECK(failures == 0 && y[0] == 11);
}

CUDA_DEVICE_CODE(bumping, static void bump(int *bins, int k) { bins[k] += 1; });

TEST(the_advice_for_a_reduced_pointer_that_is_indexed) {
    int *bins = memory();
    CUDA_FOR_ALL((i), (100), (CUDA_REDUCE(sum, bins)), { bins[i % 2] += 1; });
    check_advised("for an array, use CUDA_REDUCE_EACH or CUDA_REDUCE_ARRAY");
    CUDA_FOR_ALL((i), (100), (bumping, CUDA_REDUCE(sum, bins)), { bump(bins, i % 2); });
    check_advised("fix: a reduced pointer leads to one number");
    CUDA_FOR_ALL((i), (100), (bumping, CUDA_REDUCE_EACH(sum, bins, i)), { bump(bins, i); });
    check_advised("fix: the results of a CUDA_REDUCE_EACH can only be subscripted");
    CUDA_FOR_ALL((i), (100), (bumping, CUDA_REDUCE_ARRAY(sum, bins, 2)), { bump(bins, i % 2); });
    check_advised("fix: the bins of a CUDA_REDUCE_ARRAY can only be subscripted");
    CUDA_FOR_ALL((i), (100), (CUDA_REDUCE_ARRAY(sum, bins, 2)), { bins[i % 2] = bins[i % 2] + 1; });
    check_advised("fix: a body can only add to a bin");
    CUDA_FOR_ALL((i), (100), (CUDA_REDUCE_ARRAY(sum, bins, 2)), { bins[i % 2] = 1; });
    check_advised("fix: a body can only add to a bin");
    CUDA_FOR_ALL((i), (100), (CUDA_REDUCE_ARRAY(sum, bins, 2)), { const int rank = bins[i % 2]++; });
    check_advised("fix: a body can only add to a bin");
    CUDA_FOR_ALL((i), (100), (CUDA_REDUCE_ARRAY(sum, bins, 2)), { bins[i % 2] += 1.5; });
    check_advised("fix: cast the number to the bin's type");
    for (int count = -2; count <= 2; count += 4) {
        CUDA_FOR_ALL((i), (100), (CUDA_REDUCE_ARRAY(sum, bins, count)), { bins[i % 2] += (int)1.5; });
        if (count < 0)
            check_failed(cudaErrorInvalidValue, "the count of bins must be at least 0");
    }
    finish();
    CHECK(failures == 0 && bins[0] == 50 && bins[1] == 50);
}

CUDA_DEVICE_ONLY_CODE(
    unfinished, static float positive(float v) {
        if (v > 0)
            return v;
    });
CUDA_DEVICE_ONLY_CODE(
    finished, static float positive(float v) {
        if (v > 0)
            return v;
        return 0;
    });

TEST(the_advice_for_a_body_that_would_not_mean_what_it_does_in_c) {
    float *y = memory();
    CUDA_FOR_ALL((i), (4), (y), { y[i] = abs(y[i] - 1.5f); });
    check_advised("fix: write fabsf for a float");
    CUDA_FOR_ALL((i), (4), (), { printf("%d", i); });
    check_advised("an index is an int64_t, which %ld prints");
    CUDA_FOR_ALL((i), (4), (), { printf("%ld %ld", i); });
    check_advised("fix: make the format match its arguments");
    CUDA_FOR_ALL((i), (4), (y), { y[i] = (1 + 1e-18L) - 1; });
    check_advised("so drop the L");
    CUDA_FOR_ALL((i), (4), (y, unfinished), { y[i] = positive(y[i]); });
    check_advised("fix: end the function with a return");
    CUDA_FOR_ALL((i), (4), (y), {
        if (y[i])
            break;
    });
    check_advised("end one element with continue");
    CUDA_FOR_ALL((i), (4), (y), {
        if (y[i])
            return;
    });
    check_advised("end one element with continue");
    CUDA_FOR_ALL((i), (4), (y, finished), {
        if (i == 2)
            continue;
        for (;;)
            break;
        printf("%.0ld", i * 0);
        y[i] = fabsf(y[i] - 1.5f) + positive(-1) + abs(1 - i) + (0xeL - 14L) * 1e-18;
    });
    finish();
    CHECK(failures == 0 && y[0] == 2.5f && y[2] == 0 && y[3] == 3.5f);
}

#define ALIGNED __attribute__((aligned(16)))
/* clang-format off */
CUDA_DEVICE_CODE(packed_after, typedef struct { uint16_t kind; uint32_t length; } __attribute__((packed)) late;);
CUDA_DEVICE_CODE(aligned_after, typedef struct { int kind; } ALIGNED wide;);
CUDA_DEVICE_CODE(packed_before, typedef struct __attribute__((packed)) { uint16_t kind; uint32_t length; } early;);
/* clang-format on */

TEST(the_advice_for_an_attribute_that_the_device_would_ignore) {
    early *records = memory();
    const void *bytes = records;
    long sum = 0;
    records[1].length = 20, records[2].length = 40;
    CUDA_FOR_ALL((i), (3), (packed_after, bytes, CUDA_REDUCE(sum, sum)),
                 { sum += ((const late *)bytes)[i].length; });
    check_advised("fix: write the attribute straight after the word struct");
    CUDA_FOR_ALL((i), (3), (CUDA_CAPTURE_MACRO(ALIGNED), aligned_after, CUDA_REDUCE(sum, sum)),
                 { sum += sizeof(wide); });
    check_advised("fix: write the attribute straight after the word struct");
    CUDA_FOR_ALL((i), (3), (), { typedef int four __attribute__((vector_size(16))); });
    check_advised("fix: the device would ignore the attribute vector_size");
    CUDA_FOR_ALL((i), (3), (packed_before, (early *, records), CUDA_REDUCE(sum, sum)), {
        if (i) {
            sum += records[i].length;
        }
        __attribute__((aligned(16))) int after_a_block = 0;
    });
    CHECK(failures == 0 && sum == 60);
}

#pragma pack(push, 1)
TEST(a_struct_in_a_body_has_the_packing_of_its_file) {
    size_t size = 0;
    CUDA_FOR_ALL((i), (1), (CUDA_REDUCE(sum, size)), {
        struct tight {
            char tag;
            int value;
        };
        size += sizeof(struct tight);
    });
    CHECK(failures == 0 && size == 5);
}
#pragma pack(pop)

CUDA_DEVICE_ONLY_CODE(shuffling, static float next(float v) { return __shfl_down_sync(~0u, v, 1); });

TEST(the_advice_for_a_warps_collective) {
    needs_a_gpu();
    unsigned *words = memory();
    int valid = 0;
    CUDA_FOR_ALL((i), (1000), (CUDA_REDUCE(sum, valid)), { valid += __popc(__ballot_sync(~0u, i % 2)); });
    check_failed(cudaErrorInvalidSource, "a warp's collective needs CUDA_DO_ALL");
    CUDA_FOR_ALL((i), (1000), (words, shuffling), { words[i] = next(i); });
    check_failed(cudaErrorInvalidSource, "a_warp_collective_needs_CUDA_DO_ALL");
    CUDA_FOR_ALL((i), (1000), (words), { words[i] = __syncthreads_count(1); });
    check_failed(cudaErrorInvalidSource, "a barrier needs CUDA_DO_ALL");
    CUDA_DO_ALL((b, t), (1, 32), (words), { words[t] = __ballot_sync(~0u, t % 2); });
    CHECK_EQUAL(failures, 0);
    finish();
    CHECK(words[0] == 0xAAAAAAAA);
}

CUDA_DEVICE_CODE(meshes, struct mesh { float area, cell; };);

static void add_cells(struct mesh *solver) {
    CUDA_FOR_ALL((i, j), (40, 25), (meshes, (struct mesh *, solver)),
                 { atomicAdd(&solver->area, solver->cell); });
}

TEST(the_advice_for_a_pointer_to_the_host) {
    struct mesh *managed;
    CUDA_REQUIRE(cudaMallocManaged((void **)&managed, sizeof *managed, cudaMemAttachGlobal));
    *managed = (struct mesh){0, 0.25f};
    add_cells(managed);
    finish();
    CHECK(failures == 0 && managed->area == 250);
}

/* The stand-in cannot fault, so it is told to. A device that reaches all memory gets the right sum. */
TEST(a_fault_names_a_captured_pointer_to_the_host) {
    struct mesh on_host = {0, 0.25f};
    add_cells(&on_host);
    CUDA_REQUIRE(check_on_gpu ? cudaDeviceSynchronize() : cudaErrorIllegalAddress);
    if (!failures) {
        CHECK(on_host.area == 250);
        return;
    }
    check_failed(cudaErrorIllegalAddress, "check: the loop at " __FILE__);
    CHECK_HAS(cuda_launch_last_message(),
              "captured solver, which points to memory that the device cannot reach");
    CHECK_HAS(cuda_launch_last_message(), "cudaMallocManaged");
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

CUDA_DEVICE_ONLY_CODE(
    barriers, static void wait(void) { __syncthreads(); } static int one(void) { return 1; });

enum { device_code_line = __LINE__ + 1 };
CUDA_DEVICE_CODE(uses_the_host, static int roll(void) { return failures; });

struct __attribute__((packed)) record {
    char tag;
    int value;
};
CUDA_DEVICE_ONLY_CODE(
    packed, struct record {
        char tag;
        int value;
    };);

CUDA_DEVICE_CODE(precise, struct wide { long double value; };);

TEST(bodies_that_cannot_be_right) {
    const cudaError_t wrong = cudaErrorInvalidSource;
    struct record one = {1, 2}, *many = &one;
    struct wide w = {1};
    double *y = NULL;
    CUDA_FOR_ALL((i), (4), (y), { y[i] = 1 + ; });
    check_failed(wrong, "error: expected an expression");
    CHECK_LACKS(cuda_launch_last_message(), "fix:");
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
    check_failed(wrong, "shared memory needs CUDA_DO_ALL");
#define THROUGH_A_MACRO(...) CUDA_FOR_ALL(__VA_ARGS__)
    THROUGH_A_MACRO((i), (4), (y), {
        __shared__ double s;
        y[i] = s;
    });
    check_failed(wrong, "CUDA_DO_ALL");
    CUDA_FOR_ALL((i), (4), (packed, (struct record, one)), {});
    check_failed(wrong, "the host and the device give the type of one different sizes");
    CUDA_FOR_ALL((i), (4), (packed, (struct record *, many)), {});
    check_failed(wrong, "the type of many different sizes");
    CUDA_FOR_ALL((i), (4), (y, precise, (struct wide, w)), { y[i] = w.value; });
    check_advised("fix: a GPU has no long double");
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

#undef CUDA_LAUNCH_INLINE_FLAGS
#define CUDA_LAUNCH_INLINE_FLAGS "-DDEFINE(name)=static int name"
CUDA_DEVICE_ONLY_CODE(from_a_flag, DEFINE(offset) = 1;);

TEST(a_variable_in_device_code_is_found_under_the_files_flags) {
    int *y = memory();
    CUDA_FOR_ALL((i), (2), (y, from_a_flag), { y[i] = offset; });
    check_advised("fix: make it const");
}
