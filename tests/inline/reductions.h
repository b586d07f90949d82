/* What reductions compute: a part of results.c. */
#include "memory.h"

static double dot_product(const float *x, const float *y, int n) {
    double dot = 0;
    CUDA_FOR_ALL((i), (n), (x, y, CUDA_REDUCE(sum, dot)), { dot += (double)(x[i] * y[i]); });
    return dot;
}

TEST(a_sum_of_any_length) {
    const int lengths[] = {0, 1, 31, 256, 257, 1000, 1025, 4097, 9000, 262144, 300001, 1000003};
    float *x = (float *)memory(), *y = x + 1000003;
    for (int i = 0; i < 1000003; i++) {
        x[i] = (float)(i % 101 + 1);
        y[i] = (float)(i % 7) + 0.5f;
    }
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths && fits(lengths[k]); k++) {
        double expected = 0;
        for (int i = 0; i < lengths[k]; i++)
            expected += (double)(x[i] * y[i]);
        CHECK(dot_product(x, y, lengths[k]) == expected);
    }
}

/* Numbers and pointers in one loop. Every element but the skipped adds its own number, from 1. */
static void survey(int rank, int nx, int ny, int nz) {
    long long *const total = (long long *)memory();
    int *high = (int *)(total + 1), low = INT_MAX, count = 5;
    *total = 7;
    *high = -3;
#define SURVEY(indices, extents, place)                                                           \
    CUDA_FOR_ALL(indices, extents,                                                                \
                 (nx, ny, CUDA_REDUCE(sum, total), CUDA_REDUCE(min, low), CUDA_REDUCE(max, high), \
                  CUDA_REDUCE(sum, count)),                                                       \
                 {                                                                                \
                     const int number = (int)(place) + 1;                                         \
                     count++;                                                                     \
                     if (number % 5 == 1)                                                         \
                         continue;                                                                \
                     *total += number;                                                            \
                     low = number < low ? number : low;                                           \
                     if (number > *high)                                                          \
                         *high = number;                                                          \
                 })
    if (rank == 1)
        SURVEY((x), (nx), x);
    else if (rank == 2)
        SURVEY((x, y), (nx, ny), y * nx + x);
    else
        SURVEY((x, y, z), (nx, ny, nz), (z * ny + y) * nx + x);
    const long long n = (long long)nx * ny * nz, skipped = (n + 4) / 5;
    CHECK_EQUAL(count, 5 + n);
    CHECK_EQUAL(*total, 7 + n * (n + 1) / 2 - skipped * (5 * skipped - 3) / 2);
    CHECK_EQUAL(low, n < 2 ? INT_MAX : 2);
    CHECK_EQUAL(*high, n < 2 ? -3 : n - (n % 5 == 1));
}

TEST(several_at_once_in_one_to_three_dimensions) {
    const int shapes[][4] = {{1, 0, 1, 1},       {1, 1, 1, 1},       {1, 5001, 1, 1},     {2, 5, 0, 1},
                             {2, 3, 2, 1},       {2, 70, 41, 1},     {2, 1, 3000, 1},     {3, 1, 1, 1},
                             {3, 9, 5, 77},      {3, 1, 1, 700},     {1, 30000001, 1, 1}, {2, 4097, 4099, 1},
                             {2, 3, 3000001, 1}, {2, 3000001, 3, 1}, {3, 301, 203, 405},  {3, 2, 1, 3000001}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)
        if (fits(shapes[k][1] * shapes[k][2] * shapes[k][3]))
            survey(shapes[k][0], shapes[k][1], shapes[k][2], shapes[k][3]);
}

