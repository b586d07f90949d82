/* A declared name launches what chevrons would launch. Only where they would find nothing does it mean the
 * export. */
#include <cuda_launch.h>

#include "echo.cuh"

CUDA_KERNEL(renamed, int value);
CUDA_KERNEL(elsewhere, int value);
CUDA_KERNEL(generic, float value);
CUDA_KERNEL(pointed, int value);
CUDA_KERNEL(alone, float value);
CUDA_KERNEL(overloaded, int n, const float *x);

__global__ void exported(int value) { echo_back(1, value); }
__global__ void renamed(int value) { echo_back(2, value); }
template <class T> __global__ void generic(T value) { echo_back(10 + sizeof(T), value); }
__global__ void pointed(const int *pointer) { echo_back(3, pointer); }
__global__ void alone(float value) { echo_back(4, value); }
__global__ void overloaded(int n, const float *x) { echo_back(6, n, x); }
__global__ void overloaded(int n, const double *x) { echo_back(7, n, x); }
__global__ void overloaded(double n, const float *x) { echo_back(8, n, x); }
void overloaded(int n, const float *x, cudaStream_t stream);

CUDA_KERNEL_EXPORT(overloaded);
CUDA_KERNEL_EXPORT_AS(renamed, exported);
CUDA_KERNEL_EXPORT_AS(elsewhere, exported);
CUDA_KERNEL_EXPORT(generic);
CUDA_KERNEL_EXPORT_AS(pointed, exported);
CUDA_KERNEL_EXPORT(alone);

namespace inner {
__global__ void elsewhere(int value) { echo_back(5, value); }
static void launch() { CUDA_LAUNCH(elsewhere, (1, 1), 1); }
} // namespace inner

void echo_prepare(void) {
    echo_describe<1>(exported);
    echo_describe<2>(renamed);
    echo_describe<3>(pointed);
    echo_describe<4>(alone);
    echo_describe<5>(inner::elsewhere);
    echo_describe<6>(static_cast<void (*)(int, const float *)>(overloaded));
    echo_describe<7>(static_cast<void (*)(int, const double *)>(overloaded));
    echo_describe<8>(static_cast<void (*)(double, const float *)>(overloaded));
    echo_describe<14>(generic<float>);
    echo_describe<18>(generic<double>);
}

#define CHECK_LAUNCHES(id, ...)               \
    do {                                      \
        __VA_ARGS__;                          \
        CHECK_EQUAL(echo_read()->kernel, id); \
    } while (0)

TEST(with_nothing_else_in_scope_it_is_the_export) {
    echo_prepare();
    CHECK_LAUNCHES(1, CUDA_LAUNCH(elsewhere, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 'a'));
    CHECK_LAUNCHES(1, CUDA_LAUNCH(elsewhere, (1, 1), 0));
}

TEST(the_exported_kernel_keeps_its_parameters_names_and_every_config) {
    echo_prepare();
    CHECK_LAUNCHES(4, CUDA_LAUNCH(alone, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 60000), 2.0));
    CHECK(CUDA_LAUNCH_TRY(alone, (0, 1), 2) != cudaSuccess);
    CHECK_HAS(cuda_launch_last_message(), "arguments: value = 2");
}

TEST(another_kernel_of_the_name_wins) {
    echo_prepare();
    CHECK_LAUNCHES(2, CUDA_LAUNCH(renamed, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1));
    CHECK_LAUNCHES(5, inner::launch());
    CHECK_LAUNCHES(3, CUDA_LAUNCH(pointed, (1, 1), 0));
}

TEST(an_overload_is_chosen_and_the_declared_one_keeps_every_config) {
    echo_prepare();
    float one_float = 0;
    double one_double = 0;
    const struct {
        int n : 4;
    } bits = {1};
    CHECK_LAUNCHES(6,
                   CUDA_LAUNCH(overloaded, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO, 60000), bits.n, &one_float));
    CHECK_LAUNCHES(7, CUDA_LAUNCH(overloaded, (1, 1), 1, &one_double));
    CHECK_LAUNCHES(8, CUDA_LAUNCH(overloaded, (1, 1), 1.f, &one_float));
}

TEST(a_template_is_deduced) {
    echo_prepare();
    CHECK_LAUNCHES(14, CUDA_LAUNCH(generic, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1.f));
    CHECK_LAUNCHES(18, CUDA_LAUNCH(generic, (1, 1), 1.));
    CHECK_LAUNCHES(14, CUDA_LAUNCH(generic<float>, (CUDA_GRID_FOR(1), CUDA_BLOCK_AUTO), 1.));
}

static void launch_parameter(void (*elsewhere)(int)) { CUDA_LAUNCH(elsewhere, (1, 1), 1); }
static void launch_other_type(void (*elsewhere)(double)) { CUDA_LAUNCH(elsewhere, (1, 1), 1); }

struct has_member {
    void (*alone)(int);
    void launch() const { CUDA_LAUNCH(alone, (1, 1), 1); }
};

TEST(a_pointer_of_the_name_wins) {
    echo_prepare();
    CHECK_LAUNCHES(2, launch_parameter(renamed));
    CHECK_LAUNCHES(18, launch_other_type(generic<double>));
    CHECK_LAUNCHES(2, has_member{renamed}.launch());
}
