/* Slots: binding, binding again and unloading. */
#include "slots.h"

TEST(names_as_the_source_has_them) {
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
    CUDA_LAUNCH(store, (1, 1), cell(), 7);
    check_stored("_ZN3ops6negateEPii", 7, -7);
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "_Z10overloadedPii"));
    CUDA_LAUNCH(store, (1, 1), cell(), 9.0);
    check_stored("_Z10overloadedPii", 9, 9);
    CUDA_REQUIRE(CUDA_KERNEL_BIND(nothing, module, "nothing"));
    CUDA_LAUNCH(nothing, (1, 1));

    CUDA_REQUIRE(CUDA_KERNEL_BIND(mixed, module, "mixed"));
    cell()[1] = 1;
    CUDA_LAUNCH(mixed, (1, 1), cell(), cell() + 1, cell(), (struct triple){2, 3, 4}, 2, 1000);
    if (check_on_gpu)
        check_stored("", 0, (1 + 2 + 3 * 4) * 2 + 1000);
    else
        CHECK_EQUAL(((const struct triple *)standin_last()->arguments[3])->c, 4);

    const char *const wrong[] = {"stor", "negate", "ops", "ops::", "ops::negat", "ops::negate::x", "", "%s"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, wrong[i]), cudaErrorSymbolNotFound,
                      check_format("no kernel called \"%s\"", wrong[i]));
        CHECK_HAS(cuda_launch_last_message(), "\n    store_twice");
    }
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "overloaded"), cudaErrorSymbolNotFound, "more than one");
    CHECK_HAS(cuda_launch_last_message(), "_Z10overloadedPif");
    CHECK_LACKS(cuda_launch_last_message(), "store_twice");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(a_template_s_instances_in_an_image) {
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "scale<int, 3>"));
    CUDA_LAUNCH(store, (1, 1), cell(), 7);
    check_stored("IiLi3E", 7, 21);
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "scale<int,2>"));
    CUDA_LAUNCH(store, (1, 1), cell(), 7);
    check_stored("IiLi2E", 7, 14);
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "scale<float, 3>"), cudaErrorInvalidValue,
                  "but a pointer to float");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "scale"), cudaErrorSymbolNotFound, "more than one");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(kernels_in_anonymous_namespaces) {
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "hidden"));
    CUDA_LAUNCH(store, (1, 1), cell(), 100);
    check_stored("6hiddenEPii", 100, 115);
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "ops::hidden"), cudaErrorInvalidValue, "but float in");
    CUDA_REQUIRE(CUDA_KERNEL_BIND(mixed, module, "mixed")); /* the global one wins */
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(a_refused_bind_leaves_the_slot_as_it_was) {
    const cudaError_t bad = cudaErrorInvalidValue;
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "nothing"), bad,
                  "the declaration has 2 parameters, but the compiled kernel nothing has 0");
    CHECK_REFUSED(CUDA_KERNEL_BIND(nothing, module, "store"), bad, "has 0 parameters, but");
    CHECK_REFUSED(CUDA_KERNEL_BIND(wide, module, "store"), bad,
                  "parameter value is 8 bytes in the declaration, but 4 in the compiled kernel store");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "ops::truncate"), bad,
                  "parameter value is an integer of 4 bytes in the declaration, but float in");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, "_Z10overloadedPif"), bad, "but float in");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, NULL, "store"), bad, "the module is NULL");
    CHECK_REFUSED(CUDA_KERNEL_BIND(store, module, NULL), bad, "name is NULL");
    CUDA_LAUNCH(store, (1, 1), cell(), 21);
    check_stored("store_twice", 21, 42);

    CHECK(CUDA_LAUNCH_TRY(store, (1, 2000), NULL, -3) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "block.x is 2000");
    CHECK_HAS(cuda_launch_last_message(), "out = 0, value = -3");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

CUDA_KERNEL_TYPE(storer, int *where, int value);

TEST(a_value_follows_a_slot_that_is_bound_later) {
    static const storer kernel = CUDA_KERNEL_REF(storer, store);
    CHECK_REFUSED(CUDA_LAUNCH_TRY((kernel), (1, 1), NULL, 1), cudaErrorInvalidDeviceFunction,
                  "has not been bound");
    cuda_launch_module *module = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "ops::negate"));
    CUDA_LAUNCH((kernel), (1, 1), cell(), 7);
    check_stored("_ZN3ops6negateEPii", 7, -7);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

CUDA_KERNEL(store_real, float *where, int value);
CUDA_KERNEL_SLOT(store_real);

TEST(a_pointer_to_another_number_is_refused) {
    cuda_launch_module *module = open_fatbin();
    CHECK_REFUSED(CUDA_KERNEL_BIND(store_real, module, "ops::negate"), cudaErrorInvalidValue,
                  "is a pointer to float in the declaration, but a pointer to an integer of 4 bytes");
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(a_slot_is_empty_before_its_module_and_after) {
    const cudaError_t empty = cudaErrorInvalidDeviceFunction;
    CHECK_REFUSED(CUDA_LAUNCH_TRY(store, (1, 1), NULL, 1), empty, "has not been bound");
    CHECK_HAS(cuda_launch_last_message(), CHECK_PLACE(__LINE__ - 1));
    CHECK_REFUSED(CUDA_LAUNCH_TRY(nothing, (1, 1)), empty, "call CUDA_KERNEL_BIND");
    CHECK(!CUDA_KERNEL_HANDLE(store));

    cuda_launch_module *first = open_fatbin(), *second = open_fatbin();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(other, first, "store"));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, first, "store"));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(nothing, first, "nothing"));
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, second, "store_late"));
    CUDA_REQUIRE(cuda_launch_module_destroy(first));
    CHECK_REFUSED(CUDA_LAUNCH_TRY(other, (1, 1), NULL, 1), empty, "has been destroyed");
    CHECK_REFUSED(CUDA_LAUNCH_TRY(nothing, (1, 1)), empty, "has been destroyed");

    struct cudaFuncAttributes attributes;
    CUDA_REQUIRE(cudaFuncGetAttributes(&attributes, CUDA_KERNEL_HANDLE(store)));
    CUDA_LAUNCH(store, (1, 1), cell(), 11);
    CUDA_REQUIRE(cuda_launch_module_destroy(second));
    CHECK(!check_on_gpu || *cell() == 11); /* it waited */
    check_stored("store_late", 11, 11);
    CHECK_REFUSED(CUDA_LAUNCH_TRY(store, (1, 1), NULL, 1), empty, "has been destroyed");
    CHECK_EQUAL(cudaPeekAtLastError(), cudaSuccess);
}

/* A new module may get the old one's handles, but not its opt-in. */
TEST(each_module_opts_in_to_shared_memory) {
    for (int round = 1; round <= 3; round++) {
        cuda_launch_module *module = open_fatbin();
        CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_through_shared"));
        CUDA_LAUNCH(store, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 64000), cell(), round);
        check_stored("store_through_shared", round, round);
        CUDA_REQUIRE(cuda_launch_module_destroy(module));
        CHECK(check_on_gpu || standin_calls("cudaLaunchKernelExC") == round); /* none failed first */
    }
}
