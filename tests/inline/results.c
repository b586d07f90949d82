/* What loops compute, against values worked out here. Built as C and as C++, for the GPU and for the host. */
#define _XOPEN_SOURCE 700
#include "memory.h"
#if !defined(__cplusplus) || defined(CUDA_LAUNCH_ON_HOST) /* the device has the same code from both */
#include "arrays.h"
#include "reductions.h"
#endif

#include <unistd.h>

CUDA_DEVICE_CODE(helpers, static int func(int v) { return v * v + 1; });

TEST(blocks_and_threads) {
    const int tiles = 7, threads = 96;
    int *foo = (int *)memory();
    for (int i = 0; i <= tiles * threads; i++)
        foo[i] = i;
    CUDA_DO_ALL((b, t), (tiles, threads), (foo, threads, helpers), {
        int i = t + threads * b;
        foo[i] = func(foo[i]);
    });
    finish();
    for (int i = 0; i < tiles * threads; i++)
        CHECK_EQUAL(foo[i], i * i + 1);
    CHECK_EQUAL(foo[672], 672);
    CHECK_EQUAL(func(3), 10);
}

/* Each element adds its own number, so one that is missed, repeated or out of bounds shows. */
static void visit(int rank, int nx, int ny, int nz) {
    int *seen = (int *)memory();
    if (rank == 1)
        CUDA_FOR_ALL((x), (nx), (seen), { seen[x] += (int)x + 1; });
    else if (rank == 2)
        CUDA_FOR_ALL((x, y), (nx, ny), (seen, nx), { seen[y * nx + x] += (int)(y * nx + x) + 1; });
    else
        CUDA_FOR_ALL((x, y, z), (nx, ny, nz), (seen, nx, ny), {
            const int64_t i = (z * ny + y) * nx + x;
            seen[i] += (int)i + 1;
        });
    if (!nx || !ny || !nz)
        CHECK_EQUAL(seen[0], 0);
    else
        finish();
    for (int i = 0; i < nx * ny * nz + 5000; i++)
        CHECK_EQUAL(seen[i], i < nx * ny * nz ? i + 1 : 0);
}

TEST(each_element_once) {
    uint64_t seed = 1;
    visit(1, 0, 1, 1);
    visit(2, 5, 0, 1);
    visit(3, 5, 5, 0);
    visit(3, 1, 1, 1);
    visit(2, 33, 530000 / 33, 1);
    visit(2, 17, 65536 * 8 / 5, 1);
    visit(3, 2, 1, 300000);
    for (int trial = 0; trial < 30; trial++) {
        const int rank = trial % 3 + 1;
        const uint32_t most = rank == 1 ? 3000 : 1u << check_random(&seed, 7);
        visit(rank, 1 + (int)check_random(&seed, most), rank > 1 ? 1 + (int)check_random(&seed, 70) : 1,
              rank > 2 ? 1 + (int)check_random(&seed, 70) : 1);
    }
}

/* clang-format off */
CUDA_DEVICE_CODE(shapes,
    enum { corners = 3 };
    enum colour { red, green = 5 };
    struct point { char tag; double x, y; };
    typedef struct { struct point at[corners]; } triangle;
    static const float weights[corners] = {1, 10, 100};
    static double first_x(const triangle *t) { return t->at[0].x; }
);
CUDA_DEVICE_CODE(sums, static double sum_x(triangle t) {
    return first_x(&t) * weights[0] + t.at[1].x * weights[1] + t.at[2].x * weights[2];
});
/* clang-format on */

static int global = 17;

