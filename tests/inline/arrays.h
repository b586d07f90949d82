/* What CUDA_REDUCE_EACH and CUDA_REDUCE_ARRAY compute: a part of results.c. */
#include "memory.h"

#define VALUE(x, y, z) (int)(((x) * 7L + (y) * 13L + (z) * 29L) % 101)
enum { MOST_RESULTS = 300000, BINS = 101, EARLIER = 90 };

struct results {
    long sums[MOST_RESULTS + 1];
    int tops[MOST_RESULTS + 1];
    int bins[BINS];
    long count;
};

/* A loop with three indices has the other kinds of reduction too. */
static void reduce_each(struct results *out, int rank, int kept, const int *n) {
    long *sums = out->sums, *count = &out->count;
    int *tops = out->tops, *bins = out->bins;
#define EACH(indices, extents, k, value, more_captures, more_work)                    \
    CUDA_FOR_ALL(indices, extents,                                                    \
                 (CUDA_CAPTURE_MACRO(VALUE(x, y, z)), CUDA_REDUCE_EACH(sum, sums, k), \
                  CUDA_REDUCE_EACH(max, tops, k), more_captures),                     \
                 {                                                                    \
                     const int v = value;                                             \
                     sums[k] += v;                                                    \
                     if (v > tops[k])                                                 \
                         tops[k] = v;                                                 \
                     more_work;                                                       \
                 })
#define OTHERS CUDA_REDUCE(sum, count), CUDA_REDUCE_ARRAY(sum, bins, BINS)
#define EACH_OF_THREE(k) EACH((x, y, z), (n[0], n[1], n[2]), k, VALUE(x, y, z), OTHERS, (++*count, bins[v]++))
    if (rank == 1)
        EACH((x), (n[0]), x, VALUE(x, 0, 0), , );
    else if (rank == 2 && kept == 0)
        EACH((x, y), (n[0], n[1]), x, VALUE(x, y, 0), , );
    else if (rank == 2)
        EACH((x, y), (n[0], n[1]), y, VALUE(x, y, 0), , );
    else if (kept == 0)
        EACH_OF_THREE(x);
    else if (kept == 1)
        EACH_OF_THREE(y);
    else
        EACH_OF_THREE(z);
}

static void check_each(int rank, int kept, const int *n) {
    static struct results expected;
    struct results *found = (struct results *)memory();
    for (int k = 0; k <= n[kept]; k++) {
        found->sums[k] = k;
        found->tops[k] = k % 2 ? EARLIER : -1;
    }
    expected = *found;
    int at[3];
    for (at[2] = 0; at[2] < n[2]; at[2]++)
        for (at[1] = 0; at[1] < n[1]; at[1]++)
            for (at[0] = 0; at[0] < n[0]; at[0]++) {
                const int v = VALUE((long)at[0], (long)at[1], (long)at[2]), k = at[kept];
                expected.sums[k] += v;
                expected.tops[k] = v > expected.tops[k] ? v : expected.tops[k];
                expected.bins[v] += rank == 3;
                expected.count += rank == 3;
            }
    reduce_each(found, rank, kept, n);
    finish();
    if (memcmp(found->sums, expected.sums, sizeof found->sums) != 0 ||
        memcmp(found->tops, expected.tops, sizeof found->tops) != 0 ||
        memcmp(found->bins, expected.bins, sizeof found->bins) != 0 || found->count != expected.count)
        check_fail(__FILE__, __LINE__, "axis %d of %d x %d x %d is wrong", kept, n[0], n[1], n[2]);
}

/* Each shape is a rank and three extents. Some have so few results that blocks share them, and some so many
 * that a block takes several tiles. */
TEST(a_result_for_each_value_of_any_index) {
    const int shapes[][4] = {{1, 300, 1, 1},     {2, 0, 5, 1},        {2, 1, 1, 1},        {2, 70, 41, 1},
                             {2, 4500, 2, 1},    {2, 3, 3000, 1},     {3, 9, 2, 300},      {1, 300000, 1, 1},
                             {2, 1000, 1001, 1}, {2, 100, 100003, 1}, {2, 100003, 100, 1}, {2, 3, 300000, 1},
                             {2, 5000001, 3, 1}, {2, 33, 2000001, 1}, {3, 1, 1, 1},        {3, 301, 203, 105},
                             {3, 2, 1, 300000},  {3, 5, 300000, 3},   {3, 300000, 7, 9},   {3, 17, 19, 23}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int *n = &shapes[s][1];
        for (int kept = 0; kept < shapes[s][0]; kept++)
            if (n[kept] <= MOST_RESULTS && fits(n[0] * n[1] * n[2]))
                check_each(shapes[s][0], kept, n);
    }
}

