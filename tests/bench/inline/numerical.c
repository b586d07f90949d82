/* Inline kernels in numerical work, against cuBLAS, CUB and kernels that are tuned by hand. Arguments select
 * the rows whose names have them.
 *
 * Each side is replayed from a graph, which leaves out the host's time. First the two must give the same
 * result. */
#define _POSIX_C_SOURCE 200809L
#include "peers.h"
#include "timing.h"

#include <cublas_v2.h>
#include <cuda_launch_inline.h>

enum { MOST = 100000000, SCRATCH = 32 << 20 };

/* The inputs are `reals`, `bytes` and `ones`. Every result goes to `output`, or to `pooled`. */
static float *reals, *ones, *output, *pooled, *row_facts;
static unsigned char *bytes;
static void *scratch;
static cudaStream_t stream;
static cublasHandle_t blas;

/* ---- Rows and columns. Both sides add to the earlier results. ---- */

static void our_row_sums(int width, int height) {
    const float *x = reals;
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, width, CUDA_REDUCE_EACH(sum, output, row)),
                 { output[row] += x[row * width + col]; });
}

static void our_column_sums(int width, int height) {
    const float *x = reals;
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, width, CUDA_REDUCE_EACH(sum, output, col)),
                 { output[col] += x[row * width + col]; });
}

static void our_product(int width, int height) {
    const float *x = reals;
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, width, CUDA_REDUCE_EACH(sum, output, row)),
                 { output[row] += x[row * width + col] * x[col]; });
}

static void multiply(cublasOperation_t operation, int width, int height, const float *vector) {
    const float one = 1;
    if (cublasSgemv(blas, operation, width, height, &one, reals, width, vector, 1, &one, output, 1))
        abort();
}

static void peer_row_sums(int width, int height) { multiply(CUBLAS_OP_T, width, height, ones); }
static void peer_column_sums(int width, int height) { multiply(CUBLAS_OP_N, width, height, ones); }
static void peer_product(int width, int height) { multiply(CUBLAS_OP_T, width, height, reals); }

/* ---- Softmax ---- */

static void softmax_in_loops(int width, int height, const float *restrict x, float *restrict y,
                             float *restrict tops, float *restrict sums) {
    CUDA_FOR_ALL((row), (height, stream), (tops, sums), { tops[row] = -INFINITY, sums[row] = 0; });
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, width, CUDA_REDUCE_EACH(max, tops, row)),
                 { tops[row] = fmaxf(tops[row], x[row * width + col]); });
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, width, tops, CUDA_REDUCE_EACH(sum, sums, row)),
                 { sums[row] += expf(x[row * width + col] - tops[row]); });
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, y, width, tops, sums),
                 { y[row * width + col] = expf(x[row * width + col] - tops[row]) / sums[row]; });
}

static void our_softmax(int width, int height) {
    softmax_in_loops(width, height, reals, output, row_facts, row_facts + height);
}
static void peer_softmax(int width, int height) {
    CUDA_LAUNCH(softmax, (height, 512, 0, stream), width, reals, output);
}

/* ---- Histograms and sums. The peers overwrite their results, so ours pay for zeroing theirs. ---- */

static void our_histogram(int width, int height) {
    const unsigned char *pixels = bytes;
    int *bins = (int *)(void *)output;
    CUDA_REQUIRE(cudaMemsetAsync(bins, 0, 256 * sizeof *bins, stream));
    CUDA_FOR_ALL((i), (width * height, stream), (pixels, CUDA_REDUCE_ARRAY(sum, bins, 256)),
                 { bins[pixels[i]] += 1; });
}

static void peer_histogram(int width, int height) {
    CUDA_REQUIRE(cub_histogram(scratch, SCRATCH, bytes, (int *)(void *)output, width * height, stream));
}

