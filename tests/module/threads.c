/* Binds that overlap launches, and each other. */
#include "slots.h"

#include <pthread.h>

enum { LAUNCHES = 3000 };
static cuda_launch_module *modules[2];
static const char *const names[2] = {"store_twice", "ops::negate"};
static int is_over;

static void *bind_until_over(void *unused) {
    for (unsigned i = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); i++) {
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, modules[i % 2], names[i / 2 % 2]));
        CUDA_REQUIRE(CUDA_KERNEL_BIND(other, modules[i % 2], "store"));
    }
    return unused;
}

static int count_bindings(const cuda_launch_module *module) {
    int count = 0;
    for (const struct culi_binding *binding = module->bindings; binding; binding = binding->next)
        count++;
    return count;
}

TEST(a_launch_that_races_with_binds_runs_one_of_their_kernels) {
    pthread_t binders[2];
    modules[0] = open_fatbin();
    modules[1] = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, modules[0], names[0]));
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(pthread_create(&binders[i], NULL, bind_until_over, NULL), 0);
    for (int value = 1; value <= LAUNCHES; value++) {
        CUDA_LAUNCH(store, (1, 1), cell(), value);
        CUDA_REQUIRE(cudaDeviceSynchronize());
        const char *symbol = check_on_gpu ? "" : standin_kernel(standin_last()->handle)->name;
        CHECK(check_on_gpu ? *cell() == 2 * value || *cell() == -value
                           : strstr(symbol, "twice") || strstr(symbol, "negate"));
    }
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(pthread_join(binders[i], NULL), 0);
    for (int i = 0; i < 2; i++) {
        CHECK(count_bindings(modules[i]) <= 2 * 3); /* at most one for each thread, slot and kernel */
        CUDA_REQUIRE(cuda_launch_module_destroy(modules[i]));
    }
    CHECK(!CUDA_KERNEL_HANDLE(store));
}

/* This is the race with the threads' steps in one order: a launch has found its export when the bind comes.
 */
TEST(a_bind_leaves_alone_what_a_launch_has_found) {
    cuda_launch_module *module = open_fatbin();
    const struct culi_export *unbound = CULI_KERNEL(store).exported;
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, names[0]));
    CHECK(!unbound->handle && unbound->absent);
    const struct culi_export *first = CULI_KERNEL(store).exported;
    const void *handle = first->handle;
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, names[1]));
    CHECK(first->handle == handle && CUDA_KERNEL_HANDLE(store) != handle);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}
