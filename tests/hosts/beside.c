/* Uses every header. With -DBESIDE_PERL, -DBESIDE_PYTHON or -DBESIDE_R they come after an interpreter's, or
 * with -DOURS_FIRST before them, and its macros are in force at each use. */
#ifdef OURS_FIRST
#include "ours.h"
#endif

#if defined(BESIDE_PERL)
#include <EXTERN.h>
#include <perl.h>

#include <XSUB.h>
#elif defined(BESIDE_PYTHON)
#include <Python.h>
#elif defined(BESIDE_R)
#include <R.h>
#include <Rinternals.h>
#include <Rmath.h>
#endif

#include "ours.h"

CUDA_KERNEL(fill, float *values, int count);
CUDA_SYMBOL(table);

const void *use_everything(float *values);

const void *use_everything(float *values) {
    cuda_launch_config config = CUDA_LAUNCH_CONFIG(CUDA_DIM3(1, 2), 32);
    config.cooperative = 1;
    CUDA_LAUNCH(fill, config, values, 64);
    CUDA_REQUIRE(CUDA_LAUNCH_TRY(fill, (CUDA_GRID_FOR(64), CUDA_BLOCK_AUTO), values, 64));
#ifdef CUDA_LAUNCH_BATCH_H
    cuda_launch_batch *batch = NULL;
    CUDA_REQUIRE(cuda_launch_batch_begin(batch, 0));
    CUDA_BATCH_CAPTURE_ONCE (batch, 0, values, config.cooperative++) {
        CUDA_LAUNCH(fill, config, values, 64);
    }
    CUDA_REQUIRE(cuda_launch_batch_submit(batch, 0));
    CUDA_REQUIRE(cuda_launch_batch_begin_while(batch, 0, &config.priority, 1));
#endif
#ifdef CUDA_LAUNCH_MODULE_H
    cuda_launch_module *module = NULL;
    CUDA_REQUIRE(cuda_launch_module_open(&module, "fill.cubin"));
    CUDA_REQUIRE(cuda_launch_module_destroy(module));
    CUDA_FOR_ALL((i), (64), (values), { values[i] = 0; });
#endif
    return values ? CUDA_KERNEL_HANDLE(fill) : CUDA_SYMBOL_HANDLE(table);
}