static void our_total(int width, int height) {
    const float *x = reals;
    CUDA_REQUIRE(cudaMemsetAsync(output, 0, sizeof *output, stream));
    CUDA_FOR_ALL((col, row), (width, height, stream), (x, width, CUDA_REDUCE(sum, output)),
                 { *output += x[row * width + col]; });
}

static void peer_total(int width, int height) {
    CUDA_REQUIRE(cub_sum(scratch, SCRATCH, reals, output, width * height, stream));
}

static void our_argmax(int width, int height) {
    const float *x = reals;
    int64_t *where = (int64_t *)(void *)output + 1;
    CUDA_REQUIRE(cudaMemsetAsync(output, 0, sizeof *output, stream));
    CUDA_FOR_ALL((i), (width * height, stream), (x, CUDA_REDUCE_AT(max, output, where)), {
        if (x[i] > *output)
            *output = x[i], *where = i;
    });
}

static void peer_argmax(int width, int height) {
    CUDA_REQUIRE(
        cub_argmax(scratch, SCRATCH, reals, output, (int64_t *)(void *)output + 1, width * height, stream));
}

/* ---- Loops without reductions ---- */

static void our_brighten(int width, int height) {
    const unsigned char *restrict from = bytes;
    unsigned char *restrict to = (unsigned char *)output;
    CUDA_FOR_ALL((i), (width * height, stream), (from, to), { to[i] = min(from[i] + 10, 255); });
}

static void peer_brighten(int width, int height) {
    const int vectors = width * height / 16;
    CUDA_LAUNCH(brighten, (CUDA_GRID_FOR(vectors), 256, 0, stream), vectors, (const uint4 *)(void *)bytes,
                (uint4 *)(void *)output);
}

static void our_grey(int width, int height) {
    const uchar4 *restrict colours = (const uchar4 *)(void *)bytes;
    unsigned char *restrict grey = (unsigned char *)output;
    CUDA_FOR_ALL((i), (width * height, stream), ((const uchar4 *, colours), grey), {
        const uchar4 c = colours[i];
        grey[i] = (77 * c.x + 150 * c.y + 29 * c.z) >> 8;
    });
}

static void peer_grey(int width, int height) {
    const int vectors = width * height / 4;
    CUDA_LAUNCH(to_grey, (CUDA_GRID_FOR(vectors), 256, 0, stream), vectors, (const uint4 *)(void *)bytes,
                (uchar4 *)(void *)output);
}

static void our_fill(int width, int height) {
    CUDA_FOR_ALL((i), (width * height, stream), (pooled), { pooled[i] = 1.5f; });
}

static void peer_fill(int width, int height) {
    const int vectors = width * height / 4;
    CUDA_LAUNCH(fill, (CUDA_GRID_FOR(vectors), 256, 0, stream), vectors, (float4 *)(void *)pooled, 1.5f);
}

#define STENCIL_3D(qualifier)                                                                               \
    CUDA_FOR_ALL((a, b, c), (side, side, side, stream),                                                     \
                 (side, (const float *qualifier, x, reals), (float *qualifier, y, output)), {               \
                     const int row = side + 2, layer = row * row;                                           \
                     const int64_t i = (c + 1) * layer + (b + 1) * row + a + 1;                             \
                     y[i] = 0.125f * (x[i] + x[i - 1] + x[i + 1] + x[i - row] + x[i + row] + x[i - layer] + \
                                      x[i + layer]);                                                        \
                 })

static void our_stencil(int side, int area) {
    (void)area;
    STENCIL_3D();
}

static void our_stencil_with_restrict(int side, int area) {
    (void)area;
    STENCIL_3D(restrict);
}

static void peer_stencil(int side, int area) {
    const int columns_of_four = side / 4;
    CUDA_LAUNCH(stencil_3d, (CUDA_GRID_FOR(area, columns_of_four), 256, 0, stream), side, reals, output);
}

/* ---- Measuring ---- */

typedef void work(int width, int height);

