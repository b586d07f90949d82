/* cuda_launch_module_symbol. The stand-in's variables have sizes, but no memory. */
#include "slots.h"

#include <pthread.h>

static void check_variable(const cuda_launch_module *module, const char *name, int length) {
    void *address;
    size_t size;
    int first = length;
    CUDA_REQUIRE(cuda_launch_module_symbol(module, name, &address, &size));
    CHECK(address);
    CHECK_EQUAL(size, (size_t)length * sizeof(int));
    if (check_on_gpu)
        CUDA_REQUIRE(cudaMemcpy(&first, address, sizeof first, cudaMemcpyDefault));
    CHECK_EQUAL(first, length);
}

TEST(variables_go_by_their_names_in_the_source) {
    static const char *const names[] = {"counter",           "table",        "local",
                                        "managed",           "ops::counter", "ops::local",
                                        "ops::inner::table", "ops::unnamed", "unnamed"};
    for (int kind = 0; kind < (check_on_gpu ? 3 : 2); kind++) {
        cuda_launch_module *module;
        CUDA_REQUIRE(cuda_launch_module_open(&module, kind == 2 ? "images.ptx"
                                                      : kind    ? "images.fatbin"
                                                                : image_path(1, "cubin")));
        for (int i = 0; i < 9; i++)
            check_variable(module, names[i], i + 1);
        check_variable(module, "_ZN3ops7counterE", 5);
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
    }
    if (check_on_gpu) {
        cuda_launch_module *module;
        CUDA_REQUIRE(cuda_launch_module_open(&module, "compressed.fatbin"));
        check_variable(module, "ops::inner::table", 7);
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
    }
}

static void set_table(const cuda_launch_module *module, const int *values) {
    void *table;
    size_t size;
    CUDA_REQUIRE(cuda_launch_module_symbol(module, "table", &table, &size));
    CUDA_REQUIRE(cudaMemcpy(table, values, size, cudaMemcpyHostToDevice));
}

TEST(a_kernel_sees_what_the_host_wrote) {
    if (!check_on_gpu)
        check_leave_to_gpu();
    cuda_launch_module *module = open_fatbin(), *second = open_fatbin();
    set_table(module, (const int[]){1000, 0});
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "hidden"));
    CUDA_LAUNCH(store, (1, 1), cell(), 100);
    check_stored("hidden", 100, 1113);
    check_variable(second, "table", 2);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CUDA_REQUIRE(cuda_launch_module_destroy(second));
}

TEST(after_a_reset_a_variable_is_found_again_with_its_first_value) {
    if (!check_on_gpu)
        check_leave_to_gpu();
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "hidden"));
    set_table(module, (const int[]){1000, 0});
    CUDA_REQUIRE(cudaDeviceReset());
    check_variable(module, "table", 2);
    check_variable(module, "managed", 4);
    set_table(module, (const int[]){2000, 0});
    CUDA_LAUNCH(store, (1, 1), cell(), 100);
    check_stored("hidden", 100, 2113);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(wrong_names_of_variables_leave_a_pending_error_and_a_capture) {
    static const char *const wrong[] = {"count",        "",         "ops",   "ops::",  "ops::table",
                                        "inner::table", "co:unter", "store", "hidden", "%s"};
    cuda_launch_module *module = open_fatbin();
    cudaStream_t stream;
    cudaGraph_t graph;
    CUDA_REQUIRE(cudaStreamCreate(&stream));
    CHECK_EQUAL(cudaSetDevice(-1), cudaErrorInvalidDevice);
    CUDA_REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        void *address = module;
        size_t size = 1;
        CHECK_REFUSED(cuda_launch_module_symbol(module, wrong[i], &address, &size), cudaErrorSymbolNotFound,
                      check_format("no variable called \"%s\"", wrong[i]));
        CHECK(!address && !size);
    }
    CUDA_REQUIRE(cuda_launch_module_symbol(module, "counter", NULL, NULL));
    CUDA_REQUIRE(cudaStreamEndCapture(stream, &graph));
    CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
    CHECK_REFUSED(cuda_launch_module_symbol(module, NULL, NULL, NULL), cudaErrorInvalidValue, "name is NULL");
    CHECK_REFUSED(cuda_launch_module_symbol(NULL, "table", NULL, NULL), cudaErrorInvalidValue,
                  "module is NULL");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "unnamed"), cudaErrorSymbolNotFound, "no kernel called");
    CUDA_REQUIRE(cudaGraphDestroy(graph));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

static void *check_counter(void *module) {
    check_variable(module, "counter", 1);
    return NULL;
}

TEST(a_thread_whose_first_call_finds_a_variable) {
    cuda_launch_module *module = open_fatbin();
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, check_counter, module), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}
