/* A flame circles under a plate, and the heat spreads. Writes heat.ppm, and checks the plate against the CPU.
 *
 * Usage: heat [--batched] [--unchecked] [SIZE [ROUNDS]]
 */
#include "kernels.h"

#include <cuda_launch_batch.h>
#include <math.h>

enum { SWEEPS = 20 }; /* of diffusion in a round; even, so that a round ends on the plate where it began */

struct flame {
    int x, y, side;
};

static struct flame flame_in(int round, int size) {
    const double angle = round * 0.02;
    const int side = size / 16;
    return (struct flame){(int)(size * (0.47 + 0.3 * cos(angle))), (int)(size * (0.47 + 0.3 * sin(angle))),
                          side};
}

static void heat(int size, int round, float *const plates[2], cudaStream_t stream) {
    const struct flame flame = flame_in(round, size);
    const dim3 block = CUDA_DIM3(32, 8);
    CUDA_LAUNCH(burn, (CUDA_GRID_FOR(flame.side, flame.side), block, 0, stream), size, plates[0], flame.x,
                flame.y, flame.side);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        CUDA_LAUNCH(diffuse, (CUDA_GRID_FOR(size, size), block, 0, stream), size, plates[sweep % 2],
                    plates[1 - sweep % 2]);
}

static void solve(int size, int rounds, float *const plates[2], cudaStream_t stream) {
    for (int round = 0; round < rounds; round++)
        heat(size, round, plates, stream);
}

/* The same loop, between the two lines of a batch. */
static void solve_batched(int size, int rounds, float *const plates[2], cudaStream_t stream) {
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
    solve(size, rounds, plates, stream);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

static void solve_on_cpu(int size, int rounds, float *const plates[2]) {
    for (int round = 0; round < rounds; round++) {
        const struct flame flame = flame_in(round, size);
        for (int y = flame.y; y < flame.y + flame.side; y++)
            for (int x = flame.x; x < flame.x + flame.side; x++)
                plates[0][y * size + x] += 1;
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            const float *now = plates[sweep % 2];
            for (int y = 1; y < size - 1; y++)
                for (int at = y * size + 1; at < (y + 1) * size - 1; at++)
                    plates[1 - sweep % 2][at] =
                        0.2f * (now[at] + now[at - 1] + now[at + 1] + now[at - size] + now[at + size]);
        }
    }
}

/* From black through red and yellow to white. */
static int write_picture(const char *path, int size, const float *plate, float hottest) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return 0;
    fprintf(file, "P6 %d %d 255\n", size, size);
    for (int at = 0; at < size * size; at++)
        for (int channel = 0; channel < 3; channel++)
            fputc((int)(255 * fminf(1, fmaxf(0, 3 * plate[at] / hottest - (float)channel))), file);
    const int failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

static int take_flag(char ***word, const char *flag) {
    const int found = **word && strcmp(**word, flag) == 0;
    *word += found;
    return found;
}

/* The next word as a number from `least` to `most`, or else -1. */
static int take_number(char ***word, int fallback, long least, long most) {
    char *end;
    if (!**word)
        return fallback;
    const long number = strtol(*(*word)++, &end, 10);
    return *end || number < least || number > most ? -1 : (int)number;
}

int main(int argc, char **argv) {
    char **word = argv + (argc > 0);
    const int batched = take_flag(&word, "--batched"), checked = !take_flag(&word, "--unchecked");
    const int size = take_number(&word, 256, 16, 16384), rounds = take_number(&word, 300, 1, INT_MAX);
    if (*word || size < 0 || rounds < 0) {
        fputs("usage: heat [--batched] [--unchecked] [SIZE from 16 to 16384 [ROUNDS]]\n", stderr);
        return EXIT_FAILURE;
    }

    const size_t cells = (size_t)size * (size_t)size;
    float *plates, *result = calloc(3 * cells, sizeof(float)), *expected = result + cells;
    if (!result)
        return EXIT_FAILURE;
    CUDA_REQUIRE(cudaMalloc((void **)&plates, 2 * cells * sizeof(float)));
    CUDA_REQUIRE(cudaMemset(plates, 0, 2 * cells * sizeof(float)));
    cudaStream_t stream;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    (batched ? solve_batched : solve)(size, rounds, (float *[]){plates, plates + cells}, stream);
    CUDA_REQUIRE(cudaMemcpy(result, plates, cells * sizeof(float), cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaStreamDestroy(stream));
    CUDA_REQUIRE(cudaFree(plates));

    float hottest = 0;
    size_t wrong = 0;
    uint32_t checksum = 0;
    if (checked)
        solve_on_cpu(size, rounds, (float *[]){expected, expected + cells});
    for (size_t at = 0; at < cells; at++) {
        uint32_t bits;
        memcpy(&bits, &result[at], sizeof bits);
        checksum = checksum * 31 + bits;
        hottest = fmaxf(hottest, result[at]);
        wrong += checked && !(fabsf(result[at] - expected[at]) <= 1e-4f * (1 + expected[at]));
    }
    const int written = write_picture("heat.ppm", size, result, hottest);
    if (!written)
        perror("heat.ppm");
    printf("hottest cell %g, checksum %08x\n", (double)hottest, (unsigned)checksum);
    if (checked)
        printf("%zu of %zu cells agree with the CPU\n", cells - wrong, cells);
    free(result);
    return written && !wrong ? EXIT_SUCCESS : EXIT_FAILURE;
}
