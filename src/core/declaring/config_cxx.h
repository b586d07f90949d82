/* A launch's items in C++.
 *
 * The items are the arguments of culi_make_config, whose overloads call the makers of config.h. Each
 * parameter's type converts from any type at all, so that a wrong item meets a static_assert that says what
 * is wanted, and not a list of overloads.
 *
 * The library's C++ stands in an unnamed namespace, so that each file keeps its own instances, and with them
 * its own meaning of stream 0. A name that a macro expands to has our prefix even there. */
#pragma once
#include "core/declaring/config.h"

#ifdef __cplusplus

namespace {
namespace culi CULI_LOCAL {

template <class T> using is_number = std::is_convertible<T, double>;
template <class T>
using is_dim3 = std::integral_constant<bool, !is_number<T>::value && std::is_convertible<T, dim3>::value>;

/* The second of each pair lets a wrong item compile, so that the static_assert is its only error. */
template <class T> double to_double(T &value, std::true_type) { return static_cast<double>(value); }
template <class T> double to_double(T &, std::false_type) { return 0; }
template <class T> culi_item to_item(T &value, std::true_type /* is_dim3 */) { return culi_from_dim3(value); }
template <class T> culi_item to_item(T &value, std::false_type) {
    return culi_from_number(to_double(value, is_number<T>()));
}

struct number {
    double value;
    template <class T> number(T given) : value(to_double(given, is_number<T>())) {
        static_assert(is_number<T>::value, "an axis or a shared size must be a number");
    }
};

CULI_STATIC dim3 culi_make_dim3(number x, number y = 1, number z = 1) {
    return dim3(culi_axis(x.value), culi_axis(y.value), culi_axis(z.value));
}

template <class X, class Y = int, class Z = int> culi_counts culi_make_counts(X x, Y y = 1, Z z = 1) {
    return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

/* This takes what chevrons take for a grid or a block: a number, what converts to dim3, or {x, y[, z]}. */
struct grid_or_block : culi_item {
    template <class T> grid_or_block(T given) : culi_item(to_item(given, is_dim3<T>())) {
        static_assert(is_number<T>::value || is_dim3<T>::value,
                      "a grid is a number, a dim3 or CUDA_GRID_FOR; a block is a number, a dim3 or, beside "
                      "CUDA_GRID_FOR, CUDA_BLOCK_AUTO");
    }
    grid_or_block(number nx, number ny, number nz = 1) : grid_or_block(culi_make_dim3(nx, ny, nz)) {}
};

/* A config with CUDA_BLOCK_AUTO has this type, so that a launch by chevrons can refuse it at compile time. */
struct auto_config : cuda_launch_config {
    auto_config(const cuda_launch_config &whole) : cuda_launch_config(whole) {}
};

/* A whole config and CUDA_GRID_FOR have deduced types, so that numbers in braces never pass for either. */
template <class T> using if_counts = typename std::enable_if<std::is_same<T, culi_counts>::value, int>::type;

template <class Whole> cuda_launch_config culi_make_config(const Whole &whole) { return whole; }

CULI_STATIC cuda_launch_config culi_make_config(grid_or_block grid, grid_or_block block, number shared = 0,
                                                cudaStream_t stream = nullptr) {
    return culi_config(grid, block, shared.value, stream);
}

template <class Counts, if_counts<Counts> = 0>
cuda_launch_config culi_make_config(Counts grid, grid_or_block block, number shared = 0,
                                    cudaStream_t stream = nullptr) {
    return culi_config_for(grid, block, shared.value, stream);
}

template <class Counts, if_counts<Counts> = 0>
auto_config culi_make_config(Counts grid, culi_auto_needs_grid_for block, number shared = 0,
                             cudaStream_t stream = nullptr) {
    return culi_config_auto(grid, block, shared.value, stream);
}

} // namespace culi CULI_LOCAL
} // namespace

#define CULI_WHOLE_CONFIG(...) ::culi::culi_make_config<cuda_launch_config>(__VA_ARGS__)
#define CULI_CONFIG ::culi::culi_make_config
#define CULI_DIM3 ::culi::culi_make_dim3
#define CULI_GRID_FOR ::culi::culi_make_counts

#endif
