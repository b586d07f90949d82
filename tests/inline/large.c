/* Large loops, which are unrolled where their arrays are apart, and must be right where they are not. */
#include "compiles.h"
#include "memory.h"

enum { N = (1 << 22) + 777, SPARE = 20000 };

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
static void add_twice(const float *x, float *y, int shift) {
    CUDA_FOR_ALL((i), (N), (x, y, shift), {
        y[i] += x[i + shift] + 1;
        y[i] += x[i + shift];
    });
}

TEST(equal_shifted_and_separate_arrays) {
    float *x = allocate(), *y = allocate(), *z = allocate();
    add_twice(y, y, 0);
    check_filled(y, N, 2);
    add_twice(z + 1, z, -1);
    check_filled(z, N, 2);
    CHECK_EQUAL(compiles(), 1);
    add_twice(y, x, 0);
    check_filled(x, N, 5);
    CHECK_EQUAL(compiles(), 2);
    add_twice(y, y, 0);
    check_filled(y, N, 10);
    CHECK_EQUAL(compiles(), 2);
}

/* A GPU puts such arrays back to back, so that the end of one is the start of another. */
TEST(a_pointer_past_the_end_still_leads_into_its_array) {
    enum { FLOATS = 1 << 23, ARRAYS = 4 };
    float *arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        CUDA_REQUIRE(cudaMalloc((void **)&arrays[i], FLOATS * sizeof(float)));
        CUDA_REQUIRE(cudaMemset(arrays[i], 0, FLOATS * sizeof(float)));
    }
    for (int i = 0; i < ARRAYS; i++) {
        add_twice(arrays[i] + FLOATS, arrays[i], -FLOATS);
        check_filled(arrays[i], N, 2);
    }
    CHECK_EQUAL(compiles(), 1);
}

TEST(pooled_arrays_keep_the_plain_kernel) {
    float *y = allocate(), *pooled;
    cudaStream_t stream;
    if (!check_on_gpu)
        check_leave_to_gpu();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMallocAsync((void **)&pooled, (N + SPARE) * sizeof *pooled, stream));
    CUDA_REQUIRE(cudaMemsetAsync(pooled, 0, (N + SPARE) * sizeof *pooled, stream));
    add_twice(y, y, 0);
    add_twice(y, pooled, 0);
    check_filled(pooled, N, 5);
    CHECK_EQUAL(compiles(), 1);
}

CUDA_DEVICE_CODE(views, struct view { float *at; };);

/* Each body writes to `x` by another way, between two reads of it. */
TEST(arrays_that_are_reached_indirectly) {
    float *x = allocate(), *y = allocate();
    const struct view view = {x};
    const uintptr_t address = (uintptr_t)x;
    uintptr_t *table = memory();
    const char *bytes = (const char *)table;
    *table = address;
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
#define THROUGH(other, ...)                       \
    CUDA_FOR_ALL((i), (N), (x, y, __VA_ARGS__), { \
        const float before = x[i];                \
        (other)[i] = before + 1;                  \
        y[i] += x[i] - before;                    \
    })
    THROUGH(view.at, views, (struct view, view));
    THROUGH((float *)address, address);
    THROUGH((float *)*table, table);
    THROUGH(*(float *const *)bytes, bytes);
    /* NOLINTEND(performance-no-int-to-ptr) */
    check_filled(y, N, 4);
}

TEST(each_element_of_an_unrolled_image_once) {
    const int shapes[][3] = {{2051, 2047, 1}, {3, 1398103, 1}, {17, 246727, 1},
                             {1398103, 3, 1}, {N, 1, 1},       {127, 181, 183}};
    const size_t count = sizeof shapes / sizeof *shapes;
    for (size_t k = check_on_gpu ? 0 : count - 2; k < count; k++) {
        const int64_t nx = shapes[k][0], ny = shapes[k][1], nz = shapes[k][2];
        float *seen = allocate();
        CHECK(nx * ny * nz >= 1 << 22 && nx * ny * nz < N + SPARE);
        if (nz == 1)
            CUDA_FOR_ALL((x, y), (nx, ny), (seen, nx), { seen[y * nx + x]++; });
        else
            CUDA_FOR_ALL((x, y, z), (nx, ny, nz), (seen, nx, ny), { seen[(z * ny + y) * nx + x]++; });
        check_filled(seen, (int)(nx * ny * nz), 1);
    }
}