TEST(every_arithmetic_type) {
    bool any = false, all = true;
    char c = 100;
    signed char sc = 0;
    unsigned char uc = 1;
    short s = -32000;
    unsigned short us = 65535;
    int n = 0;
    unsigned u = 0;
    long l = 0;
    unsigned long ul = 0;
    long long ll = LLONG_MIN;
    unsigned long long ull = ULLONG_MAX;
    float f = 0.5f, endless = INFINITY;
    double d = -HUGE_VAL, earlier = 1e9;
    /* NOLINTNEXTLINE(bugprone-signed-char-misuse): these chars are numbers */
    CUDA_FOR_ALL((i), (5000),
                 (CUDA_REDUCE(sum, any), CUDA_REDUCE(min, all), CUDA_REDUCE(min, c), CUDA_REDUCE(min, sc),
                  CUDA_REDUCE(sum, uc), CUDA_REDUCE(max, s), CUDA_REDUCE(min, us), CUDA_REDUCE(sum, n),
                  CUDA_REDUCE(max, u), CUDA_REDUCE(sum, l), CUDA_REDUCE(sum, ul), CUDA_REDUCE(max, ll),
                  CUDA_REDUCE(min, ull), CUDA_REDUCE(sum, f), CUDA_REDUCE(min, endless), CUDA_REDUCE(max, d),
                  CUDA_REDUCE(max, earlier)),
                 {
                     any = i == 4321 || i == 17;
                     all = i != 1234;
                     c = (char)(90 + i % 30);
                     sc = (signed char)(-i % 100);
                     uc++;
                     s = (short)(-6000 - i);
                     us = (unsigned short)(60000 - i);
                     n -= (int)i;
                     u = 4000000000u + (unsigned)i;
                     l -= 5000000000;
                     ul += 1ul << 50;
                     ll = -7000000000 - i;
                     ull = ULLONG_MAX - (unsigned)i;
                     f += 0.25f;
                     endless = INFINITY;
                     d = (double)-i - 1;
                     earlier = fmax(earlier, (double)i);
                 });
    CHECK(any && !all && c == 90 && sc == -99 && uc == 5001 % 256 && s == -6000 && us == 55001);
    CHECK(n == -12497500 && u == 4000004999u && l == -25000000000000 && ul == 5000ul << 50);
    CHECK(ll == -7000000000 && ull == ULLONG_MAX - 4999);
    CHECK(f == 1250.5f && endless == INFINITY && d == -1 && earlier == 1e9);
}

struct solver {
    double residual, *on_device;
};

TEST(a_member_or_any_expression) {
    double *cells = (double *)memory();
    struct solver solvers[2] = {{0, cells}, {100, cells + 1}}, *s = solvers;
    int k = 0;
    CUDA_FOR_ALL(
        (i), (10),
        (CUDA_REDUCE(sum, (double, r, (++s)->residual)), CUDA_REDUCE(max, (double *, top, cells + ++k))), {
            r += (double)i;
            *top = (double)i;
        });
    CHECK(s == solvers + 1 && k == 1 && solvers[0].residual == 0 && s->residual == 145);
    CHECK(cells[0] == 0 && *s->on_device == 9);
}

/* Few values differ, so the extremes are many. Half of the bodies would keep the last of equal ones. */
TEST(an_extreme_with_its_lowest_place) {
    const int lengths[] = {0, 1, 2, 255, 257, 1000, 9001, 1000003};
    float *x = (float *)memory(), *low = x + 1000003;
    int *low_at = (int *)(void *)(low + 1);
    uint64_t seed = 4;
    for (size_t k = 0; k < sizeof lengths / sizeof *lengths && fits(lengths[k]); k++) {
        const int n = lengths[k];
        int expected_low = -1, expected_high = -1;
        for (int i = 0; i < n; i++) {
            x[i] = i % 50 == 7 ? NAN : (float)check_random(&seed, (uint32_t)n / 8 + 2);
            expected_low = expected_low < 0 || x[i] < x[expected_low] ? i : expected_low;
            expected_high = expected_high < 0 || x[i] > x[expected_high] ? i : expected_high;
        }
        float high = -INFINITY;
        long long high_at = -1;
        *low = INFINITY, *low_at = -1;
        CUDA_FOR_ALL((i), (n), (x, CUDA_REDUCE_AT(max, high, high_at), CUDA_REDUCE_AT(min, low, low_at)), {
            if (x[i] > high)
                high = x[i], high_at = i;
            if (x[i] <= *low)
                *low = x[i], *low_at = (int)i;
        });
        CHECK_EQUAL(high_at, expected_high);
        CHECK_EQUAL(*low_at, expected_low);
        CHECK(n ? high == x[high_at] && *low == x[*low_at] : high == -INFINITY && *low == INFINITY);
    }
}

