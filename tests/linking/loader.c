/* Loads two plug-ins, $PLUGIN_1 and $PLUGIN_2, whose kernels have the same names. Each must get its own.
 * Where $TWINS is set, the second may be refused instead: see CMakeLists.txt. */
#define _GNU_SOURCE
#include "check.h"
#include "plugin.h"

#include <cuda_launch_batch.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *path_of(int identity) {
    const char *path = getenv(identity == 1 ? "PLUGIN_1" : "PLUGIN_2");
    CHECK(path);
    return path;
}

static void *load(int identity, int scope) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): CTest sets the path */
    void *plugin = dlopen(path_of(identity), RTLD_NOW | scope);
    if (!plugin)
        check_fail(__FILE__, __LINE__, "%s", dlerror());
    return plugin;
}

static void check_runs_its_own(void *plugin, int identity) {
    struct plugin_report report = {0};
    plugin_function *run = NULL;
    *(void **)&run = dlsym(plugin, "plugin_run");
    CHECK(run);
    const char *refusal = run(&report);
    if (refusal && identity == 2 && getenv("TWINS")) {
        CHECK_HAS(refusal, "-Wl,-Bsymbolic");
        return;
    }
    if (refusal)
        check_fail(__FILE__, __LINE__, "%s", refusal);
    for (int i = 0; i < PLUGIN_NAMES; i++) {
        Dl_info owner;
        if (check_on_gpu)
            CHECK_EQUAL(report.identities[i], identity);
        CHECK(dladdr(report.handles[i], &owner));
        CHECK_HAS(owner.dli_fname, path_of(identity));
    }
}

static void check_side_by_side(int scope) {
    void *first = load(1, scope), *second = load(2, scope);
    check_runs_its_own(first, 1);
    check_runs_its_own(second, 2);
    check_runs_its_own(first, 1);
    CHECK_EQUAL(dlclose(second), 0);
    CHECK_EQUAL(dlclose(first), 0);
}

static void check_late_arrival(void) {
    void *first = load(1, RTLD_GLOBAL);
    check_runs_its_own(first, 1);
    void *second = load(2, RTLD_GLOBAL);
    check_runs_its_own(second, 2);
    check_runs_its_own(first, 1);
    CHECK_EQUAL(dlclose(second), 0);
    check_runs_its_own(first, 1);
}

/* The second is likely to land at the first's addresses. */
static void check_replacement(void) {
    for (int round = 0; round < 3; round++) {
        void *plugin = load(1 + round % 2, RTLD_LOCAL);
        check_runs_its_own(plugin, 1 + round % 2);
        CHECK_EQUAL(dlclose(plugin), 0);
    }
}

TEST(local) {
    check_replacement();
    check_side_by_side(RTLD_LOCAL);
}

/* glibc gives out the lowest key that is free. */
static pthread_key_t next_key(void) {
    pthread_key_t key = 0;
    CHECK(pthread_key_create(&key, NULL) == 0 && pthread_key_delete(key) == 0);
    return key;
}

TEST(an_unloaded_plugin_keeps_no_key) {
    check_replacement(); /* the runtime may take keys of its own, once */
    const pthread_key_t before = next_key();
    check_replacement();
    CHECK_EQUAL(next_key(), before);
}

TEST(global) {
    check_side_by_side(RTLD_GLOBAL);
    check_late_arrival();
}

TEST(a_graph_does_not_outlast_the_plugin_whose_kernel_it_holds) {
    cuda_launch_batch *batch = NULL;
    int *out = NULL, result = 0;
    CUDA_REQUIRE(cudaMalloc((void **)&out, sizeof *out));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    for (int round = 0; round < 3; round++) {
        void *plugin = load(1 + round % 2, RTLD_LOCAL);
        const identifier *kernel = dlsym(plugin, "plugin_kernel");
        CHECK(kernel);
        for (int step = 0; step < 4; step++) {
            CUDA_REQUIRE(cuda_launch_batch_begin(batch, cudaStreamPerThread));
            CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
            CUDA_LAUNCH((*kernel), (1, 1, 0, cudaStreamPerThread), out);
            CUDA_LAUNCH((*kernel), (1, 1, 0, cudaStreamPerThread), out);
            CUDA_REQUIRE(cuda_launch_batch_submit(batch, cudaStreamPerThread));
            CUDA_REQUIRE(cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost));
            CHECK(!check_on_gpu || result == 1 + round % 2);
        }
        CHECK(!getenv("ONE_RUNTIME") || cuda_launch_batch_stats(batch).rebuilds == (uint64_t)round + 1);
        CHECK_EQUAL(dlclose(plugin), 0);
    }
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
}
