/* A config's items in C++, told apart by overloads. Each takes any type, so that a wrong one is told why. */
#pragma once
#include "core/config.h"

#ifdef __cplusplus

namespace {
namespace culi CULI_LOCAL {

template <class T> using is_number = std::is_convertible<T, double>;

template <class T> double to_double(T &value, std::true_type) { return static_cast<double>(value); }
template <class T> double to_double(T &, std::false_type) { return 0; }
template <class T> dim3 to_dim3(T &value, std::true_type) { return value; }
template <class T> dim3 to_dim3(T &, std::false_type) { return 0; }

struct number {
    double value;
    template <class T> number(T given) : value(to_double(given, is_number<T>())) {
        static_assert(is_number<T>::value, "an axis or a shared size must be a number");
    }
};

CULI_STATIC dim3 axes(number x, number y = 1, number z = 1) {
    return dim3(culi_axis(x.value), culi_axis(y.value), culi_axis(z.value));
}

template <class X, class Y = int, class Z = int> culi_counts grid_for(X x, Y y = 1, Z z = 1) {
    return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

/* What chevrons take for a grid or a block: a number, what converts to dim3, or {x, y[, z]}. */
struct size : culi_item {
    template <class T>
    using is_dim3 = std::integral_constant<bool, !is_number<T>::value && std::is_convertible<T, dim3>::value>;

    template <class T>
    size(T given)
        : culi_item(is_number<T>::value ? culi_from_number(to_double(given, is_number<T>()))
                                        : culi_from_dim3(to_dim3(given, is_dim3<T>()))) {
        static_assert(is_number<T>::value || is_dim3<T>::value,
                      "a grid is a number, a dim3 or CUDA_GRID_FOR; a block is a number, a dim3 or, beside "
                      "CUDA_GRID_FOR, CUDA_BLOCK_AUTO");
    }
    size(number nx, number ny, number nz = 1) : size(axes(nx, ny, nz)) {}
};

/* These are deduced, so that numbers in braces never pass for CUDA_GRID_FOR or for a whole config. */
template <class T> using if_counts = typename std::enable_if<std::is_same<T, culi_counts>::value, int>::type;

template <class Whole> cuda_launch_config config(const Whole &whole) { return whole; }

CULI_STATIC cuda_launch_config config(size grid, size block, number shared = 0,
                                      cudaStream_t stream = nullptr) {
    return culi_config(grid, block, shared.value, stream);
}
template <class Counts, if_counts<Counts> = 0>
cuda_launch_config config(Counts grid, size block, number shared = 0, cudaStream_t stream = nullptr) {
    return culi_config_for(grid, block, shared.value, stream);
}

/* Its type tells a launch by chevrons that it cannot be made. */
struct auto_config : cuda_launch_config {
    auto_config(const cuda_launch_config &whole) : cuda_launch_config(whole) {}
};
template <class Counts, if_counts<Counts> = 0>
auto_config config(Counts grid, culi_auto_needs_grid_for block, number shared = 0,
                   cudaStream_t stream = nullptr) {
    return culi_config_auto(grid, block, shared.value, stream);
}

} // namespace culi CULI_LOCAL
} // namespace

#define CULI_WHOLE_CONFIG(...) ::culi::config<cuda_launch_config>(__VA_ARGS__)
#define CULI_CONFIG ::culi::config
#define CULI_DIM3 ::culi::axes
#define CULI_GRID_FOR ::culi::grid_for

#endif
