/* Chevrons on stream 0, with and without a batch's two lines, and beside a hand-written graph. It has no
 * library and no blocking stream, and its threads come last, since each of those would keep stream 0 plain.
 */
#include "compare.hpp"

#include <array>
#include <string>
#include <thread>
#include <utility>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for the function without its wrapper
extern "C" cudaError_t __real_cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);

namespace {

constexpr int n = 1024, variants = 64, launches = 5000;
using kernel = void (*)(int, float, const float *, float *);

template <int Variant> __global__ void saxpy(int count, float a, const float *x, float *y) {
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count)
        y[i] += a * x[i];
}

__global__ void spin(long long cycles) {
    for (const long long begun = clock64(); clock64() - begun < cycles;)
        continue;
}

template <int... Variant> std::array<kernel, variants> all_kernels(std::integer_sequence<int, Variant...>) {
    return {saxpy<Variant>...};
}

kernel kernel_number(unsigned number) {
    static const std::array<kernel, variants> kernels =
        all_kernels(std::make_integer_sequence<int, variants>());
    return kernels[number % variants];
}

float *memory;
float *row(int i) { return memory + size_t(i) * n; }

void small_kernel() { saxpy<0><<<4, 256>>>(n, 0, row(0), row(1)); }
void small_kernel_with_new_arguments(kernel k) {
    k<<<4, 256>>>(n, float(tick % 9999) / 1e9F, row(0), row(1));
}
void wait() { CUDA_REQUIRE(cudaDeviceSynchronize()); }

void host_work(int microseconds) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end)
        continue;
}

void lines_round_loop(const std::string &name, const function &turn, int turns, int units) {
    report(name.c_str(), repeated(turn, turns), as_a_step(nullptr, repeated(turn, turns)), {},
           [=] { return units; });
}

void lines_round_turn(const std::string &name, const function &turn, int turns, int units,
                      const std::vector<function> &peers = {}) {
    report(name.c_str(), repeated(turn, turns), repeated(as_a_step(nullptr, turn), turns), peers,
           [=] { return units; });
}

/* A hand-written graph of `length` small kernels, which are dealt out among `lanes` rows and `width` chains.
 */
struct by_hand {
    cudaGraphExec_t exec = nullptr;
    std::vector<cudaGraphNode_t> nodes;

    static cudaKernelNodeParams node_of(void **arguments) {
        return {reinterpret_cast<void *>(saxpy<0>), 4, 256, 0, arguments, nullptr};
    }

    by_hand(int length, int lanes, int width) {
        cudaGraph_t graph;
        std::vector<cudaGraphNode_t> last(size_t(width), nullptr);
        CUDA_REQUIRE(cudaGraphCreate(&graph, 0));
        for (int i = 0; i < length; i++) {
            int size = n;
            float a = 0, *x = row(0), *y = row(1 + i % lanes);
            void *arguments[] = {&size, &a, &x, &y};
            const cudaKernelNodeParams node = node_of(arguments);
            cudaGraphNode_t &end = last[size_t(i % lanes % width)], before = end;
            CUDA_REQUIRE(cudaGraphAddKernelNode(&end, graph, &before, before != nullptr, &node));
            nodes.push_back(end);
        }
        CUDA_REQUIRE(cudaGraphInstantiate(&exec, graph));
    }

    void launch() const { CUDA_REQUIRE(cudaGraphLaunch(exec, nullptr)); }

    void patch_and_launch() const {
        int size = n;
        float a = float(tick % 9999) / 1e9F, *x = row(0), *y = row(1);
        void *arguments[] = {&size, &a, &x, &y};
        const cudaKernelNodeParams node = node_of(arguments);
        for (cudaGraphNode_t each : nodes)
            CUDA_REQUIRE(cudaGraphExecKernelNodeSetParams(exec, each, &node));
        launch();
    }
};

void steps_of(int length) {
    const std::string name = std::to_string(length) + " launches a step";
    const int turns = launches / length;
    const by_hand graph(length, 1, 1);
    lines_round_turn(name, repeated(small_kernel, length), turns, launches,
                     {repeated([=] { graph.launch(); }, turns)});
    if (length < 100)
        return;
    const function new_arguments = [=] {
        for (int i = 0; i < length; i++)
            small_kernel_with_new_arguments(saxpy<0>);
    };
    lines_round_turn(name + ", new arguments", new_arguments, turns, launches,
                     {repeated([=] { graph.patch_and_launch(); }, turns)});
    const auto and_wait = [=](const function &work) { return repeated([=] { work(), wait(); }, turns); };
    report((name + ", a wait after each").c_str(), and_wait(repeated(small_kernel, length)),
           and_wait(as_a_step(nullptr, repeated(small_kernel, length))), {and_wait([=] { graph.launch(); })},
           [] { return launches; });
}

void lanes(int count) {
    constexpr int length = 100, turns = launches / length;
    std::vector<function> peers;
    for (const int width : {10, 13, 16, 20, 25})
        peers.push_back(repeated([graph = by_hand(length, count, width)] { graph.launch(); }, turns));
    const auto turn = [=](bool in_lanes) {
        for (int i = 0; i < length; i++) {
            if (in_lanes)
                cuda_launch_batch_lane(batch, unsigned(i % count));
            saxpy<0><<<4, 256>>>(n, 0, row(0), row(1 + i % count));
        }
    };
    report((std::to_string(count) + " lanes").c_str(), repeated([=] { turn(false); }, turns),
           repeated(as_a_step(nullptr, [=] { turn(true); }), turns), peers, [] { return launches; });
}

