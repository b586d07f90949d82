/* The kernels in the tests' PTX, cubins and fatbin. Each stores its last argument, or something made of it.
 */
struct triple {
    int a, b, c;
};

extern "C" __global__ void store(int *out, int value) { *out = value; }
extern "C" __global__ void store_twice(int *out, int value) { *out = 2 * value; }
extern "C" __global__ void nothing() {}
__global__ void mixed(int *out, const int *in, int *again, triple t, float scale, long long add) {
    *out = *again = (int)((float)(*in + t.a + t.b * t.c) * scale) + (int)add;
}
__global__ void overloaded(int *out, int value) { *out = value; }
__global__ void overloaded(int *out, float value) { *out = (int)value; }

namespace ops {
__global__ void negate(int *out, int value) { *out = -value; }
__global__ void truncate(int *out, float value) { *out = (int)value; }
} // namespace ops

template <class T, int N> __global__ void scale(T *out, T value) { *out = N * value; }
template __global__ void scale<int, 2>(int *, int);
template __global__ void scale<int, 3>(int *, int);
template __global__ void scale<float, 3>(float *, float);

extern "C" __global__ void store_late(int *out, int value) {
    for (const long long start = clock64(); clock64() - start < 100000000;)
        continue;
    *out = value;
}

extern "C" __global__ void store_through_shared(int *out, int value) {
    extern __shared__ volatile int shared[];
    shared[15000] = value;
    *out = shared[15000];
}

/* Each variable has another size, and its first element is its length. */
__device__ int counter[1] = {1};
__constant__ int table[2] = {2};
static __device__ int local[3] = {3};
__managed__ int managed[4] = {4};

namespace ops {
__device__ int counter[5] = {5};
static __device__ int local[6] = {6};
namespace inner {
__constant__ int table[7] = {7};
}
namespace {
__device__ int unnamed[8] = {8};
__global__ void hidden(int *out, float value) { *out = (int)value + local[0]++ + unnamed[0]++; }
} // namespace
} // namespace ops

namespace {
__device__ int unnamed[9] = {9};
__global__ void hidden(int *out, int value) {
    *out = value + table[0] + ::counter[0] + local[0]++ + unnamed[0]++;
}
__global__ void mixed() {}
} // namespace