/* With >=, the body chooses a place that ties with the earlier one. */
TEST(an_earlier_extreme_keeps_its_place_only_if_it_is_beyond_all) {
    struct {
        int value, place;
    } found[] = {{50, 7}, {9, 3}, {9, 700}};
    for (int k = 0; k < 3; k++)
        CUDA_FOR_ALL((x, y), (40, 30),
                     (CUDA_REDUCE_AT(max, (int, top, found[k].value), (int, at, found[k].place))), {
                         if (y % 10 >= top)
                             top = (int)(y % 10), at = (int)(y * 40 + x);
                     });
    CHECK(found[0].value == 50 && found[0].place == 7 && found[1].value == 9 && found[1].place == 360);
    CHECK(found[2].value == 9 && found[2].place == 360);
}

TEST(an_earlier_value_that_only_marks_none_yet_does_not_win) {
    int best = 0, best_at = -1, shortest = -1, *rows = (int *)memory();
    rows[0] = rows[1] = -1;
    CUDA_FOR_ALL(
        (i, row), (3000, 2),
        (CUDA_REDUCE_AT(max, best, best_at), CUDA_REDUCE(min, shortest), CUDA_REDUCE_EACH(min, rows, row)), {
            const int length = 5 + (int)row + abs((int)i - 1234);
            if (best_at < 0 || -length > best)
                best = -length, best_at = (int)i;
            if (shortest < 0 || length < shortest)
                shortest = length;
            if (i % 2 == 0 && (rows[row] < 0 || length < rows[row]))
                rows[row] = length;
        });
    CHECK(best == -5 && best_at == 1234 && shortest == 5 && rows[0] == 5 && rows[1] == 6);
}

/* Each result is what the same loop gives in C. */
TEST(combining_keeps_what_the_body_chose) {
    float kept = 0, replaced = NAN, skipped = NAN, masked = -INFINITY, first = 0;
    int masked_at = -1, first_at = 0;
    CUDA_FOR_ALL((i), (1000),
                 (CUDA_REDUCE(max, kept), CUDA_REDUCE(max, replaced), CUDA_REDUCE(min, skipped),
                  CUDA_REDUCE_AT(max, masked, masked_at), CUDA_REDUCE_AT(max, first, first_at)),
                 {
                     const float x = i == 500 ? NAN : (float)i;
                     if (x > kept || isnan(x))
                         kept = x;
                     replaced = fmaxf(replaced, x);
                     if (isnan(skipped) || x < skipped)
                         skipped = x;
                     if (masked_at < 0 || -INFINITY > masked)
                         masked = -INFINITY, masked_at = (int)i;
                     if (5 > first)
                         first = 5, first_at = (int)i;
                 });
    CHECK(isnan(kept) && replaced == 999 && skipped == 0);
    CHECK(masked == -INFINITY && masked_at == 0 && first == 5 && first_at == 0);
}

#ifdef CUDA_LAUNCH_ON_HOST
TEST(the_host_adds_floats_as_doubles) {
    float *sums = (float *)memory(), *bins = sums + 1, total = 0;
    CUDA_FOR_ALL((i, j), (1001, 1),
                 (CUDA_REDUCE(sum, total), CUDA_REDUCE_EACH(sum, sums, j), CUDA_REDUCE_ARRAY(sum, bins, 1)), {
                     const float term = i ? 1 : 16777216.f;
                     total += term, sums[j] += term, bins[0] += term;
                 });
    CHECK(total == 16777216.f + 1000 && *sums == total && *bins == total);
}
#endif
