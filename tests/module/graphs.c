/* Graphs of the program's own that outlive the module whose kernels they have captured. */
#include "slots.h"

#include <cuda_launch_batch.h>

static cudaStream_t stream;

static void begin_capture(void) {
    CHECK(cell());
    if (!stream)
        CUDA_REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

/* Only the executable graph is left. */
static cudaGraphExec_t end_capture(void) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CUDA_REQUIRE(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    return exec;
}

static cudaGraphExec_t capture_store(cuda_launch_module *module, const char *name, int value) {
    begin_capture();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, name));
    CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), value);
    return end_capture();
}

/* Another module comes and goes first, which unloads any that no graph needs, and may take its place. */
static void check_loaded(long modules) {
    CUDA_REQUIRE(cuda_launch_module_destroy(open_fatbin()));
    if (!check_on_gpu)
        CHECK_EQUAL(standin_calls("cudaLibraryLoadData") - standin_calls("cudaLibraryUnload"), modules);
}

static void check_runs_and_destroy(cudaGraphExec_t exec, const char *symbol, int value, int result) {
    check_loaded(1);
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    check_stored(symbol, value, result);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
}

TEST(a_module_stays_until_its_last_graph_has_gone) {
    cuda_launch_module *module = open_fatbin();
    cudaGraphExec_t first = capture_store(module, "store_twice", 4);
    cudaGraphExec_t second = capture_store(module, "ops::negate", 5);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK_REFUSED(CUDA_LAUNCH_TRY(store, (1, 1), NULL, 1), cudaErrorInvalidDeviceFunction,
                  "has been destroyed");
    check_runs_and_destroy(first, "store_twice", 4, 8);
    check_runs_and_destroy(second, "negate", 5, -5);
    check_loaded(0);
}

TEST(a_call_is_captured_and_the_module_destroyed_before_the_capture_ends) {
    cuda_launch_module *module = open_fatbin();
    int *out = cell(), value = 6;
    begin_capture();
    CUDA_REQUIRE(cuda_launch_module_call(module, "store_twice", CUDA_LAUNCH_CONFIG(1, 1, 0, stream), 2,
                                         (void *[]){(void *)&out, &value},
                                         (size_t[]){sizeof out, sizeof value}));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    check_runs_and_destroy(end_capture(), "store_twice", 6, 12);
    check_loaded(0);
}

TEST(a_destroy_waits_for_the_kernels_of_a_module_that_a_graph_keeps) {
    cuda_launch_module *module = open_fatbin();
    cudaGraphExec_t exec = capture_store(module, "store_late", 7);
    if (!check_on_gpu)
        standin.order_seed = 1;
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK(check_on_gpu ? *cell() == 7 : standin_launches() == 1);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
}

TEST(a_capture_beside_an_open_step_keeps_its_module) {
    cuda_launch_module *module = open_fatbin();
    cuda_launch_batch *batch;
    cudaStream_t batched;
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&batched, cudaStreamNonBlocking));
    CUDA_REQUIRE(cuda_launch_batch_create(&batch));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(nothing, module, "nothing"));
    CHECK(cell());
    CUDA_REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, batched));
    CUDA_REQUIRE(cuda_launch_batch_lane(batch, 0)); /* so that even a short step is held */
    CUDA_LAUNCH(nothing, (1, 1, 0, batched));
    CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), 8);
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, batched));
    cudaGraphExec_t exec = end_capture();
    CUDA_REQUIRE(cuda_launch_batch_destroy(batch));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    check_runs_and_destroy(exec, "store_twice", 8, 16);
    check_loaded(0);
}

/* The stand-in's graphs have room for eight references. */
TEST(a_module_stays_for_good_if_its_graph_takes_no_reference) {
    begin_capture();
    for (int i = 1; i <= 9; i++) {
        cuda_launch_module *module = open_fatbin();
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
        CUDA_LAUNCH(store, (1, 1, 0, stream), cell(), i);
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
    }
    cudaGraphExec_t exec = end_capture();
    check_loaded(9);
    CUDA_REQUIRE(cudaGraphLaunch(exec, stream));
    check_stored("store_twice", 9, 18);
    CUDA_REQUIRE(cudaGraphExecDestroy(exec));
    check_loaded(1);
}