/* The larger counts do not fit into shared memory, where the other bins still do. */
TEST(sums_into_any_of_many_bins) {
    const int counts[] = {1, 256, 5000, 20000}, lengths[] = {0, 1, 3000, 1500003};
    for (int trial = 0; trial < 16; trial++) {
        const int count = counts[trial / 4], n = lengths[trial % 4];
        if (!fits(n))
            continue;
        long long *wide = (long long *)memory(), *expected = wide + count + 1;
        float *halves = (float *)(void *)(expected + count + 1);
        wide[0] = expected[0] = 7;
        for (int i = 0; i < n; i++)
            expected[i * 31L % count] += 5000000000 - i;
        CUDA_FOR_ALL(
            (i), (n),
            (count, CUDA_REDUCE_ARRAY(sum, wide, count), CUDA_REDUCE_ARRAY(sum, (float *, small, halves), 2)),
            {
                wide[i * 31 % count] += 5000000000;
                wide[i * 31 % count] -= i;
                small[0] += 0.5f;
                --small[1];
            });
        finish();
        CHECK(memcmp(wide, expected, (size_t)(count + 1) * sizeof *wide) == 0);
        CHECK(halves[0] == (float)n / 2 && halves[1] == (float)-n && halves[2] == 0);
    }
}

/* In a large loop over aligned bytes, a thread takes 16 adjacent ones. */
TEST(a_histogram_of_bytes_at_any_alignment) {
    needs_a_gpu();
    enum { n = 1900007 };
    unsigned *bins = (unsigned *)memory(), expected[256] = {0};
    unsigned char *bytes = (unsigned char *)(bins + 256);
    uint64_t seed = 6;
    for (int i = 0; i <= n; i++)
        bytes[i] = (unsigned char)check_random(&seed, 256);
    for (const unsigned char *pixels = bytes; pixels <= bytes + 1; pixels++) {
        for (int i = 0; i < n; i++)
            expected[pixels[i]] += pixels[i] % 3 != 0;
        CUDA_FOR_ALL((i), (n), (pixels, CUDA_REDUCE_ARRAY(sum, bins, 256)), {
            if (pixels[i] % 3)
                bins[pixels[i]]++;
        });
    }
    finish();
    CHECK(memcmp(bins, expected, sizeof expected) == 0);
}

enum { line_of_wrong_row = __LINE__ + 3 };
static void take_a_wrong_row(void) {
    int *totals = (int *)memory();
    CUDA_FOR_ALL((col, row), (4, 4), (CUDA_REDUCE_EACH(sum, totals, row)), { totals[col] += 1; });
    finish();
}

enum { line_of_wrong_bin = __LINE__ + 3 };
static void take_a_wrong_bin(int first, int count) {
    int *bins = (int *)memory();
    CUDA_FOR_ALL((i), (count), (first, CUDA_REDUCE_ARRAY(sum, bins, count)), { bins[first + i] += 1; });
    finish();
}

enum { line_of_changed_row = __LINE__ + 3 };
static void change_the_row(void) {
    int *totals = (int *)memory();
    CUDA_FOR_ALL((col, row), (4, 4), (CUDA_REDUCE_EACH(sum, totals, row)), { row /= 2, totals[row] += 1; });
    finish();
}

/* clang-format off */
enum { line_of_hidden_row = __LINE__ + 3 };
static void hide_the_row(void) {
    int *sums = (int *)memory();
    CUDA_FOR_ALL((c, r), (4, 4), (CUDA_REDUCE_EACH(sum, sums, r)), { for (int r = 3; r < 4; r++) sums[r]++; });
    finish();
}
/* clang-format on */

static void take_a_bin_too_low(void) { take_a_wrong_bin(-1, 4); }
static void take_a_bin_too_high(void) { take_a_wrong_bin(1, 11000); }

static void check_stopped(void (*mistake)(void), int line, const char *name) {
    const struct check_child *child = check_run_child(mistake);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, CHECK_PLACE(line));
    CHECK_HAS(child->errors, name);
    CHECK_HAS(child->errors, "subscript");
}

TEST(a_wrong_subscript_is_an_error_that_names_the_loop) {
    check_stopped(take_a_wrong_row, line_of_wrong_row, "totals");
    check_stopped(change_the_row, line_of_changed_row, "totals");
    check_stopped(hide_the_row, line_of_hidden_row, "sums");
    check_stopped(take_a_bin_too_low, line_of_wrong_bin, "bins");
    check_stopped(take_a_bin_too_high, line_of_wrong_bin, "bins");
}

static void reduce_twice_into_one(void) {
    int *rows = (int *)memory(), *last = rows + 3;
    CUDA_FOR_ALL((i), (4), (CUDA_REDUCE_EACH(max, rows, i), CUDA_REDUCE(sum, last)),
                 { rows[i] = 1, ++*last; });
}

TEST(only_bins_may_overlap_in_one_loop) {
    const struct check_child *child = check_run_child(reduce_twice_into_one);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "last overlap");
    CHECK_HAS(child->errors, "give each its own memory");

    int *rows = (int *)memory(), *next = rows + 4, *bins = rows + 5, *same = bins;
    CUDA_FOR_ALL((i), (4),
                 (CUDA_REDUCE_EACH(max, rows, i), CUDA_REDUCE(sum, next), CUDA_REDUCE_ARRAY(sum, bins, 1),
                  CUDA_REDUCE_ARRAY(sum, same, 1)),
                 { rows[i] = 1, ++*next, bins[0]++, same[0] += 10; });
    finish();
    CHECK(rows[3] == 1 && *next == 4 && *bins == 44);
}
