/* Groups points into clusters by k-means, with inline kernels only: once with a loop on the host, and once
 * with one on the device. Each answer is checked in plain C. */
#include <cuda_launch_batch.h>
#include <cuda_launch_inline.h>

enum { POINTS = 20000, AXES = 8, CLUSTERS = 32, MOST_TURNS = 1000 };

/* All of this is in device memory. */
struct model {
    float *points;  /* [POINTS][AXES] */
    float *centres; /* [CLUSTERS][AXES] */
    float *sums;    /* [CLUSTERS][AXES]: of each cluster's points */
    int *sizes;     /* [CLUSTERS] */
    int *labels;    /* [POINTS]: the cluster of each */
    int *moved;     /* how many points have changed their cluster in this turn */
};

/* clang-format off */
CUDA_DEVICE_CODE(geometry,
    static float squared_distance(const float *a, const float *b) {
        float sum = 0;
        for (int axis = 0; axis < AXES; axis++)
            sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
        return sum;
    }
    static int nearest(const float *point, const float *centres) {
        int best = 0;
        float least = INFINITY;
        for (ptrdiff_t k = 0; k < CLUSTERS; k++) {
            const float distance = squared_distance(point, &centres[k * AXES]);
            if (distance < least) {
                least = distance;
                best = (int)k;
            }
        }
        return best;
    }
);
/* clang-format on */

#define SIZES CUDA_CAPTURE_CONSTANT(AXES), CUDA_CAPTURE_CONSTANT(CLUSTERS)

/* Gives each point to its nearest centre, and moves each centre to the mean of its points. */
static void turn(const struct model *model, cudaStream_t stream) {
    const float *points = model->points;
    float *centres = model->centres, *sums = model->sums;
    int *sizes = model->sizes, *labels = model->labels, *moved = model->moved;
    CUDA_REQUIRE(cudaMemsetAsync(sums, 0, sizeof(float[CLUSTERS][AXES]), stream));
    CUDA_REQUIRE(cudaMemsetAsync(sizes, 0, sizeof(int[CLUSTERS]), stream));
    CUDA_REQUIRE(cudaMemsetAsync(moved, 0, sizeof *moved, stream));
    CUDA_FOR_ALL((i), (POINTS, stream),
                 (SIZES, geometry, points, centres, labels, CUDA_REDUCE(sum, moved),
                  CUDA_REDUCE_ARRAY(sum, sizes, CLUSTERS), CUDA_REDUCE_ARRAY(sum, sums, CLUSTERS * AXES)),
                 {
                     const int k = nearest(&points[i * AXES], centres);
                     *moved += labels[i] != k;
                     labels[i] = k;
                     sizes[k]++;
                     for (int axis = 0; axis < AXES; axis++)
                         sums[k * AXES + axis] += points[i * AXES + axis];
                 });
    CUDA_FOR_ALL((axis, k), (AXES, CLUSTERS, stream), (SIZES, centres, sums, sizes), {
        if (sizes[k])
            centres[k * AXES + axis] = sums[k * AXES + axis] / sizes[k];
    });
}

static void solve_plainly(const struct model *model, cudaStream_t stream) {
    for (int moved = 1, turns = 0; moved && turns < MOST_TURNS; turns++) {
        turn(model, stream);
        CUDA_REQUIRE(cudaMemcpyAsync(&moved, model->moved, sizeof moved, cudaMemcpyDeviceToHost, stream));
        CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
}

static void solve_on_device(const struct model *model, cudaStream_t stream) {
    cuda_launch_batch *batch;
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, stream, model->moved, MOST_TURNS));
    turn(model, stream);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    CUDA_REQUIRE(cudaStreamSynchronize(stream));
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}

/* Gives each cluster the sum of its points' squared distances from its centre. */
static void measure_spreads(const struct model *model, double *spreads) {
    const float *points = model->points, *centres = model->centres;
    const int *labels = model->labels;
    CUDA_REQUIRE(cudaMemset(spreads, 0, sizeof(double[CLUSTERS])));
    CUDA_FOR_ALL((i, k), (POINTS, CLUSTERS),
                 (SIZES, geometry, points, centres, labels, CUDA_REDUCE_EACH(sum, spreads, k)), {
                     if (labels[i] == k)
                         spreads[k] += squared_distance(&points[i * AXES], &centres[k * AXES]);
                 });
}

