/* What only the stand-in can arrange: a runtime that fails, and a fault after the module has gone. */
#include "slots.h"

#include <dlfcn.h>

TEST(a_load_that_fails_at_any_call_leaves_nothing_loaded) {
    cuda_launch_module *module = NULL;
    int failures = 0;
    for (; !module; failures += !module) {
        standin.failing_call = standin_calls(NULL) + failures + 1;
        const cudaError_t status = cuda_launch_module_open(&module, "images.fatbin");
        CHECK_EQUAL(status, module ? cudaSuccess : cudaErrorMemoryAllocation);
        CHECK_HAS(cuda_launch_last_message(), "cuda_launch_module_open failed");
    }
    standin.failing_call = 0;
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK(failures >= 5);
    CHECK_EQUAL(standin_calls("cudaLibraryUnload"), standin_calls("cudaLibraryLoadData") - 1);
}

static void open_without_a_driver(void) {
    standin.broken = cudaErrorInsufficientDriver;
    standin.driver_version = 0;
    open_fatbin();
}

TEST(a_required_load_gives_its_line_and_the_cause) {
    const struct check_child *child = check_run_child(open_without_a_driver);
    CHECK_EQUAL(child->exit_status, EXIT_FAILURE);
    CHECK_HAS(child->errors, "slots.c:");
    CHECK_HAS(child->errors, "cause: no NVIDIA driver was found");
}

TEST(a_driver_that_is_too_old) {
    cuda_launch_module *module;
    standin.driver_version = 12020;
    standin.failing_call = standin_calls(NULL) + 3; /* the search for one of its functions */
    standin.failing_with = cudaErrorInvalidValue;
    CHECK_REFUSED(cuda_launch_module_open(&module, "images.fatbin"), cudaErrorInsufficientDriver,
                  "the driver supports CUDA 12.2, which is too old for modules");
    standin.driver_version = 12060;
    standin.broken = cudaErrorCallRequiresNewerDriver;
    CHECK_REFUSED(cuda_launch_module_open(&module, "images.fatbin"), cudaErrorInsufficientDriver,
                  "the driver supports CUDA 12.6, which is too old for modules");
}

static int hides_libstdcxx;
void *real_dlopen(const char *file, int mode) __asm__("__real_dlopen");
void *wrapped_dlopen(const char *file, int mode) __asm__("__wrap_dlopen");
void *wrapped_dlopen(const char *file, int mode) {
    return hides_libstdcxx && strstr(file, "libstdc++") ? NULL : real_dlopen(file, mode);
}

TEST(without_libstdcxx_only_cxx_symbols_are_refused) {
    cuda_launch_module *module;
    hides_libstdcxx = 1;
    CHECK_REFUSED(cuda_launch_module_open(&module, "images.fatbin"), cudaErrorSharedObjectInitFailed,
                  "libstdc++.so.6, which reads them, was not found");
    CUDA_REQUIRE(cuda_launch_module_load(&module, "\x7FTileIR\0\1", 9));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    hides_libstdcxx = 0;
    CUDA_REQUIRE(cuda_launch_module_destroy(open_fatbin()));
}

TEST(an_image_of_another_kind_is_left_to_the_driver) {
    cuda_launch_module *module;
    CUDA_REQUIRE(cuda_launch_module_load(&module, "\x7FTileIR\0\1", 9));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(nothing, module, "nothing"));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(a_module_outlives_a_plug_in_that_is_bound_to_it) {
    cudaError_t (*bind_plugged)(cuda_launch_module *);
    cuda_launch_module *module = open_fatbin(), *earlier = open_fatbin();
    void *plugin = dlopen(PLUGIN, RTLD_LAZY);
    CHECK(plugin);
    *(void **)&bind_plugged = dlsym(plugin, "bind_plugged");
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store"));
    CUDA_REQUIRE(bind_plugged(earlier));
    CUDA_REQUIRE(bind_plugged(module));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(other, module, "store"));
    CHECK_EQUAL(dlclose(plugin), 0);
    CHECK(!dlopen(PLUGIN, RTLD_LAZY | RTLD_NOLOAD));
    CUDA_REQUIRE(cuda_launch_module_destroy(earlier));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK(!CUDA_KERNEL_HANDLE(store) && !CUDA_KERNEL_HANDLE(other));
}

static void fault_after_a_call(void) {
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(cuda_launch_module_call(module, "nothing", CUDA_LAUNCH_CONFIG(1, 1), 0, NULL, NULL));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    standin.broken = cudaErrorIllegalAddress;
    CUDA_REQUIRE(cudaDeviceSynchronize());
}

TEST(recent_launches_outlive_their_module) {
    CHECK_HAS(check_run_child(fault_after_a_call)->errors, "\n    nothing");
}
