#include <cuda_fp16.h>

#include "kernels.h"
#include "standin.h"

static __host__ __device__ int count_right(char c, const mixed &m, bool b, float4 v, colour e, const wide &w,
                                           float f, long long n) {
    return (c == 'c') + (m.tag == 'm') + (m.quad.w == 4) + (m.triple.z == -7) + (m.pair.y == 0.25) +
           (__half2float(m.half) == 1) + (m.point.y == 11) + b + (v.x == 5 && v.w == 8) + (e == GREEN) +
           (w.tag == 'w') + (w.inner.value == 12) + (f == 3) + (n == -(1LL << 40));
}

__global__ void inspect(seen *out, char c, mixed m, bool b, float4 v, colour e, wide w, float f,
                        long long n) {
    if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.y == 0)
        *out = {count_right(c, m, b, v, e, w, f, n), gridDim, blockDim};
}
CUDA_KERNEL_EXPORT(inspect);

size_t layout_by_nvcc(size_t index) {
    static const size_t layout[] = LAYOUT;
    return layout[index];
}

template <class T> static const T &at(const standin_launch *launch, int index) {
    return *static_cast<const T *>(launch->arguments[index]);
}

static void inspect_on_host(const standin_launch *l) {
    *at<seen *>(l, 0) = {count_right(at<char>(l, 1), at<mixed>(l, 2), at<bool>(l, 3), at<float4>(l, 4),
                                     at<colour>(l, 5), at<wide>(l, 6), at<float>(l, 7), at<long long>(l, 8)),
                         l->grid, l->block};
}

void prepare_standin() {
    const size_t sizes[] = {8, 1, sizeof(mixed), 1, sizeof(float4), sizeof(colour), sizeof(wide), 4, 8};
    if (standin_describe) /* weak, and null unless the stand-in is loaded */
        standin_describe(CUDA_KERNEL_HANDLE(inspect), 9, sizes)->body = inspect_on_host;
}