/* ---- The data, and the check ---- */

static float points_on_host[POINTS][AXES];

/* At the end of k-means, each point belongs to its nearest centre, and each centre is the mean of its points.
 */
static int is_right(const char *name, const struct model *model, double *spreads_on_device) {
    static int labels[POINTS];
    float centres[CLUSTERS][AXES];
    double spreads[CLUSTERS], expected_spreads[CLUSTERS] = {0}, offsets[CLUSTERS][AXES] = {{0}}, total = 0;
    int wrong = 0;
    measure_spreads(model, spreads_on_device);
    CUDA_REQUIRE(cudaMemcpy(spreads, spreads_on_device, sizeof spreads, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaMemcpy(labels, model->labels, sizeof labels, cudaMemcpyDeviceToHost));
    CUDA_REQUIRE(cudaMemcpy(centres, model->centres, sizeof centres, cudaMemcpyDeviceToHost));
    for (int i = 0; i < POINTS; i++) {
        const float *point = points_on_host[i];
        const float distance = squared_distance(point, centres[labels[i]]);
        wrong += distance > squared_distance(point, centres[nearest(point, (const float *)centres)]) + 1e-5f;
        expected_spreads[labels[i]] += distance;
        for (int axis = 0; axis < AXES; axis++)
            offsets[labels[i]][axis] += point[axis] - centres[labels[i]][axis];
    }
    for (int k = 0; k < CLUSTERS; k++) {
        for (int axis = 0; axis < AXES; axis++)
            wrong += !(fabs(offsets[k][axis]) < 0.01);
        wrong += !(fabs(spreads[k] - expected_spreads[k]) <= 1e-5 * spreads[k]);
        total += spreads[k];
    }
    printf("%-20s the mean squared distance is %.5f; %d checks failed\n", name, total / (double)POINTS,
           wrong);
    return wrong == 0;
}

/* The first points are the first centres. */
static void restart(const struct model *model) {
    CUDA_REQUIRE(
        cudaMemcpy(model->centres, points_on_host, sizeof(float[CLUSTERS][AXES]), cudaMemcpyHostToDevice));
    CUDA_REQUIRE(cudaMemset(model->labels, -1, sizeof(int[POINTS])));
}

int main(void) {
    struct model model;
    double *spreads;
    cudaStream_t stream;
    uint32_t seed = 1;
    for (int i = 0; i < POINTS; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            seed = seed * 1664525 + 1013904223;
            points_on_host[i][axis] = (float)(seed >> 8) * 0x1p-24f;
        }
    }
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CUDA_REQUIRE(cudaMalloc((void **)&model.points, sizeof points_on_host));
    CUDA_REQUIRE(cudaMalloc((void **)&model.centres, sizeof(float[CLUSTERS][AXES])));
    CUDA_REQUIRE(cudaMalloc((void **)&model.sums, sizeof(float[CLUSTERS][AXES])));
    CUDA_REQUIRE(cudaMalloc((void **)&model.sizes, sizeof(int[CLUSTERS])));
    CUDA_REQUIRE(cudaMalloc((void **)&model.labels, sizeof(int[POINTS])));
    CUDA_REQUIRE(cudaMalloc((void **)&model.moved, sizeof(int)));
    CUDA_REQUIRE(cudaMalloc((void **)&spreads, sizeof(double[CLUSTERS])));
    CUDA_REQUIRE(cudaMemcpy(model.points, points_on_host, sizeof points_on_host, cudaMemcpyHostToDevice));

    restart(&model);
    solve_plainly(&model, stream);
    int right = is_right("looping on the host", &model, spreads);
    restart(&model);
    solve_on_device(&model, stream);
    right &= is_right("looping on the device", &model, spreads);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
