/* Large loops, which are unrolled, and must be right wherever their pointers lead. */
#include "compiles.h"
#include "memory.h"

enum { N = (1 << 19) + 777, SPARE = 20000 };

static float *allocate(void) {
    float *array;
    CUDA_REQUIRE(cudaMalloc((void **)&array, (N + SPARE) * sizeof *array));
    CUDA_REQUIRE(cudaMemset(array, 0, (N + SPARE) * sizeof *array));
    return array;
}

/* The first `count` floats are `value`, and the rest are 0. */
static void check_filled(const float *array, int count, float value) {
    static float seen[N + SPARE];
    CUDA_REQUIRE(cudaMemcpy(seen, array, sizeof seen, cudaMemcpyDeviceToHost));
    for (int i = 0; i < N + SPARE; i++)
        if (seen[i] != (i < count ? value : 0))
            check_fail(__FILE__, __LINE__, "element %d is %g", i, (double)seen[i]);
}

/* Where x[i + shift] is y[i], the second statement must see the first's write. */
static void add_twice(const float *x, float *y, intptr_t shift) {
    CUDA_FOR_ALL((i), (N), (x, y, shift), {
        y[i] += x[i + shift] + 1;
        y[i] += x[i + shift];
    });
}

/* The last pointer is shifted as in a slab code, so far that it leads into another allocation. */
TEST(equal_shifted_and_separate_arrays) {
    float *x = allocate(), *y = allocate(), *z = allocate();
    add_twice(y, y, 0);
    check_filled(y, N, 2);
    add_twice(z + 1, z, -1);
    check_filled(z, N, 2);
    add_twice(y, x, 0);
    check_filled(x, N, 5);
    add_twice(x, y, ((intptr_t)y - (intptr_t)x) / (intptr_t)sizeof *x);
    check_filled(y, N, 10);
    CHECK_EQUAL(compiles(), 1);
}

/* C lets a pointer that is computed from a restrict one lead into the same array. */
static void add_through_both(float *restrict y) {
    const float *shifted = y + 1;
    CUDA_FOR_ALL((i), (N), (shifted, y), {
        y[i] += shifted[i - 1] + 1;
        y[i] += shifted[i - 1];
    });
}

static void brighten(const unsigned char *restrict from, unsigned char *restrict to, int n) {
    CUDA_FOR_ALL((i), (n), (from, to), { to[i] += from[i] + 1; });
}

TEST(restrict_counts_only_if_every_pointer_has_it) {
    float *y = allocate();
    add_through_both(y);
    check_filled(y, N, 2);
    CHECK_LACKS(last_source(), "__restrict__ culi_");
    unsigned char *bytes = memory();
    brighten(bytes, bytes + (1 << 20), N);
    CHECK_HAS(last_source(), "__restrict__ culi_");
}

/* A thread takes 16 adjacent bytes only if both pointers are aligned. */
TEST(bytes_at_any_alignment_and_of_any_count) {
    for (int trial = 0; trial < 4; trial++) {
        const int n = N + trial * 7;
        unsigned char *from = (unsigned char *)memory() + trial % 2,
                      *to = from - trial % 2 + (1 << 20) + trial / 2;
        for (int i = 0; i < n + 100; i++)
            from[i] = (unsigned char)(i % 251);
        brighten(from, to, n);
        finish();
        for (int i = 0; i < n + 100; i++)
            CHECK_EQUAL(to[i], i < n ? i % 251 + 1 : 0);
    }
    CHECK_EQUAL(compiles(), 2);
}

CUDA_DEVICE_CODE(views, struct view { float *at; };);

/* The body writes to `x` through the struct, between two reads of it. */
TEST(a_struct_may_hold_a_way_into_a_restrict_array) {
    float *restrict x = allocate(), *restrict y = allocate();
    const struct view view = {x};
    CUDA_FOR_ALL((i), (N), (x, y, views, (struct view, view)), {
        const float before = x[i];
        view.at[i] = before + 1;
        y[i] += x[i] - before;
    });
    check_filled(y, N, 1);
    CHECK_LACKS(last_source(), "__restrict__ culi_");
}

TEST(each_element_of_an_unrolled_image_once) {
    const int shapes[][3] = {{727, 723, 1}, {3, 174767, 1}, {17, 30851, 1}, {174767, 3, 1},
                             {N, 1, 1},     {83, 79, 81},   {2, 3, 87391},  {1027, 5, 103}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        const int64_t nx = shapes[k][0], ny = shapes[k][1], nz = shapes[k][2];
        float *seen = allocate();
        CHECK(nx * ny * nz >= 1 << 19 && nx * ny * nz < N + SPARE);
        if (nz == 1)
            CUDA_FOR_ALL((x, y), (nx, ny), (seen, nx), { seen[y * nx + x]++; });
        else
            CUDA_FOR_ALL((x, y, z), (nx, ny, nz), (seen, nx, ny), { seen[(z * ny + y) * nx + x]++; });
        check_filled(seen, (int)(nx * ny * nz), 1);
    }
}
