/* One row of a batch's benchmark: the same work as plain code, in a batch, and by any peers. */
#ifndef COMPARE_HPP
#define COMPARE_HPP

#include "measure.h"

#include <chrono>
#include <cuda_launch_batch.h>
#include <functional>
#include <vector>

using function = std::function<void()>;

static cuda_launch_batch *batch; /* each row has a new one */
static unsigned tick;            /* counts the turns of all runs, for arguments that change */

static inline function repeated(const function &turn, int times) {
    return [=] {
        for (int i = 0; i < times; i++, tick++)
            turn();
    };
}

static inline function as_a_step(cudaStream_t stream, const function &work) {
    return [=] {
        CUDA_REQUIRE(cuda_launch_batch_begin(batch, stream));
        work();
        CUDA_REQUIRE(cuda_launch_batch_submit(batch, stream));
    };
}

/* Returns the nanoseconds until the GPU has finished one run. */
static inline double time_once(const function &run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    CUDA_REQUIRE(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

static inline void print_heading() {
    puts("Times are ns a launch, token or turn, until the GPU has finished. 'First' is how many microseconds "
         "longer\n"
         "than plain code a new batch's first run took.");
    printf("%-40s %8s %8s %8s | %6s %6s %7s %9s\n", "case", "plain", "peer", "batch", "gain", "/ peer",
           "first", "in graphs");
}

/* The peer is the fastest of those given, if there are any. `units` gives the launches or turns in one run.
 */
static inline void report(const char *name, const function &plain, const function &batched,
                          const std::vector<function> &peers, const std::function<double()> &units) {
    static std::vector<function> all;
    void (*const runs[])() = {[] { all[0](); }, [] { all[1](); }, [] { all[2](); }, [] { all[3](); },
                              [] { all[4](); }, [] { all[5](); }, [] { all[6](); }};
    all = {plain, batched};
    all.insert(all.end(), peers.begin(), peers.end());
    std::vector<way> ways;
    ways.reserve(all.size());
    for (size_t i = 0; i < all.size(); i++)
        ways.push_back({"", runs[i], 0, 0});

    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    time_once(plain); /* loads the kernels */
    const double first = time_once(batched);
    measure(ways.data(), int(ways.size()), 15);
    const cuda_launch_batch_counters counters = cuda_launch_batch_stats(batch);
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));

    double peer = 0;
    for (size_t i = 2; i < ways.size(); i++)
        peer = peer > 0 && peer < ways[i].finish ? peer : ways[i].finish;
    const double each = units();
    const double launches = double(counters.launches_in_graphs + counters.direct_launches);
    printf("%-40s %8.0f %8.0f %8.0f | %6.2f %6.3f %7.0f %8.0f%% %.30s\n", name, ways[0].finish / each,
           peer / each, ways[1].finish / each, ways[0].finish / ways[1].finish,
           peer > 0 ? ways[1].finish / peer : 0, (first - ways[0].finish) / 1000,
           launches > 0 ? 100 * double(counters.launches_in_graphs) / launches : 0, counters.why_direct);
    fflush(stdout);
}

#endif
