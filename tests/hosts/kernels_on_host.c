/* Does the work of the examples' kernels on the host, so that the examples can check their answers against
 * the stand-in. The linker's --wrap shows this file each kernel as it is registered. */
#include "standin.h"

#include <stdint.h>
#include <string.h>

#define ARGUMENT(type, index) (*(type *)launch->arguments[index])

/* The elements that the launch's threads reach. */
static size_t reached(const struct standin_launch *launch, size_t count) {
    const size_t threads = (size_t)launch->grid.x * launch->block.x;
    return count < threads ? count : threads;
}

static void scale(const struct standin_launch *launch) {
    for (size_t i = 0; i < reached(launch, ARGUMENT(size_t, 1)); i++)
        ARGUMENT(double *, 0)[i] *= ARGUMENT(double, 2);
}

static void affine_f32(const struct standin_launch *launch) {
    float *values = ARGUMENT(float *, 0);
    for (size_t i = 0; i < reached(launch, ARGUMENT(size_t, 1)); i++)
        values[i] = ARGUMENT(float, 2) * values[i] + ARGUMENT(float, 3);
}

static void affine_i64(const struct standin_launch *launch) {
    int64_t *values = ARGUMENT(int64_t *, 0);
    for (size_t i = 0; i < reached(launch, ARGUMENT(size_t, 1)); i++)
        values[i] = ARGUMENT(int64_t, 2) * values[i] + ARGUMENT(int64_t, 3);
}

static void add_squares(const struct standin_launch *launch) {
    const unsigned long long first = ARGUMENT(unsigned long long, 1);
    for (size_t i = 0; i < reached(launch, ARGUMENT(unsigned long long, 2)); i++)
        *ARGUMENT(unsigned long long *, 0) += (first + i) * (first + i);
}

static const struct standin_kernel known[] = {
    {.name = "_Z5scalePdmd", .parameter_count = 3, .sizes = {8, 8, 8}, .body = scale},
    {.name = "_Z6affineIfEvPT_mS0_S0_", .parameter_count = 4, .sizes = {8, 8, 4, 4}, .body = affine_f32},
    {.name = "_Z6affineIlEvPT_mS0_S0_", .parameter_count = 4, .sizes = {8, 8, 8, 8}, .body = affine_i64},
    {.name = "_Z11add_squaresPyyy", .parameter_count = 3, .sizes = {8, 8, 8}, .body = add_squares},
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
struct standin_kernel *__real_standin_register(const void *handle, const char *name);

struct standin_kernel *__wrap_standin_register(const void *handle, const char *name) {
    struct standin_kernel *kernel = __real_standin_register(handle, name);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(known[i].name, name) == 0)
            standin_describe(handle, known[i].parameter_count, known[i].sizes)->body = known[i].body;
    return kernel;
}
/* NOLINTEND(bugprone-reserved-identifier) */
