/* A kernel that needs a device link. */
extern __device__ int elsewhere(int value);
extern "C" __global__ void store(int *out, int value) { *out = elsewhere(value); }
