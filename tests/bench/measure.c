#define _POSIX_C_SOURCE 200809L
#include "measure.h"

#include <cuda_launch.h>
#include <time.h>

enum { WARM_UP = 3, MOST_WAYS = 16, MOST_ROUNDS = 4096 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2];
}

void measure(struct way *ways, int count, int rounds) {
    static double host[MOST_WAYS][MOST_ROUNDS], finish[MOST_WAYS][MOST_ROUNDS];
    int order[MOST_WAYS] = {0};
    uint32_t seed = 1;
    if (count > MOST_WAYS || rounds < 1 || rounds > MOST_ROUNDS)
        abort();
    for (int round = -WARM_UP; round < rounds; round++) {
        for (int i = 0; i < count; i++) {
            seed = seed * 1664525 + 1013904223;
            const int other = (int)(seed >> 16) % (i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (int i = 0; i < count; i++) {
            const int way = order[i], slot = round < 0 ? 0 : round;
            const double start = now();
            ways[way].run();
            host[way][slot] = now() - start;
            CUDA_REQUIRE(cudaDeviceSynchronize());
            finish[way][slot] = now() - start;
            CUDA_REQUIRE(cudaGetLastError());
        }
    }
    for (int way = 0; way < count; way++) {
        ways[way].host = median(host[way], rounds);
        ways[way].finish = median(finish[way], rounds);
    }
}

void print_hardware(void) {
    struct cudaDeviceProp device;
    int driver = 0;
    CUDA_REQUIRE(cudaGetDeviceProperties(&device, 0));
    CUDA_REQUIRE(cudaDriverGetVersion(&driver));
    printf("%s, cudart %d, driver %d\n", device.name, CUDART_VERSION, driver);
}
