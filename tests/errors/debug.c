/* CUDA_LAUNCH_DEBUG and CUDA_LAUNCH_TRACE. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "kernels.h"
#include "standin.h"

static void debug(void) {
    CHECK(setenv("CUDA_LAUNCH_DEBUG", "1", 1) == 0);
    prepare();
}

static cudaError_t pass(const void *pointer) { return CUDA_LAUNCH_TRY(touch, (1, 1), 0, pointer, 0); }

TEST(a_fault_is_reported_at_the_guilty_line) {
    debug();
    CUDA_REQUIRE(pass(NULL));
    const int line = __LINE__ + 1;
    CHECK_EQUAL(CUDA_LAUNCH_TRY(poke, (1, 1), NULL, 7), cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(),
              check_format("%s:%d: error: CUDA: launch of poke failed", __FILE__, line));
    CHECK_HAS(cuda_launch_last_message(), "cause: the device faulted while this launch ran");
    CHECK_HAS(cuda_launch_last_message(), "where = 0, value = 7");
}

TEST(a_fault_from_other_work_is_not) {
    debug();
    void *arguments[] = {&(int *){NULL}, &(int){1}};
    CUDA_REQUIRE(cudaLaunchKernel(CUDA_KERNEL_HANDLE(poke), CUDA_DIM3(1), CUDA_DIM3(1), arguments, 0, NULL));
    CHECK_EQUAL(pass(NULL), cudaErrorIllegalAddress);
    CHECK_HAS(cuda_launch_last_message(), "this line may be innocent");
}

TEST(reachable_pointers_pass_and_others_are_named) {
    debug();
    char *device, *pinned, *managed;
    const float on_host = 0;
    enum { BYTES = 2 << 20 };
    CUDA_REQUIRE(cudaMalloc((void **)&device, BYTES));
    CUDA_REQUIRE(cudaMallocHost((void **)&pinned, BYTES));
    CUDA_REQUIRE(cudaMallocManaged((void **)&managed, BYTES, cudaMemAttachGlobal));
    const char *reachable[] = {NULL,   device,         device + 100, device + BYTES,
                               pinned, pinned + BYTES, managed,      managed + BYTES};
    for (size_t i = 0; i < sizeof reachable / sizeof *reachable; i++)
        CUDA_REQUIRE(pass(reachable[i]));
    CHECK_EQUAL(cudaGetLastError(), cudaSuccess);

    if (device_attribute(cudaDevAttrPageableMemoryAccess)) {
        CUDA_REQUIRE(pass(&on_host));
    } else {
        CHECK_EQUAL(pass(&on_host), cudaErrorInvalidValue);
        CHECK_HAS(cuda_launch_last_message(),
                  check_format("argument unused is %p, which device 0 cannot reach", (const void *)&on_host));
    }
    if (check_on_gpu)
        return;
    standin.pageable_access = 1;
    CUDA_REQUIRE(pass(&on_host));
    CUDA_REQUIRE(cudaSetDevice(1));
    CHECK_EQUAL(pass(device + 8), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "which device 1 cannot reach");
}

TEST(a_pending_error_survives) {
    debug();
    void *memory;
    CUDA_REQUIRE(cudaMalloc(&memory, 8));
    CUDA_REQUIRE(pass(NULL));
    CHECK_EQUAL(cudaSetDevice(999), cudaErrorInvalidDevice);
    CUDA_REQUIRE(pass(memory));
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST(no_capture_is_disturbed) {
    debug();
    cudaStream_t captured, other;
    cudaGraph_t graph;
    CUDA_REQUIRE(cudaStreamCreate(&captured));
    CUDA_REQUIRE(cudaStreamCreate(&other));
    CUDA_REQUIRE(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    CUDA_LAUNCH(touch, (1, 1, 0, captured), 0, NULL, 0);
    CUDA_LAUNCH(touch, (1, 1, 0, other), 0, NULL, 0);
    CHECK_EQUAL(cudaStreamEndCapture(captured, &graph), cudaSuccess);
    CUDA_REQUIRE(cudaGraphDestroy(graph));
}

#if CUDART_VERSION >= 12040
TEST(the_compiled_layout_is_compared) {
    debug();
    CHECK_EQUAL(CUDA_LAUNCH_TRY(misbuilt, (1, 1), 0, (struct two_faced){0}), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(),
              "parameter value is 4 bytes on the host, but 8 in the compiled kernel");
    if (check_on_gpu)
        return;
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(touch), 4, 8);
    CHECK_EQUAL(pass(NULL), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "3 parameters are declared, but the compiled kernel has fewer");
    STANDIN_DESCRIBE(CUDA_KERNEL_HANDLE(touch), 4, 8, 8, 4);
    CHECK_EQUAL(pass(NULL), cudaErrorInvalidValue);
    CHECK_HAS(cuda_launch_last_message(), "has more");
}
#endif

enum { TRACED_LINE = __LINE__ + 4 };
static void launch_twice(void) {
    prepare();
    for (int n = 1; n <= 2; n++)
        CUDA_LAUNCH(touch, (CUDA_GRID_FOR(n * 100), 64), n, NULL, 0.5);
    CHECK(*cuda_launch_last_message() == '\0');
}

TEST(trace_prints_one_line_a_launch) {
    CHECK(setenv("CUDA_LAUNCH_TRACE", "1", 1) == 0);
    const struct check_child *child = check_run_child(launch_twice);
    CHECK_EQUAL(child->exit_status, 0);
    CHECK(strcmp(child->errors, check_format("%s:%d: trace: CUDA: touch(n = 1, unused = 0, x = 0.5), grid "
                                             "(2, 1, 1), block (64, 1, 1), shared 0, default stream\n"
                                             "%s:%d: trace: CUDA: touch(n = 2, unused = 0, x = 0.5), grid "
                                             "(4, 1, 1), block (64, 1, 1), shared 0, default stream\n",
                                             __FILE__, TRACED_LINE, __FILE__, TRACED_LINE)) == 0);

    CHECK(setenv("CUDA_LAUNCH_TRACE", "0", 1) == 0);
    CHECK(check_run_child(launch_twice)->errors[0] == '\0');
}
