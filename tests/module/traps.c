/* Compiling and loading in a program that traps floating-point exceptions. */
#define _GNU_SOURCE
#include "slots.h"

#include <cuda_launch_inline.h>
#include <fenv.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

/* CUDA starts first, since that is the program's own affair. */
static void set_traps(void) {
    CHECK(cell());
    CHECK_EQUAL(setenv("CUDA_CACHE_DISABLE", "1", 1), 0);
    CHECK_EQUAL(feclearexcept(FE_ALL_EXCEPT), 0);
    CHECK_EQUAL(feraiseexcept(FE_UNDERFLOW), 0);
    CHECK_EQUAL(fesetround(FE_DOWNWARD), 0);
    if (feenableexcept(TRAPS) < 0)
        check_skip("this processor cannot trap");
}

static void check_traps_are_as_they_were(void) {
    CHECK_EQUAL(fegetexcept(), TRAPS);
    CHECK_EQUAL(fegetround(), FE_DOWNWARD);
    CHECK_EQUAL(fetestexcept(TRAPS | FE_UNDERFLOW), FE_UNDERFLOW);
}

TEST(a_source_compiles_under_traps) {
    cuda_launch_module *module;
    set_traps();
    CUDA_REQUIRE(cuda_launch_module_compile(&module,
                                            "extern \"C\" __global__ void k(int *p, int v) { *p = v / 3. + 1 "
                                            "/ exp(1e300 * v) + 1 / (1e308 * 10); }",
                                            NULL));
    check_traps_are_as_they_were();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "k"));
    CUDA_LAUNCH(store, (1, 1), cell(), 9);
    check_stored("k", 9, 3);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CHECK_REFUSED(cuda_launch_module_compile(&module, "float x = 1e999 * y;", NULL), cudaErrorInvalidSource,
                  "error");
    check_traps_are_as_they_were();
}

TEST(ptx_loads_under_traps) {
    cuda_launch_module *module;
    set_traps();
    CUDA_REQUIRE(cuda_launch_module_open(&module, "images.ptx"));
    check_traps_are_as_they_were();
    CUDA_REQUIRE(CUDA_KERNEL_BIND(store, module, "store_twice"));
    CUDA_LAUNCH(store, (1, 1), cell(), 9);
    check_stored("store_twice", 9, 18);
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
}

TEST(a_loop_compiles_under_traps) {
    int *x = cell();
    set_traps();
    *x = 9;
    CUDA_FOR_ALL((i), (1), (x), { x[i] = (int)(x[i] / 3.); });
    CUDA_REQUIRE(cudaDeviceSynchronize());
    check_traps_are_as_they_were();
    CHECK(check_on_gpu ? *x == 3 : standin_launches() == 1);
}
