/* Leaves a declaration's signature in the device code, for a bind to read.
 *
 * A .cu file may be built into an image, and loaded as a module. The symbol of an extern "C" kernel then
 * tells the bind no types, and no symbol tells it a struct's layout. So each export leaves a constant in the
 * image, with a record for each parameter. module/image_signature.h reads it.
 *
 * The constant is a static variable of a device function that nothing calls. A variable outside a function
 * would need a twin in the host's code, to be registered at each start of the program.
 *
 * This part uses nothing of the standard library, since modules give it to NVRTC too. */
#pragma once
#include "core/declaring/device_sample.h"

#ifdef __CUDA_ARCH__

namespace {
namespace culi_sampling {

/* A type that is incomplete here, as a 16-bit float may be, gets the size 0 and no layout. */
template <class T, class = void> struct size_and_layout_of {
    static constexpr unsigned size = 0;
    static constexpr bool has_layout = false;
};
template <class T> struct size_and_layout_of<T, decltype(void(sizeof(T)))> {
    static constexpr unsigned size = sizeof(T);
    static constexpr bool has_layout = can_record<T>::value;
};

/* A record starts with these. The offsets count from its own start. */
struct record_head {
    unsigned size, type;
    unsigned layout_at; /* 0 if there is no layout */
    unsigned next_at;   /* 0 in the record that ends the list */
};

template <class T, bool = size_and_layout_of<T>::has_layout> struct record {
    record_head head;
    __host__ __device__ static constexpr record make(unsigned type, unsigned next_at) {
        return {{size_and_layout_of<T>::size, type, 0, next_at}};
    }
};
template <class T> struct record<T, true> {
    record_head head;
    sampled<T> sample;
    static constexpr unsigned layout_at = alignof(T) > sizeof(record_head) ? alignof(T) : sizeof(record_head);
    __host__ __device__ static constexpr record make(unsigned type, unsigned next_at) {
        return {{sizeof(T), type, layout_at, next_at}, layout_of<T>::sample};
    }
};

/* Code<T>::value is the type code of T. */
template <template <class> class Code, class Function> struct culi_record_list {
    record_head end;
    __host__ __device__ static constexpr culi_record_list culi_make() { return {{0, 0, 0, 0}}; }
};
template <template <class> class Code, class First, class... Rest>
struct culi_record_list<Code, void(First, Rest...)> {
    typedef culi_record_list<Code, void(Rest...)> others;
    record<First> first;
    others rest;
    static constexpr unsigned rest_at =
        (sizeof(record<First>) + alignof(others) - 1) / alignof(others) * alignof(others);
    __host__ __device__ static constexpr culi_record_list culi_make() {
        return {record<First>::make(Code<First>::value, rest_at), others::culi_make()};
    }
};

} // namespace culi_sampling
} // namespace

#define CULI_LEAVE_SIGNATURE(name, code, ...)                                                \
    extern "C" __device__ __attribute__((__used__)) const void *culi_signature_of_##name() { \
        static __device__ auto culi_records =                                                \
            ::culi_sampling::culi_record_list<code, __VA_ARGS__>::culi_make();               \
        return &culi_records;                                                                \
    }

#else
#define CULI_LEAVE_SIGNATURE(name, code, ...)
#endif