struct row {
    const char *name;
    work *ours, *peer;
    int width, height;
};

static cudaGraphExec_t replays[2];
static int repeats;

static double time_replay(cudaGraphExec_t replay) {
    const double start = seconds();
    CUDA_REQUIRE(cudaGraphLaunch(replay, stream));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    return (seconds() - start) / repeats;
}

static double our_round(int round) { return (void)round, time_replay(replays[0]); }
static double peer_round(int round) { return (void)round, time_replay(replays[1]); }

static cudaGraphExec_t record(work *side, const struct row *row) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < repeats; i++)
        side(row->width, row->height);
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    return replay;
}

/* Words agree if they have the same bits. Those of the rows that compute in floats may also differ by
 * rounding. */
static void check_agreement(const struct row *row) {
    static float *peers;
    float *result = row->ours == our_fill ? pooled : output;
    const bool is_exact = row->ours == our_histogram || row->ours == our_brighten || row->ours == our_grey ||
                          row->ours == our_argmax;
    long wrong = 0, written = 0;
    if (!peers)
        CUDA_REQUIRE(cudaMalloc((void **)&peers, MOST * sizeof *peers));
    CUDA_REQUIRE(cudaMemsetAsync(result, 0, MOST * sizeof *result, stream));
    row->peer(row->width, row->height);
    CUDA_REQUIRE(cudaMemcpyAsync(peers, result, MOST * sizeof *result, cudaMemcpyDeviceToDevice, stream));
    CUDA_REQUIRE(cudaMemsetAsync(result, 0, MOST * sizeof *result, stream));
    row->ours(row->width, row->height);
    CUDA_FOR_ALL(
        (i), (MOST, stream),
        (result, (float *, theirs, peers), is_exact, CUDA_REDUCE(sum, wrong), CUDA_REDUCE(sum, written)), {
            const bool is_close = !is_exact && fabsf(result[i] - theirs[i]) <= 1e-4f * theirs[i];
            wrong += __float_as_int(result[i]) != __float_as_int(theirs[i]) && !is_close;
            written += __float_as_int(result[i]) != 0;
        });
    if (wrong || !written) {
        printf("%s: %ld of %ld words are wrong\n", row->name, wrong, written);
        exit(EXIT_FAILURE);
    }
}

static void measure(const struct row *row) {
    char what[128];
    snprintf(what, sizeof what, "%s, %d x %d", row->name, row->height, row->width);
    check_agreement(row);
    repeats = row->width * row->height > 10000000 ? 10 : 200;
    replays[0] = record(row->ours, row);
    replays[1] = record(row->peer, row);
    compare(what, our_round, peer_round, 15, 1e6, "us");
    CUDA_REQUIRE(cudaGraphExecDestroy(replays[0]));
    CUDA_REQUIRE(cudaGraphExecDestroy(replays[1]));
}

static double free_mebibytes(void) {
    size_t available = 0, all = 0;
    CUDA_REQUIRE(cudaMemGetInfo(&available, &all));
    return (double)available / (1 << 20);
}

/* The first loop brings the pool. */
static void measure_memory(void) {
    double total = 0;
#define SUM(number) CUDA_FOR_ALL((i), (MOST, stream), (CUDA_REDUCE(sum, total)), { total += number; })
    const double before = free_mebibytes();
    SUM(1);
    const double after_one = free_mebibytes();
    SUM(2);
    SUM(3);
    SUM(4);
    SUM(5);
    if (total != 15. * (double)MOST)
        abort();
    printf("device memory for reduced numbers: %.1f MiB for the first loop, %.1f MiB for four more\n",
           before - after_one, after_one - free_mebibytes());
}

