/* Declaring a kernel, and packing its launch, in C++. */
#pragma once
#include "core/config_cxx.h"
#include "core/declare.h"

#ifdef __cplusplus

/* Unnamed, so that each file keeps its own instances and with them its own default stream. */
namespace {
namespace culi CULI_LOCAL {

template <class T, bool = std::is_enum<T>::value> struct without_enum {
    typedef T type;
};
template <class T> struct without_enum<T, true> : std::underlying_type<T> {};

/* What stands for a type in a layout. The 16-bit floats are incomplete without the toolkit's header. */
template <class T> struct shape {
    typedef T type;
};
template <> struct shape<__half> : shape<struct half_bits> {};
template <> struct shape<__nv_bfloat16> : shape<half_bits> {};
template <> struct shape<__half2> : shape<struct half2_bits> {};
template <> struct shape<__nv_bfloat162> : shape<half2_bits> {};
struct half_bits {
    uint16_t bits;
};
struct half2_bits {
    uint32_t bits;
};
template <class T> using shape_of = typename shape<T>::type;

template <class T> constexpr unsigned number_code() {
    typedef typename std::conditional<std::is_arithmetic<T>::value, T, char>::type sized;
    return std::is_floating_point<T>::value              ? sizeof(sized) + CULI_FLOATING
           : std::is_signed<T>::value                    ? sizeof(sized) + CULI_SIGNED
           : std::is_unsigned<T>::value                  ? sizeof(sized) + CULI_UNSIGNED
           : std::is_same<shape_of<T>, half_bits>::value ? sizeof(half_bits)
                                                         : 0;
}

template <class T, class Pointee = typename std::remove_cv<typename std::remove_pointer<T>::type>::type>
constexpr culi_parameter describe() {
    return {sizeof(T), std::is_pointer<T>::value && !std::is_function<Pointee>::value
                           ? CULI_POINTER + number_code<Pointee>()
                           : number_code<typename without_enum<T>::type>()};
}

constexpr size_t round_up(size_t at, size_t step) { return (at + step - 1) / step * step; }

/* Lays parameters out as a launch does, from offset `At`. */
template <size_t At, class... P> struct laid_out : std::integral_constant<size_t, At> {};
template <size_t At, class P, class... Rest>
struct laid_out<At, P, Rest...> : laid_out<round_up(At, alignof(P)) + sizeof(P), Rest...> {};

template <bool...> struct bools;
template <bool... Each> using none = std::is_same<bools<Each..., false>, bools<false, Each...>>;

/* is_trivially_copyable would refuse __half2, which is an ordinary parameter. */
template <class... P>
using are_bytes = none<!std::is_trivially_destructible<P>::value || std::is_polymorphic<P>::value...>;

/* What a launch knows before it has the arguments. The config is evaluated first, as between chevrons. */
struct launcher {
    const culi_export *exported;
    const void *handle;
    const char *labels;
    culi_site site; /* with a name already, if the kernel is a value */
    const cuda_launch_config *config;

    CULI_NOT_INLINED void place(const char *file, size_t line, const char *name,
                                const cuda_launch_config *given) {
        site = {file, line, site.name ? site.name : name};
        config = given;
    }
    CULI_NOT_INLINED cudaError_t launch(culi_signature signature, void *const *values) const {
        const culi_command command =
            culi_make_command(site, {exported, handle, signature, labels}, config, values);
        return culi_launch(&command);
    }
};

/* A class may overload &. */
#define CULI_ADDRESS(value) const_cast<char *>(&reinterpret_cast<const volatile char &>(value))

/* A kernel whose type is known. It packs through a real call, whose parameters are the kernel's. */
template <class Function> struct typed;
template <class... P> struct typed<void(P...)> {
    static constexpr size_t count = sizeof...(P);
    static_assert(
        are_bytes<shape_of<P>...>::value,
        "a kernel gets a copy of the bytes: a parameter may have no destructor or virtual functions");
    static_assert(none<std::is_reference<P>::value...>::value,
                  "a kernel's parameter may not be a reference: pass a pointer");
    static_assert(laid_out<0, shape_of<P>...>::value <= CULI_MAX_BYTES,
                  "the parameters take more bytes than the toolkit allows");
    static constexpr culi_parameter parameters[sizeof...(P) + 1] = {describe<shape_of<P>>()..., {0, 0}};

    launcher own;

    culi_kernel whole() const { return {own.exported, own.handle, {count, parameters}, own.labels}; }

    typed &at(const char *file, size_t line, const char *name, const culi_config_needs_parentheses &config) {
        own.place(file, line, name, &config);
        return *this;
    }
    CULI_NOT_INLINED cudaError_t kernel(P... values) const {
        void *addresses[] = {CULI_ADDRESS(values)..., nullptr};
        return own.launch({count, parameters}, addresses);
    }
};
#if __cplusplus < 201703L
template <class... P> constexpr culi_parameter typed<void(P...)>::parameters[sizeof...(P) + 1];
#endif

struct placeholder;

/* A value's type as C would declare it, for a C file that launches the value. */
template <class Value, class = typename Value::culi_function> struct for_c;
template <class Value, class... P> struct for_c<Value, void(P...)> {
    size_t offsets[sizeof...(P) + 1];
    culi_declaration declaration = {
        nullptr, {sizeof...(P), typed<void(P...)>::parameters}, offsets, "", Value::culi_labels()};

    for_c() {
        const size_t alignments[] = {alignof(shape_of<P>)..., 1};
        size_t at = sizeof(cuda_launch_config);
        for (const size_t alignment : alignments)
            at = round_up(at, alignment);
        for (size_t i = 0; i <= sizeof...(P); i++) {
            offsets[i] = round_up(at, alignments[i]);
            at = offsets[i] + typed<void(P...)>::parameters[i].size;
        }
    }
    static const culi_declaration *get() {
        static const for_c own;
        return &own.declaration;
    }
};

template <class Value, class Function>
constexpr culi_ref ref(const culi_export *(*find)(), const char *name) noexcept {
    static_assert(std::is_same<typename Value::culi_function, Function>::value,
                  "the kernel has another signature than this CUDA_KERNEL_TYPE");
    return {find, name, for_c<Value>::get};
}

} // namespace culi CULI_LOCAL
} // namespace