TEST(captures_of_every_type) {
    enum { constant = 40 };
    const bool yes = true;
    const char c = 'c';
    signed char sc = -100;
    unsigned char uc = 200;
    short s = -30000;
    unsigned short us = 60000;
    volatile int i = -2000000000;
    unsigned u = 4000000000u;
    long l = -5000000000;
    size_t z = 6000000000u;
    long long ll = -7000000000;
    unsigned long long ull = 8000000000u;
    float f = 0.25f;
    double d = 1e100;
    enum colour shade = green;
    double *__restrict out = (double *)memory();
    const uint8_t *bytes = (const uint8_t *)out + 4096;
    volatile uint64_t *words = (uint64_t *)(void *)out + 1024;
    void *anything = out + 1024;
    const triangle t = {{{'a', 1, 0}, {'b', 2, 0}, {'c', 3, 9}}};
    struct point *points = (struct point *)(void *)(out + 2048);
    double (*rows)[4] = (double (*)[4])(out + 4096);
    *words = 77;
    /* 32, the most there can be. */
    const int a1 = 1, a2 = 2, a3 = 3, a4 = 4, a5 = 5, a6 = 6;
    CUDA_FOR_ALL((k), (1),
                 (yes, c, sc, uc, s, us, i, u, l, z, ll, ull, f, d, shade, constant, global, out, bytes,
                  words, anything, shapes, sums, (triangle, t), (struct point *, points),
                  (double (*)[4], rows), a1, a2, a3, a4, a5, a6),
                 {
                     const double all[] = {(double)yes,    (double)c,
                                           (double)sc,     (double)uc,
                                           (double)s,      (double)us,
                                           (double)i,      (double)u,
                                           (double)l,      (double)z,
                                           (double)ll,     (double)ull,
                                           (double)f,      d,
                                           (double)shade,  (double)(a1 - constant),
                                           (double)global, (double)bytes[4096],
                                           (double)*words, (double)(anything == words),
                                           sum_x(t),       (double)(a2 * a3 + a4 * a5 - a6)};
                     for (size_t n = 0; n < sizeof all / sizeof *all; n++)
                         out[n] = all[n];
                     points[1] = t.at[2];
                     rows[2][1] = 0.5;
                 });
    finish();
    const double expected[] = {1,   99,   -100,  200, -3e4, 6e4, -2e9, 4e9, -5e9, 6e9, -7e9,
                               8e9, 0.25, 1e100, 5,   -39,  17,  77,   77,  1,    321, 20};
    for (size_t n = 0; n < sizeof expected / sizeof *expected; n++)
        if (out[n] != expected[n])
            check_fail(__FILE__, __LINE__, "value %zu is %g, not %g", n, out[n], expected[n]);
    CHECK(points[1].tag == 'c' && points[1].y == 9 && out[4096 + 9] == 0.5);
}

#define TILE (HALF_A_TILE + HALF_A_TILE)
#define HALF_A_TILE 8
#define PRIMES {2, 3, 5}
#define length the_length

struct series {
    const float *x;
    int n;
};

static double tiled_dot(const struct series *s, const float *y) {
    double dot = 0;
    CUDA_FOR_ALL((i), (s->n), ((const float *, x, s->x), y, CUDA_CAPTURE_MACRO(TILE), CUDA_REDUCE(sum, dot)),
                 { dot += x[i] * y[i / TILE]; });
    return dot;
}

TEST(values_and_macros) {
    float *x = (float *)memory(), *y = x + 32;
    const struct series s = {x, 32};
    int *out = (int *)(void *)(x + 64), calls = 0, length = 7, n = 1000;
    x[15] = x[16] = y[0] = 2;
    y[1] = 10;
    CHECK(tiled_dot(&s, y) == 24);
    CUDA_FOR_ALL((i), (3),
                 (out, (const char, c, ')'), (int, n, n + ++calls), (int, m, n), length,
                  CUDA_CAPTURE_MACRO(length), CUDA_CAPTURE_MACRO(PRIMES)),
                 {
                     const int primes[] = PRIMES;
                     out[i] = primes[i] * length + c + n + m;
                 });
#define BOTH n, out
    CUDA_FOR_ALL((i), (1), (BOTH, (int, m, length)), { out[3 + i] = n - m; });
    finish();
    CHECK(out[3] == 993);
    CHECK(calls == 1 && out[0] == 14 + 41 + 2001 && out[2] == 35 + 41 + 2001);
}
#undef length

#define AT(x, y) ((y) * width + (x))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
enum { Q = 9, BELOW = -3 };
#define TWICE_Q (2 * Q)

TEST(macros_with_parameters_and_enumerators_as_sizes) {
    int *out = (int *)memory(), width = 5;
    CUDA_FOR_ALL((col, row), (width, 2),
                 (out, width, CUDA_CAPTURE_MACRO(AT(x, y)), CUDA_CAPTURE_MACRO(LARGER(a, b)),
                  CUDA_CAPTURE_CONSTANT(Q), CUDA_CAPTURE_CONSTANT(BELOW), CUDA_CAPTURE_CONSTANT(TWICE_Q)),
                 {
                     int table[Q][TWICE_Q];
                     table[0][0] = (int)(sizeof table / sizeof(int)) + BELOW;
                     out[AT(col, row)] = table[0][0] + (int)LARGER(col, row);
                 });
    finish();
    CHECK(out[0] == 159 && out[4] == 163 && out[5] == 160 && out[9] == 163 && out[10] == 0);
}

TEST(min_and_max_convert_as_a_sum_does) {
    needs_a_gpu();
    int *out = (int *)memory(), n = 3;
    CUDA_FOR_ALL((i), (n), (out, n), {
        int once = 0;
        out[i] = (int)(min(i + 1, n - 1) * 10 + max(once++, i - 1));
        out[3 + min(i, n)] = min(max((int)i * 2, 1), 2) * once + (int)(max(NAN, 0.5) * min(20.5f, NAN));
    });
    finish();
    CHECK(out[0] == 10 && out[1] == 20 && out[2] == 21 && out[3] == 11 && out[5] == 12);
}

