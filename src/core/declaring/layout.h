/* Samples a struct, so that two files can tell that they disagree about it.
 *
 * Neither C nor C++ can list a struct's members. But an initialiser without inner braces gives its values to
 * the scalars in their order, through nested structs and arrays, and to the first member of a union. So each
 * file initialises a constant of the parameter's type, with the same large integer for each of its first 64
 * scalars. The constant's bytes are the parameter's layout:
 *
 *     struct { float dt; float *out; }     7b d6 9e 5e 00 00 00 00  01 72 a3 c5 97 3d 6b 4f
 *     struct { double dt; float *out; }    dd 68 f1 65 cf da d3 43  01 72 a3 c5 97 3d 6b 4f
 *
 * C++ cannot give that integer to a pointer, to an enum or to a class such as __half, and leaves them zero.
 * So a zero says nothing, and signature.h looks only for bytes that contradict each other. A struct has no
 * layout if a member's default constructor does any work.
 *
 * Modules give this part to NVRTC too, without its include. So it needs nothing but dim3, which NVRTC has
 * built in. */
#pragma once
#include "core/base/toolkit.h"

/* Its lowest byte is 1, which is what a bool and a default dim3 hold. The others are irregular, so that
 * bit-fields cannot imitate them. */
#define CULI_SAMPLE 0x4F6B3D97C5A37201LL

#define CULI_SAMPLED_SCALARS 64
#define CULI_8_TIMES(x) x, x, x, x, x, x, x, x
#define CULI_FOR_EACH_SCALAR(x)                                                                           \
    CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), CULI_8_TIMES(x), \
        CULI_8_TIMES(x), CULI_8_TIMES(x)

#if defined(__cplusplus) && (defined(__GNUC__) || defined(__CUDACC_RTC__))

/* The namespace is unnamed, or the linker would keep only one file's sample of a struct. */
namespace {
namespace culi_sampling {

enum kind {
    CULI_AGGREGATE_MEMBER, /* is filled scalar by scalar */
    CULI_NUMBER_MEMBER,    /* gets the sample */
    CULI_OPAQUE_MEMBER,    /* is left as zeros */
    CULI_UNKNOWN_MEMBER    /* has a constructor that may write anything, so the whole struct has no layout */
};

template <kind Kind> struct is_of {
    static constexpr kind get() { return Kind; }
};
template <class T, bool = __is_aggregate(T)> struct kind_of : is_of<CULI_AGGREGATE_MEMBER> {};

/* A class that can be constructed from a stranger has a constructor that takes anything. That constructor
 * would take any_scalar, below, too. */
struct stranger {};
template <class T>
struct kind_of<T, false>
    : is_of<__is_trivially_constructible(T) && !__is_constructible(T, stranger) ? CULI_OPAQUE_MEMBER
                                                                                : CULI_UNKNOWN_MEMBER> {};
#define CULI_HAS_KIND(type, its_kind) \
    template <> struct kind_of<type> : is_of<its_kind> {}
#define CULI_ARE_NUMBERS(integer)                      \
    CULI_HAS_KIND(signed integer, CULI_NUMBER_MEMBER); \
    CULI_HAS_KIND(unsigned integer, CULI_NUMBER_MEMBER)
CULI_ARE_NUMBERS(char);
CULI_ARE_NUMBERS(short);
CULI_ARE_NUMBERS(int);
CULI_ARE_NUMBERS(long);
CULI_ARE_NUMBERS(long long);
CULI_HAS_KIND(float, CULI_NUMBER_MEMBER);
CULI_HAS_KIND(double, CULI_NUMBER_MEMBER);
CULI_HAS_KIND(::dim3, CULI_OPAQUE_MEMBER);

template <kind Actual, kind Wanted> struct only_if {};
template <kind Wanted> struct only_if<Wanted, Wanted> {
    typedef int type;
};

/* This stands for the integer in the initialiser. It converts to no aggregate, so the compiler offers it to
 * the aggregate's first member. */
struct any_scalar {
    template <class T, typename only_if<kind_of<T>::get(), CULI_NUMBER_MEMBER>::type = 0>
    constexpr operator T() const && {
        return static_cast<T>(CULI_SAMPLE);
    }
    template <class T, typename only_if<kind_of<T>::get(), CULI_OPAQUE_MEMBER>::type = 0>
    constexpr operator T() const && {
        return T();
    }
    template <class T, typename only_if<kind_of<T>::get(), CULI_UNKNOWN_MEMBER>::type = 0>
    operator T() && = delete;
};

/* The array takes the values that the parameter has no use for. */
template <class T> struct sampled {
    T parameter;
    bool rest[CULI_SAMPLED_SCALARS];
};

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Woverflow"
#endif

/* The first of these exists only if the initialiser compiles, and is a constant. */
template <class T, bool = sampled<T>{CULI_FOR_EACH_SCALAR(any_scalar())}.rest[0]>
constexpr bool initialises(int) {
    return true;
}
template <class T> constexpr bool initialises(long) { return false; }

/* A struct with a reference, whose sample would hold an address, has no standard layout. */
template <class T, bool = __is_aggregate(T) && __is_standard_layout(T)> struct can_sample {
    static constexpr bool value = false;
};
template <class T> struct can_sample<T, true> {
    static constexpr bool value = initialises<T>(0);
};

/* layout_of<T>::address() is the layout of a parameter of type T, or null. */
template <class T, bool = can_sample<T>::value> struct layout_of {
    static constexpr const void *address() { return nullptr; }
};
template <class T> struct layout_of<T, true> {
    static constexpr sampled<T> sample{CULI_FOR_EACH_SCALAR(any_scalar())};
    static constexpr const void *address() { return &sample; }
};
#if __cplusplus < 201703L
template <class T> constexpr sampled<T> layout_of<T, true>::sample;
#endif

#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif

} // namespace culi_sampling
} // namespace

#elif defined(__cplusplus)

namespace culi_sampling {
template <class T> struct layout_of {
    static constexpr const void *address() { return nullptr; }
};
} // namespace culi_sampling

#endif
