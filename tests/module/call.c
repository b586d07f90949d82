/* cuda_launch_module_call: a signature that is known only at run time. */
#include "slots.h"

#include <pthread.h>

static cudaError_t call_store(const cuda_launch_module *module, int *out, int value) {
    void *addresses[] = {&out, &value};
    const size_t sizes[] = {sizeof out, sizeof value};
    return cuda_launch_module_call(module, "store", CUDA_LAUNCH_CONFIG(1, 1), 2, addresses, sizes);
}

TEST(a_call_checks_its_arguments) {
    const cudaError_t bad = cudaErrorInvalidValue;
    const cuda_launch_config one = CUDA_LAUNCH_CONFIG(1, 1);
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(call_store(module, cell(), 12));
    check_stored("store", 12, 12);
    CUDA_REQUIRE(cuda_launch_module_call(module, "nothing", one, 0, NULL, NULL));

    int *out = cell(), value = 13;
    void *addresses[] = {&out, &value, &value};
    const size_t sizes[] = {8, 4, 4}, wide[] = {8, 8};
    CHECK_REFUSED(cuda_launch_module_call(module, "store", one, 1, addresses, sizes), bad,
                  "store takes 2 arguments, but was given 1");
    CHECK_REFUSED(cuda_launch_module_call(module, "store", one, 3, addresses, sizes), bad, "was given 3");
    CHECK_REFUSED(cuda_launch_module_call(module, "store", one, 2, addresses, wide), bad,
                  "argument #2 of store is 8 bytes, but the kernel takes 4");
    CHECK_REFUSED(cuda_launch_module_call(module, "store", one, 2, (void *[]){NULL, &value}, sizes), bad,
                  "the address of argument #1 of store is NULL");
    CHECK_REFUSED(cuda_launch_module_call(module, "store", one, 2, addresses, NULL), bad, "sizes is NULL");
    CHECK_REFUSED(cuda_launch_module_call(module, "absent", one, 0, NULL, NULL), cudaErrorSymbolNotFound,
                  "no kernel called \"absent\"");
    CHECK_REFUSED(cuda_launch_module_call(NULL, "store", one, 0, NULL, NULL), bad, "the module is NULL");
    CHECK_REFUSED(
        cuda_launch_module_call(module, "ops::negate", CUDA_LAUNCH_CONFIG(-1, 1), 2, addresses, sizes), bad,
        "launch of ops::negate failed");
    CHECK_HAS(cuda_launch_last_message(), "#2 = 13");
    CUDA_REQUIRE(cudaDeviceSynchronize());
    CHECK(check_on_gpu ? *cell() == 0 : standin_launches() == 2);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

static void *load_and_call(void *out) {
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(call_store(module, out, 14));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    return NULL;
}

TEST(threads_whose_first_call_is_a_load) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, load_and_call, cell()), 0);
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    CHECK_EQUAL(check_on_gpu ? *cell() : standin_launches(), check_on_gpu ? 14 : 4);
}