/* clang-format off */
#pragma pack(push, 1)
CUDA_DEVICE_CODE(packed,
    struct record { char tag; int value; };
    struct table { struct record *rows; };
);
#pragma pack(pop)
CUDA_DEVICE_CODE(unpacked, struct entry { char tag; int value; };);
/* clang-format on */

TEST(a_packed_struct_behind_a_member) {
    const struct table t = {(struct record *)memory()};
    CUDA_FOR_ALL((i), (3), (packed, unpacked, (struct table, t)),
                 { t.rows[i].value = (int)(sizeof(struct entry) + (size_t)i); });
    finish();
    CHECK(sizeof *t.rows == 5 && t.rows[0].value == 8 && t.rows[2].value == 10 && t.rows[2].tag == 0);
}

TEST(continue_ends_one_element) {
    int *out = (int *)memory(), step = 10, calls = 0;
    CUDA_FOR_ALL((i), (calls++ + 1000), (out, step), {
        int own = step;
        if (i % 3 == 0)
            continue;
        for (int k = 0; k < 2; k++)
            if (k == 0)
                continue;
            else
                own += (int)i;
        out[i] = own;
    });
    CUDA_DO_ALL((b, t), (calls++ + 1, 4), (out, step), {
        if (t == 1)
            continue;
        out[2000 + b * 4 + t] = step + 1;
    });
    CHECK_EQUAL(calls, 2);
    finish();
    for (int i = 0; i < 1000; i++)
        CHECK_EQUAL(out[i], i % 3 ? 10 + i : 0);
    for (int i = 0; i < 9; i++)
        CHECK_EQUAL(out[2000 + i], i % 4 == 1 || i == 8 ? 0 : 11);
}

#ifdef __cplusplus
#define restrict __restrict /* for the host's copy of the body */
#endif

TEST(the_c_library_in_a_body) {
    needs_a_gpu();
    double *out = (double *)memory();
    CUDA_FOR_ALL((i), (1), (out), {
        /* A comment, with a comma; and a "quote. */
        double *restrict at = out, *none = NULL; // another
        const bool wrapped = (uint8_t)(UINT8_MAX + i + 1) == 0;
        const int32_t four = (int32_t)(INT64_C(1) << (i + 2));
        const char *text = "};{\"\\", brace = '}';
        *at++ = wrapped && !none && text[4] == '\\' && text[0] == brace && text[5] == 0;
        *at++ =
            sqrt(four) + pow(four, 2) + fabs(3. - four) + fmax(four, 0.5f) + ldexp(four, 1) + fma(four, 2, 1);
        *at++ = sinf(0.5f) + cos(1.0);
        *at++ = isinf(INFINITY) && isnan(NAN) && -HUGE_VAL < -DBL_MAX && isnormal(FLT_MIN) &&
                fpclassify(DBL_MIN / 2) == FP_SUBNORMAL && isless(1.f, HUGE_VALF);
        *at++ = sizeof(float) == sizeof(fmaxf(1, 2)) && INT64_MIN < 0 && SIZE_MAX == UINT64_MAX;
        *at++ = (double)sizeof(int_fast16_t) + (double)sizeof(uint_least16_t) * 10 +
                (double)sizeof(intptr_t) * 100;
        *at++ = M_E, *at++ = M_LOG2E, *at++ = M_LOG10E, *at++ = M_LN2, *at++ = M_LN10, *at++ = M_PI;
        *at++ = M_PI_2, *at++ = M_PI_4, *at++ = M_1_PI, *at++ = M_2_PI, *at++ = M_2_SQRTPI;
        *at++ = M_SQRT2, *at++ = M_SQRT1_2, *at++ = FLT_MAX, *at++ = FLT_EPSILON, *at++ = DBL_MAX;
        *at++ = DBL_EPSILON, *at++ = INT_MIN, *at++ = UINT32_MAX, *at++ = INT16_MIN, *at++ = CHAR_MIN;
        *at++ = (double)LONG_MAX, *at = (double)ULLONG_MAX;
    });
    finish();
    const double constants[] = {M_E,
                                M_LOG2E,
                                M_LOG10E,
                                M_LN2,
                                M_LN10,
                                M_PI,
                                M_PI_2,
                                M_PI_4,
                                M_1_PI,
                                M_2_PI,
                                M_2_SQRTPI,
                                M_SQRT2,
                                M_SQRT1_2,
                                FLT_MAX,
                                FLT_EPSILON,
                                DBL_MAX,
                                DBL_EPSILON,
                                INT_MIN,
                                UINT32_MAX,
                                INT16_MIN,
                                CHAR_MIN,
                                (double)LONG_MAX,
                                (double)ULLONG_MAX};
    CHECK(out[0] == 1 && out[3] == 1 && out[4] == 1);
    CHECK(fabs(out[1] - (2 + 16 + 1 + 4 + 8 + 9)) < 1e-12 && fabs(out[2] - 1.0197278445) < 1e-6);
    CHECK(out[5] == sizeof(int_fast16_t) + 820);
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (out[6 + i] != constants[i])
            check_fail(__FILE__, __LINE__, "constant %zu is %.17g, not %.17g", i, out[6 + i], constants[i]);
}