void where_it_gains() {
    lines_round_loop("one kernel a turn, lines round the loop", small_kernel, launches, launches);
    const function any_kernel = [] {
        static uint32_t seed;
        seed = seed * 1664525 + 1013904223;
        small_kernel_with_new_arguments(kernel_number(seed >> 26));
    };
    lines_round_loop("an order that never repeats", any_kernel, launches, launches);
    for (const int length : {2, 10, 100})
        steps_of(length);
    lanes(10);
    lanes(100);
}

void long_kernels() {
    constexpr long long cycles = 200000; /* about 100 microseconds */
    const function then_host_work = [] {
        for (int i = 0; i < 20; i++)
            spin<<<1, 32>>>(cycles);
        host_work(2000);
        wait();
    };
    lines_round_loop("20 long kernels, host work, a wait", then_host_work, 16, 16 * 20);
    const function in_turns = [] {
        for (int i = 0; i < 20; i++) {
            spin<<<1, 32>>>(cycles / 2);
            host_work(60);
        }
        wait();
    };
    lines_round_loop("long kernels and host work in turns", in_turns, 16, 16 * 20);
}

void where_it_must_not_lose() {
    for (const int length : {1, 2, 5, 10}) {
        const function turn = [=] { repeated(small_kernel, length)(), wait(); };
        lines_round_loop("a wait after every " + std::to_string(length), turn, 2000 / length, 2000);
    }
    lines_round_turn("a step of one launch", small_kernel, launches, launches);
    long_kernels();
    const function one_of_500 = [] {
        for (unsigned i = 0; i < 20; i++)
            kernel_number(tick % 500 >> i & 1)<<<4, 256>>>(n, 0, row(0), row(1));
        CUDA_REQUIRE(cudaMemsetAsync(row(2), 0, 4));
    };
    lines_round_turn("500 shapes, with a memset", one_of_500, 500, 500 * 21);
    const auto blocks = [](bool batched) {
        for (int i = 0; i < 20; i++)
            CUDA_BATCH_CAPTURE_ONCE (batched ? batch : nullptr, nullptr, i, tick) {
                small_kernel_with_new_arguments(saxpy<0>);
            }
    };
    report("blocks whose keys never repeat", repeated([=] { blocks(false); }, 250),
           repeated(as_a_step(nullptr, [=] { blocks(true); }), 250), {}, [] { return launches; });
}

/* The same call of cudart, through the batch's wrapper and past it. */
void outside_any_step() {
    static const auto hundred = [](decltype(__real_cudaLaunchKernel) *launch) {
        int size = n;
        float a = 0, *x = row(0), *y = row(1);
        void *arguments[] = {&size, &a, &x, &y};
        for (int i = 0; i < 100; i++)
            if (launch(reinterpret_cast<void *>(saxpy<0>), 4, 256, arguments, 0, nullptr) != cudaSuccess)
                abort();
    };
    way ways[] = {{"", [] { hundred(__real_cudaLaunchKernel); }, 0, 0},
                  {"", [] { hundred(cudaLaunchKernel); }, 0, 0}};
    measure(ways, 2, 1001);
    printf("a launch outside any step: %.0f ns on the host, %.3f of its time without the flags\n",
           ways[1].host / 100, ways[1].host / ways[0].host);
}

/* Each thread has a stream and a batch of its own, and makes steps of 10 launches with new arguments. */
void threads() {
    constexpr int count = 16, steps = 200;
    std::vector<cudaStream_t> streams(count);
    std::vector<cuda_launch_batch *> batches(count);
    for (size_t i = 0; i < count; i++) {
        CUDA_REQUIRE(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
        CUDA_REQUIRE(cuda_launch_batch_create(&batches[i]));
    }
    const auto one_thread = [&](size_t i, bool batched) {
        for (int step = 0; step < steps; step++) {
            if (batched)
                CUDA_REQUIRE(cuda_launch_batch_begin(batches[i], streams[i]));
            for (int launch = 0; launch < 10; launch++)
                saxpy<0><<<4, 256, 0, streams[i]>>>(n, float(step) / 1e9F, row(0), row(1 + int(i)));
            if (batched)
                CUDA_REQUIRE(cuda_launch_batch_submit(batches[i], streams[i]));
        }
    };
    const auto all_threads = [&](bool batched) {
        std::vector<std::thread> all;
        all.reserve(count);
        for (size_t i = 0; i < count; i++)
            all.emplace_back(one_thread, i, batched);
        for (std::thread &each : all)
            each.join();
    };
    report(
        "16 threads, each with its own stream", [&] { all_threads(false); }, [&] { all_threads(true); }, {},
        [] { return count * steps * 10; });
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape): running out of memory may end a benchmark
    print_hardware();
    CUDA_REQUIRE(cudaMalloc(&memory, size_t(128) * n * sizeof(float)));
    CUDA_REQUIRE(cudaMemset(memory, 0x2C, size_t(128) * n * sizeof(float)));
    print_heading();
    where_it_gains();
    where_it_must_not_lose();
    outside_any_step();
    threads();
}
