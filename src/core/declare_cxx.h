/* Declaring a kernel, and packing its launch, in C++. */
#pragma once
#include "core/config_cxx.h"
#include "core/declare.h"

#ifdef __cplusplus

/* Unnamed, so that each file keeps its own instances and with them its own default stream. */
namespace {
namespace culi {

template <class T, bool = std::is_enum<T>::value> struct without_enum {
    typedef T type;
};
template <class T> struct without_enum<T, true> : std::underlying_type<T> {};

template <class T> constexpr culi_kind kind() {
    return std::is_pointer<T>::value && !std::is_function<typename std::remove_pointer<T>::type>::value
               ? CULI_POINTER
           : std::is_floating_point<T>::value ? CULI_REAL
           : std::is_signed<T>::value         ? CULI_SIGNED
           : std::is_unsigned<T>::value       ? CULI_UNSIGNED
                                              : CULI_BYTES;
}

/* Lays parameters out as a launch does, from offset `At`. */
template <size_t At, class... P> struct laid_out : std::integral_constant<size_t, At> {};
template <size_t At, class P, class... Rest>
struct laid_out<At, P, Rest...>
    : laid_out<(At + alignof(P) - 1) / alignof(P) * alignof(P) + sizeof(P), Rest...> {};

template <bool...> struct bools;
template <bool... Each> using none = std::is_same<bools<Each..., false>, bools<false, Each...>>;

/* Packs through a real call, whose parameters are the kernel's. The config is evaluated before them, as it is
 * between chevrons. */
template <class... P> struct packer {
    culi_sink *sink;
    void *context;
    culi_command command;

    cudaError_t kernel(P... values) {
        void *addresses[] = {&reinterpret_cast<char &>(values)..., nullptr}; /* a class may overload & */
        command.values = addresses;
        return sink ? sink(context, &command) : culi_launch(&command);
    }
};

/* A kernel whose type is known. */
template <class Function> struct typed;
template <class... P> struct typed<void(P...)> {
    static constexpr size_t count = sizeof...(P);
    /* is_trivially_copyable would refuse __half2, which is an ordinary parameter. */
    static_assert(
        none<!std::is_trivially_destructible<P>::value || std::is_polymorphic<P>::value...>::value,
        "a kernel gets a copy of the bytes: a parameter may have no destructor or virtual functions");
    static_assert(none<std::is_reference<P>::value...>::value,
                  "a kernel's parameter may not be a reference: pass a pointer");
    static_assert(laid_out<0, P...>::value <= CULI_MAX_BYTES,
                  "the parameters take more bytes than the toolkit allows");
    static constexpr culi_parameter parameters[sizeof...(P) + 1] = {
        {sizeof(P), kind<typename without_enum<P>::type>()}..., {0, CULI_BYTES}};

    const culi_export *exported;
    const void *handle;
    const char *labels;

    culi_kernel kernel() const { return {exported, handle, {count, parameters}, labels}; }

    CULI_NOT_INLINED packer<P...> pack(culi_sink *sink, void *context, const char *file, size_t line,
                                       const char *name, const culi_config_needs_parentheses &config) const {
        return {sink, context, culi_make_command(culi_at(file, line, name), kernel(), &config, nullptr)};
    }
};
#if __cplusplus < 201703L
template <class... P> constexpr culi_parameter typed<void(P...)>::parameters[sizeof...(P) + 1];
#endif

struct placeholder;

} // namespace culi
} // namespace

/* For each declared kernel, a function of its name that finds it. Compilers quote the namespace. */
namespace culi_declared_kernels {}

#define CULI_DECLARE_SOME(name, ...)                                                \
    extern "C++" {                                                                  \
    __global__ void culi_prototype_of_##name(__VA_ARGS__);                          \
    typedef decltype(culi_prototype_of_##name) culi_type_of_##name;                 \
    namespace culi_exports {                                                        \
    extern "C" CULI_GETTER(name);                                                   \
    }                                                                               \
    namespace culi_declared_kernels {                                               \
    CULI_FUNCTION ::culi::typed<culi_type_of_##name>(name)(::culi::placeholder *) { \
        return {::culi_exports::CULI_EXPORT_OF(name)(), nullptr, #__VA_ARGS__};     \
    }                                                                               \
    }                                                                               \
    CULI_ENROL(name, #__VA_ARGS__)                                                  \
    }                                                                               \
    static_assert(culi::typed<culi_type_of_##name>::count <= 64, "a kernel takes at most 64 parameters")

#define CULI_KERNEL(name) (::culi_declared_kernels::name)(nullptr).kernel()

/* Follows an expression of a `typed`, and makes the call. */
#define CULI_CALL(sink, context, list, name)                                                       \
    pack(sink, context, __FILE__, __LINE__, name, CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list))) \
        .kernel(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list)
#define CULI_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__ /* a .cu file has its own */
#define CULI_ENROL(name, text)
#define CULI_PACK(sink, context, list, name) \
    (::culi_declared_kernels::name)(nullptr).CULI_CALL(sink, context, list, #name)
#endif

#endif