static void set_up(void) {
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc((void **)&reals, MOST * sizeof *reals));
    CUDA_REQUIRE(cudaMalloc((void **)&ones, MOST * sizeof *ones));
    CUDA_REQUIRE(cudaMalloc((void **)&output, MOST * sizeof *output));
    CUDA_REQUIRE(cudaMalloc((void **)&bytes, MOST * sizeof(uchar4)));
    CUDA_REQUIRE(cudaMalloc((void **)&row_facts, SCRATCH));
    CUDA_REQUIRE(cudaMalloc(&scratch, SCRATCH));
    CUDA_REQUIRE(cudaMallocAsync((void **)&pooled, MOST * sizeof *pooled, stream));
    if (cublasCreate(&blas) || cublasSetStream(blas, stream) || cublasSetWorkspace(blas, scratch, SCRATCH))
        abort();
    CUDA_FOR_ALL((i), (MOST, stream), (reals, ones, (unsigned *, words, (unsigned *)(void *)bytes)), {
        uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15u;
        bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93u;
        words[i] = bits >> 32;
        reals[i] = (bits >> 40) * 0x1p-24f;
        ones[i] = 1;
    });
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
}

static const struct row rows[] = {
    {"row sums / cuBLAS", our_row_sums, peer_row_sums, 10000, 10000},
    {"row sums / cuBLAS", our_row_sums, peer_row_sums, 1000000, 100},
    {"row sums / cuBLAS", our_row_sums, peer_row_sums, 100, 1000000},
    {"row sums / cuBLAS", our_row_sums, peer_row_sums, 1537, 30011},
    {"row sums / cuBLAS", our_row_sums, peer_row_sums, 7, 3000017},
    {"row sums / cuBLAS", our_row_sums, peer_row_sums, 1000, 700},
    {"column sums / cuBLAS", our_column_sums, peer_column_sums, 10000, 10000},
    {"column sums / cuBLAS", our_column_sums, peer_column_sums, 1000000, 100},
    {"column sums / cuBLAS", our_column_sums, peer_column_sums, 100, 1000000},
    {"column sums / cuBLAS", our_column_sums, peer_column_sums, 1537, 30011},
    {"column sums / cuBLAS", our_column_sums, peer_column_sums, 7, 3000017},
    {"column sums / cuBLAS", our_column_sums, peer_column_sums, 1000, 700},
    {"matrix-vector / cuBLAS", our_product, peer_product, 10000, 10000},
    {"softmax / fused", our_softmax, peer_softmax, 10000, 10000},
    {"histogram / CUB", our_histogram, peer_histogram, MOST, 1},
    {"histogram / CUB", our_histogram, peer_histogram, 7000003, 1},
    {"histogram / CUB", our_histogram, peer_histogram, 1000000, 1},
    {"total / CUB", our_total, peer_total, 10000000, 3},
    {"total / CUB", our_total, peer_total, 3, 10000000},
    {"total / CUB", our_total, peer_total, 1023, 1023},
    {"argmax / CUB", our_argmax, peer_argmax, MOST, 1},
    {"brighten / vectorised", our_brighten, peer_brighten, MOST, 1},
    {"brighten / vectorised", our_brighten, peer_brighten, 1920 * 1080, 1},
    {"uchar4 to grey / vectorised", our_grey, peer_grey, MOST, 1},
    {"fill / vectorised", our_fill, peer_fill, 4000000, 1},
    {"fill / vectorised", our_fill, peer_fill, MOST, 1},
    {"3-D stencil / nvcc's", our_stencil, peer_stencil, 100, 100 * 100},
    {"3-D stencil, restrict / nvcc's", our_stencil_with_restrict, peer_stencil, 100, 100 * 100},
    {"3-D stencil, restrict / nvcc's", our_stencil_with_restrict, peer_stencil, 400, 400 * 400},
};

int main(int argc, char **argv) {
    set_up();
    if (argc == 1)
        measure_memory();
    for (int arg = argc > 1; arg < argc; arg++) {
        for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
            if (argc == 1 || strstr(rows[i].name, argv[arg]))
                measure(&rows[i]);
    }
    return 0;
}
