#include <cuda_launch.h>

/* One explicit step of the heat equation on a size x size plate whose rim is held at 0. */
CUDA_KERNEL(diffuse, int size, const float *now, float *next);

/* Adds heat to the square of side `side` whose corner is (x, y). */
CUDA_KERNEL(burn, int size, float *plate, int x, int y, int side);