/* For each declared kernel, a function of its name that finds it. Compilers quote the namespace. */
namespace culi_declared_kernels {
template <class Value> static culi::typed<typename Value::culi_function> culi_choose(const Value &value) {
    const culi_ref ref = value.culi_own;
    const culi_site site = {nullptr, 0, ref.find ? ref.name : "a kernel value"};
    return {{ref.find ? ref.find() : culi_zeroed_value(), nullptr, Value::culi_labels(), site, nullptr}};
}
} // namespace culi_declared_kernels

#define CULI_NOW_DECLARED /* see declare_cu.h */

#define CULI_DECLARE_SOME(name, ...)                                                           \
    CULI_NOW_DECLARED                                                                          \
    extern "C++" {                                                                             \
    __global__ void culi_prototype_of_##name(__VA_ARGS__);                                     \
    typedef decltype(culi_prototype_of_##name) culi_type_of_##name;                            \
    namespace culi_exports {                                                                   \
    extern "C" CULI_GETTER(name);                                                              \
    }                                                                                          \
    namespace culi_declared_kernels {                                                          \
    CULI_STATIC auto(name)(::culi::placeholder *) -> ::culi::typed<culi_type_of_##name> {      \
        return {{::culi_exports::CULI_EXPORT_OF(name)(), nullptr, #__VA_ARGS__, {}, nullptr}}; \
    }                                                                                          \
    }                                                                                          \
    CULI_ENROL(name, #__VA_ARGS__)                                                             \
    }                                                                                          \
    static_assert(culi::typed<culi_type_of_##name>::count <= 64, "a kernel takes at most 64 parameters")

#define CULI_TYPE_SOME(type, ...)                                 \
    CULI_NOW_DECLARED                                             \
    extern "C++" {                                                \
    __global__ void culi_prototype_of_##type(__VA_ARGS__);        \
    struct type {                                                 \
        typedef decltype(culi_prototype_of_##type) culi_function; \
        static const char *culi_labels() { return #__VA_ARGS__; } \
        culi_ref culi_own;                                        \
        const void *culi_types; /* C has them */                  \
    };                                                            \
    }                                                             \
    static_assert(culi::typed<type::culi_function>::count <= 64, "a kernel takes at most 64 parameters")

#define CULI_REF(type, name) \
    {::culi::ref<type, culi_type_of_##name>(::culi_exports::CULI_EXPORT_OF(name), #name), nullptr}

/* After ::culi_declared_kernels::, these make a `typed` of a declared name or a value in parentheses. */
#define CULI_MEMBER(name) CULI_IF_PAREN(name, culi_choose, )
#define CULI_CALLED(name) CULI_IF_PAREN(name, , (nullptr))
#define CULI_KERNEL(name) (::culi_declared_kernels::CULI_MEMBER(name) name) CULI_CALLED(name).whole()

/* Follows an expression of a `typed`, and makes the call. */
#define CULI_CALL(list, name)                                                     \
    at(__FILE__, __LINE__, name, CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list))) \
        .kernel(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list)
#define CULI_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__ /* a .cu file has its own */
#define CULI_ENROL(name, text)
#define CULI_PACK(list, name) \
    (::culi_declared_kernels::CULI_MEMBER(name) name) CULI_CALLED(name).CULI_CALL(list, #name)
#endif

#endif
