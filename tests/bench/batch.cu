/* A batch beside plain launches and a hand-written graph that does the same work. */
#include <cuda_launch_batch.h>

#include "measure.h"

#include <array>
#include <utility>
#include <vector>

namespace {

constexpr int n = 1024, steps = 50, variants = 64;
using kernel = void (*)(int, float, const float *, float *);

template <int Variant> __global__ void saxpy(int count, float a, const float *x, float *y) {
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count)
        y[i] += a * x[i];
}

__global__ void overlapping_saxpy(int count, float a, const float *x, float *y) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count)
        y[i] += a * x[i];
}

template <int... Variant> std::array<kernel, variants> all(std::integer_sequence<int, Variant...>) {
    return {saxpy<Variant>...};
}

struct scenario {
    const char *name;
    bool waits, changes, overlaps, wanders;
} now;

int length;
float *buffers[2];
unsigned tick;
cudaStream_t stream;
cudaGraphExec_t exec;
std::vector<cudaGraphNode_t> nodes;
cuda_launch_batch *batch;

/* Calls launch(index, kernel, arguments...) for each launch of each step, and end() after each step. */
template <class Launch, class End> void run(Launch launch, End end) {
    static const std::array<kernel, variants> kernels = all(std::make_integer_sequence<int, variants>());
    static uint32_t seed;
    for (int step = 0; step < steps; step++) {
        const unsigned change = now.changes ? ++tick : 0;
        const int count = n - int(change % 2);
        const float a = float(change % 9) / 1024;
        float *x = buffers[change % 2], *y = buffers[1 - change % 2];
        for (int i = 0; i < length; i++)
            launch(i, kernels[now.wanders ? (seed = seed * 1664525 + 1013904223) >> 26 : 0], count, a, x, y);
        end();
        if (now.waits)
            CUDA_REQUIRE(cudaStreamSynchronize(stream));
    }
}

void chevrons() {
    run([](int, kernel k, int count, float a, float *x,
           float *y) { k<<<4, 256, 0, stream>>>(count, a, x, y); },
        [] {});
}

void plain() {
    run([](int, kernel k, int count, float a, float *x,
           float *y) { CUDA_LAUNCH(k, (4, 256, 0, stream), count, a, x, y); },
        [] {});
}

void graph() {
    const auto patch = [](int i, kernel k, int count, float a, float *x, float *y) {
        void *arguments[] = {&count, &a, &x, &y};
        const cudaKernelNodeParams node = {reinterpret_cast<void *>(k), 4, 256, 0, arguments, nullptr};
        if (now.changes)
            CUDA_REQUIRE(cudaGraphExecKernelNodeSetParams(exec, nodes[size_t(i)], &node));
    };
    run(patch, [] { CUDA_REQUIRE(cudaGraphLaunch(exec, stream)); });
}

void batched() {
    const auto launch = [](int i, kernel k, int count, float a, float *x, float *y) {
        cuda_launch_config config = CUDA_LAUNCH_CONFIG(4, 256, 0, stream);
        config.overlap_previous = now.overlaps;
        if (i == 0)
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        CUDA_LAUNCH((now.overlaps ? overlapping_saxpy : k), config, count, a, x, y);
    };
    run(launch, [] { CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream)); });
}

/* The peer's graph: a chain of kernel nodes. Capture is the portable way to get programmatic edges. */
cudaGraph_t build_graph() {
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {4, 256, 0, stream, &overlap, 1};
    int count = n;
    float a = 0;
    void *arguments[] = {&count, &a, &buffers[0], &buffers[1]};
    const cudaKernelNodeParams node = {reinterpret_cast<void *>(saxpy<0>), 4, 256, 0, arguments, nullptr};
    cudaGraph_t source;
    nodes.resize(size_t(length));
    if (now.overlaps) {
        CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int i = 0; i < length; i++)
            CUDA_REQUIRE(
                cudaLaunchKernelExC(&config, reinterpret_cast<void *>(overlapping_saxpy), arguments));
        CUDA_REQUIRE(cudaStreamEndCapture(stream, &source));
    } else {
        CUDA_REQUIRE(cudaGraphCreate(&source, 0));
        for (size_t i = 0; i < nodes.size(); i++)
            CUDA_REQUIRE(
                cudaGraphAddKernelNode(&nodes[i], source, i ? &nodes[i - 1] : nullptr, i > 0, &node));
    }
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, source, 0));
    return source;
}

void report() {
    cudaGraph_t source = build_graph();
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    way ways[] = {{"", chevrons, 0, 0},
                  {"", now.wanders ? plain : graph, 0, 0},
                  {"", batched, 0, 0},
                  {"", batched, 0, 0}};
    measure(ways, 4, length < 100 ? 101 : 21);
    const double launches = double(steps) * length;
    printf("%-22s %5d %8.0f %8.0f %8.0f %8.0f | %7.2f %7.3f %7.1f %7.3f\n", now.name, length,
           ways[0].finish / launches, ways[1].finish / launches, ways[2].finish / launches,
           ways[2].host / launches, ways[0].finish / ways[2].finish, ways[2].finish / ways[1].finish,
           ways[0].host / ways[2].host, ways[3].finish / ways[2].finish);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    CUDA_REQUIRE(cudaGraphDestroy(source));
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape): running out of memory may end a benchmark
    const scenario scenarios[] = {{"same, in flight", false, false, false, false},
                                  {"same, waiting", true, false, false, false},
                                  {"all change, in flight", false, true, false, false},
                                  {"overlap, in flight", false, false, true, false},
                                  {"never repeats", false, false, false, true}};
    print_hardware();
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    for (float *&buffer : buffers) {
        CUDA_REQUIRE(cudaMalloc(&buffer, n * sizeof(float)));
        CUDA_REQUIRE(cudaMemset(buffer, 0x3C, n * sizeof(float)));
    }
    puts("ns a launch, to finish. The peer is a hand-written graph, or for 'never repeats' CUDA_LAUNCH.");
    printf("%-22s %5s %8s %8s %8s %8s | %7s %7s %7s %7s\n", "case", "step", "chevrons", "peer", "batch",
           "its host", "gain", "/ peer", "host x", "again");
    for (const scenario &each : scenarios)
        for (const int launches : {2, 10, 100}) {
            now = each;
            length = launches;
            report();
        }
}