TEST(printf_in_a_body_with_no_captures) {
    char printed[64] = "";
    FILE *file = tmpfile();
    const int original = dup(STDOUT_FILENO);
    CHECK(file && original >= 0 && dup2(fileno(file), STDOUT_FILENO) >= 0);
    CUDA_FOR_ALL((i), (300), (), {
        if (i == 299)
            printf("%s, %lld%%; %.1f\n", "last", (long long)i, 0.5);
    });
    finish();
    fflush(stdout);
    CHECK(dup2(original, STDOUT_FILENO) >= 0 && fseek(file, 0, SEEK_SET) == 0);
    CHECK(fgets(printed, sizeof printed, file));
    CHECK_HAS(printed, "last, 299%; 0.5\n");
    fclose(file);
}

#ifndef __cplusplus

#undef max /* the host build's */
CUDA_DEVICE_CODE(like_cuda, static int max(int a, int b) { return a > b ? a : b; });

/* NOLINTBEGIN(performance-type-promotion-in-math-fn): that is what is tested */
CUDA_DEVICE_CODE(
    maths,
    static double softplus(float v) {
        return log(1 + exp(v));
    } static long cell(float x, float y, int width) { return (long)(floor(y) * width + floor(x)); });
/* NOLINTEND(performance-type-promotion-in-math-fn) */

/* In floats, the first would overflow and the second would round. The emulator has no overloads to tell
 * apart. */
TEST(maths_functions_take_doubles) {
    needs_a_gpu();
    double *out = memory();
    const float v = 100, x = 4999.5f, y = 5000.5f;
    CUDA_FOR_ALL((i), (1), (out, maths, v, x, y), {
        double (*root)(double) = sqrt;
        out[0] = softplus(v), out[1] = (double)cell(x, y, 5000), out[2] = root(v);
        out[3] = sizeof pow(v, v) + sizeof fmax(v, v) + sizeof fma(v, v, v) + sizeof expf(v);
    });
    finish();
    CHECK(fabs(out[0] - 100) < 1e-12 && out[1] == 25004999 && out[2] == 10 && out[3] == 28);
}

TEST(names_that_cpp_or_cuda_has_taken) {
    int *new = memory(), class = 3;
    CUDA_FOR_ALL((this), (2), (new, class, like_cuda), {
        const struct {
            int private, public;
        } template = {.private = max(class, 1), .public = 2};
        _Bool try = this > 0;
        new[this] = template.private * template.public + try;
    });
    finish();
    CHECK(new[0] == 6 && new[1] == 7);
}

#else

template<class T> struct filler {
    T value;
    T most(int n) const {
        T best = value;
        CUDA_FOR_ALL((i), (n), (CUDA_REDUCE(max, best)), {
            if (i > 7)
                best = 8;
        });
        return best;
    }
    void fill(T *const &out, int n) const {
        CUDA_FOR_ALL((i), (n), (out, value), { out[i] = value / 2; });
    }
};

TEST(maths_functions_have_their_overloads) {
    needs_a_gpu();
    size_t *sizes = static_cast<size_t *>(memory());
    CUDA_FOR_ALL((i), (1), (sizes), {
        sizes[0] = sizeof exp(1.f), sizes[1] = sizeof pow(1.f, 2.f), sizes[2] = sizeof pow(1.f, 2);
    });
    finish();
    CHECK(sizes[0] == 4 && sizes[1] == 4 && sizes[2] == 8);
}

static_assert(culi_inline::culi_is_restrict<float *__restrict>() &&
                  !culi_inline::culi_is_restrict<float *__restrict &>(),
              "two references may lead to one pointer, so they promise nothing");

TEST(members_references_and_templates) {
    int *numbers = static_cast<int *>(memory());
    double *reals = reinterpret_cast<double *>(numbers + 100);
    filler<int>{5}.fill(numbers, 2);
    [=] { filler<double>{5}.fill(reals, 2); }();
    finish();
    CHECK(filler<double>{5}.most(9) == 8);
    CHECK(numbers[1] == 2 && numbers[2] == 0 && reals[1] == 2.5 && reals[2] == 0);
}

#endif
