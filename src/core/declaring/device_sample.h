/* Decides whether a struct's sample can be a variable on the device.
 *
 * These three kinds of struct get no layout in an image:
 *
 * - One that has a union, or a class that may hide one. If a union starts with a bit-field, nvcc 13.0 ends
 *   with an internal error.
 * - One that has more scalars than are sampled. The rest may have default values, such as a host's address.
 * - One whose copy is no constant, as with a volatile member.
 *
 * To find the first two kinds, the struct is initialised again as in layout.h, with an array of marks after
 * it, and from values of the type no_union. A union refuses such a value, so the initialiser does not
 * compile. A struct with too many scalars uses them all up, so the first mark is not reached. The test is
 * layouts.random. */
#pragma once
#include "core/declaring/layout.h"

#ifdef __CUDA_ARCH__

namespace {
namespace culi_sampling {

enum class mark { CULI_UNREACHED, CULI_REACHED };

/* This is like kind_of in layout.h, for that initialiser. A union counts as unknown, and so does a class that
 * is no aggregate, since it may hide one. */
template <class T, bool = __is_aggregate(T)>
struct role_of : is_of<__is_union(T) ? CULI_UNKNOWN_MEMBER : CULI_AGGREGATE_MEMBER> {};
template <class T>
struct role_of<T, false> : is_of<__is_union(T) || __is_class(T) ? CULI_UNKNOWN_MEMBER : CULI_OPAQUE_MEMBER> {
};
template <> struct role_of<::dim3> : is_of<CULI_OPAQUE_MEMBER> {};
struct no_union {
    template <class T, typename only_if<role_of<T>::get(), CULI_OPAQUE_MEMBER>::type = 0>
    constexpr operator T() const {
        return T();
    }
    template <class T, typename only_if<role_of<T>::get(), CULI_UNKNOWN_MEMBER>::type = 0>
    operator T() const = delete;
    constexpr operator mark() const { return mark::CULI_REACHED; }
};
template <class T> struct marked {
    T parameter;
    mark rest[CULI_SAMPLED_SCALARS];
};

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif
template <class T, mark First = marked<T>{CULI_FOR_EACH_SCALAR(no_union())}.rest[0],
          bool = sampled<T>(layout_of<T>::sample).rest[0]>
constexpr bool suits_device(int) {
    return First == mark::CULI_REACHED && __is_trivially_copyable(T);
}
template <class T> constexpr bool suits_device(long) { return false; }
#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif

template <class T, bool = can_sample<T>::value> struct can_record {
    static constexpr bool value = false;
};
template <class T> struct can_record<T, true> {
    static constexpr bool value = suits_device<T>(0);
};

} // namespace culi_sampling
} // namespace

#endif
