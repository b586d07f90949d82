#include "kernels.h"

__global__ void diffuse(int size, const float *now, float *next) {
    const int x = (int)(blockIdx.x * blockDim.x + threadIdx.x),
              y = (int)(blockIdx.y * blockDim.y + threadIdx.y);
    if (x < 1 || y < 1 || x >= size - 1 || y >= size - 1)
        return;
    const int at = y * size + x;
    next[at] = 0.2f * (now[at] + now[at - 1] + now[at + 1] + now[at - size] + now[at + size]);
}
CUDA_KERNEL_EXPORT(diffuse);

__global__ void burn(int size, float *plate, int x, int y, int side) {
    const int dx = (int)(blockIdx.x * blockDim.x + threadIdx.x),
              dy = (int)(blockIdx.y * blockDim.y + threadIdx.y);
    if (dx < side && dy < side)
        plate[(y + dy) * size + x + dx] += 1;
}
CUDA_KERNEL_EXPORT(burn);
