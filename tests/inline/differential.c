/* Runs random loops as plain C and as CUDA_FOR_ALL, and compares all that they leave. */
#include "differential.h"

static void *allocate(size_t size) {
    void *bytes = NULL;
#ifdef CUDA_LAUNCH_ON_HOST
    bytes = malloc(size);
#else
    CUDA_REQUIRE(cudaMallocHost(&bytes, size));
#endif
    CHECK(bytes);
    return bytes;
}

static struct outputs new_outputs(size_t count) {
    struct outputs out = {allocate(count * 8), allocate(count * 8), {{NULL, NULL, NULL, NULL}}};
    for (int r = 0; r < MOST_REDUCTIONS; r++)
        out.reduced[r] = (struct reduced){allocate(count * 8), allocate(count * 8), allocate(count * 4),
                                          allocate(count * 8)};
    return out;
}

static void clear(const struct outputs *out, size_t elements, size_t results) {
    memset(out->integers, 0, elements * 8);
    memset(out->reals, 0, elements * 8);
    for (const struct reduced *each = out->reduced; each < out->reduced + MOST_REDUCTIONS; each++) {
        memset(each->integers, 0, results * 8);
        memset(each->places, 0, results * 8);
        memset(each->floats, 0, results * 4);
        memset(each->doubles, 0, results * 8);
    }
}

static void fill(struct inputs *in, uint64_t *seed) {
    const float few[] = {-INFINITY, -INFINITY, -2, 1, 3, INFINITY};
    const uint32_t choices = 1 + check_random(seed, 6);
    for (int i = 0; i < INPUTS; i++) {
        in->whole[i] = (int)check_random(seed, 2001) - 1000;
        in->tame[i] = 0.25f + (float)check_random(seed, 7750000) / 1e6f;
        in->masked[i] = few[check_random(seed, choices)];
        in->wild[i] = check_random(seed, 40) ? few[check_random(seed, choices)] : NAN;
    }
}

static bool are_alike(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* A maths function may differ in its last bits. One that had worked in floats would differ far more.
 * Reductions must be exact. */
static const char *difference(const struct outputs *plain, const struct outputs *ours, size_t elements,
                              size_t results) {
    for (size_t i = 0; i < elements; i++)
        if (plain->integers[i] != ours->integers[i] ||
            !(fabs(plain->reals[i] - ours->reals[i]) <= 1e-13 * fabs(plain->reals[i])))
            return check_format("element %zu", i);
    for (int r = 0; r < MOST_REDUCTIONS; r++) {
        const struct reduced *a = &plain->reduced[r], *b = &ours->reduced[r];
        for (size_t i = 0; i < results; i++)
            if (a->integers[i] != b->integers[i] || a->places[i] != b->places[i] ||
                !are_alike(a->floats[i], b->floats[i]) || !are_alike(a->doubles[i], b->doubles[i]))
                return check_format("result %zu of reduction %d", i, r);
    }
    return NULL;
}

/* Gives the extents a product of up to `most`, in any proportions. */
static void choose_extents(int64_t *extents, int rank, uint32_t most, uint64_t *seed) {
    const int last = (int)check_random(seed, (uint32_t)rank);
    extents[0] = extents[1] = extents[2] = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (axis == last)
            continue;
        extents[axis] = 1 + check_random(seed, 1 + (most >> (1 + check_random(seed, 18))));
        most /= (uint32_t)extents[axis];
    }
    extents[last] = most - check_random(seed, most / 8 + 1);
}

/* Runs every fourth case. The stand-in compiles each loop twice, so it gets only the first few. Large loops
 * are left to a GPU. */
static void compare_cases_from(int first) {
#ifdef CUDA_LAUNCH_ON_HOST
    const int cases = differential_count;
#else
    const int cases = check_on_gpu ? differential_count : 4;
#endif
    const uint32_t sizes[] = {5, 300, 5000, 40000, MOST_ELEMENTS};
    const int trials = check_on_gpu ? 5 : 3;
    static struct outputs plain, ours;
    struct inputs *in = memory();
    uint64_t seed = 7 + (uint64_t)first;
    plain = new_outputs(sizes[trials - 1] + BINS);
    ours = new_outputs(sizes[trials - 1] + BINS);
    for (int number = first; number < cases; number += 4) {
        for (int trial = 0; trial < trials; trial++) {
            const struct differential_case *each = &differential_cases[number];
            int64_t n[3];
            choose_extents(n, each->rank, sizes[trial], &seed);
            const size_t elements = (size_t)(n[0] * n[1] * n[2]),
                         results = (size_t)(n[0] + n[1] + n[2]) - 2 + BINS;
            fill(in, &seed);
            clear(&plain, elements, results);
            clear(&ours, elements, results);
            each->run(true, n, in, &plain);
            each->run(false, n, in, &ours);
            finish();
            const char *where = difference(&plain, &ours, elements, results);
            if (where)
                check_fail(__FILE__, __LINE__, "case %d over %ld x %ld x %ld differs in %s", number, n[0],
                           n[1], n[2], where);
        }
    }
}

/* Compiling takes most of the time, so the four parts can be run side by side, by their names. */
TEST(random_loops_give_what_plain_c_gives_1) { compare_cases_from(0); }
TEST(random_loops_give_what_plain_c_gives_2) { compare_cases_from(1); }
TEST(random_loops_give_what_plain_c_gives_3) { compare_cases_from(2); }
TEST(random_loops_give_what_plain_c_gives_4) { compare_cases_from(3); }
