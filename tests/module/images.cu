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
