/* Declaring a kernel, and packing its launch, in C++.
 *
 * C++ can take a function's type apart, so the pack is a real call whose parameters are the kernel's. A
 * declaration defines a function of the kernel's name, in a namespace of ours, that returns an object to make
 * this call on. So
 *
 *     CUDA_KERNEL(scale, float a, float *x);
 *
 * comes to
 *
 *     __global__ void culi_prototype_of_scale(float a, float *x);
 *     typedef decltype(culi_prototype_of_scale) culi_type_of_scale;
 *     namespace culi_declared_kernels {
 *     static culi_typed<void(float, float *)> scale(culi_placeholder) { ... }
 *     }
 *
 * and
 *
 *     CUDA_LAUNCH_TRY(scale, (4, 256), 2.0, x)
 *
 * comes to
 *
 *     culi_declared_kernels::scale({})
 *         .culi_with_config("main.cpp", 12, "scale", culi_make_config(4, 256))
 *         .culi_launch_with(2.0, x)
 *
 * The config has a call of its own so that, as between chevrons, it is evaluated before the arguments. */
#pragma once
#include "core/declaring/config_cxx.h"
#include "core/declaring/declaration.h"

#ifdef __cplusplus

namespace {
namespace culi CULI_LOCAL {

/* ---- A parameter's description ---- */

/* shape_of<T> is a type with the size and the alignment of T. That is T itself, except for the 16-bit floats,
 * which are incomplete without the toolkit's header. */
struct half_bits {
    uint16_t bits;
};
struct half2_bits {
    uint32_t bits;
};
template <class T> struct shape {
    typedef T type;
};
template <> struct shape<__half> : shape<half_bits> {};
template <> struct shape<__nv_bfloat16> : shape<half_bits> {};
template <> struct shape<__half2> : shape<half2_bits> {};
template <> struct shape<__nv_bfloat162> : shape<half2_bits> {};
template <class T> using shape_of = typename shape<T>::type;

/* number_code<T>::value is the type code of a number, and 0 for any other type. */
template <class T, bool = std::is_arithmetic<T>::value>
struct number_code : std::integral_constant<unsigned, std::is_same<shape_of<T>, half_bits>::value ? 2 : 0> {};
template <class T> struct number_code<T, true> {
    static constexpr unsigned sign = std::is_signed<T>::value ? CULI_SIGNED : CULI_UNSIGNED;
    static constexpr unsigned value =
        sizeof(T) + (std::is_floating_point<T>::value ? unsigned(CULI_FLOATING) : sign);
};

/* type_code<T>::value also covers enums, and pointers to data. */
template <class T, bool = std::is_enum<T>::value> struct type_code : number_code<T> {};
template <class T> struct type_code<T, true> : number_code<typename std::underlying_type<T>::type> {};
template <class T> struct type_code<T *, false> {
    static constexpr unsigned if_data = CULI_POINTER + number_code<typename std::remove_cv<T>::type>::value;
    static constexpr unsigned value = std::is_function<T>::value ? 0 : if_data;
};

/* A signature has layouts only if the kernel is declared, since only then can two files disagree about it. */
template <class T, bool WithLayout> struct layout_if {
    static constexpr const void *address() { return nullptr; }
};
template <class T> struct layout_if<T, true> : culi_sampling::layout_of<T> {};

template <class T, bool WithLayout> constexpr culi_parameter describe() {
    typedef std::integral_constant<bool, std::is_class<T>::value || std::is_union<T>::value> is_struct;
    typedef layout_if<T, (WithLayout && is_struct::value && std::is_same<T, shape_of<T>>::value)> layout;
    return {sizeof(shape_of<T>), type_code<T>::value, layout::address()};
}

/* The list has one element to spare, since C++ allows no empty array. */
template <bool WithLayouts, class... P> struct described {
    static constexpr culi_parameter parameters[sizeof...(P) + 1] = {describe<P, WithLayouts>()...,
                                                                    {0, 0, nullptr}};
    static constexpr culi_signature signature() { return {sizeof...(P), parameters}; }
};
#if __cplusplus < 201703L
template <bool WithLayouts, class... P>
constexpr culi_parameter described<WithLayouts, P...>::parameters[sizeof...(P) + 1];
#endif

/* ---- The rules for parameters ---- */

constexpr size_t round_up(size_t at, size_t step) { return (at + step - 1) / step * step; }

/* This is where parameters end, if they are laid out as a launch does it, from the offset `At`. */
template <size_t At, class... P> struct end_of : std::integral_constant<size_t, At> {};
template <size_t At, class P, class... Rest>
struct end_of<At, P, Rest...> : end_of<round_up(At, alignof(P)) + sizeof(P), Rest...> {};

/* The two lists are equal only if each element is false. C++11 has no fold expressions. */
template <bool...> struct bools;
template <bool... Each> using none_of = std::is_same<bools<Each..., false>, bools<false, Each...>>;

/* This says whether values can be copied as bytes. std::is_trivially_copyable would refuse __half2, which is
 * an ordinary parameter. */
template <class... P>
using are_bytes = none_of<!std::is_trivially_destructible<P>::value || std::is_polymorphic<P>::value...>;

/* ---- Launching ---- */

/* These give an object's address, and the object at an address. A class may overload &. A variable may be
 * __restrict__, and then gcc and nvcc convert between its address and `void *` only by way of an integer. */
/* NOLINTBEGIN(performance-no-int-to-ptr) */
template <class T> void *culi_address_of(T &value) {
    return reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(__builtin_addressof(value)));
}
template <class T> T &object_at(void *address) {
    return *reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(address));
}
/* NOLINTEND(performance-no-int-to-ptr) */

/* This is what a launch knows before it has its arguments. */
struct launcher {
    culi_kernel kernel;
    culi_site site; /* has a name from the start if the kernel is a value */
    const cuda_launch_config *config;

    CULI_NOT_INLINED void place(const char *file, size_t line, const char *name,
                                const cuda_launch_config *given) {
        site = {file, line, site.name ? site.name : name};
        config = given;
    }
    CULI_NOT_INLINED cudaError_t launch(void *const *values) const {
        const culi_command command = culi_make_command(site, kernel, config, values);
        return culi_launch(&command);
    }
};

/* This is not a member of culi_typed. If it were, Clang would follow a failed static_assert of that class
 * with a second error, where the count is used. */
template <class... P> constexpr size_t culi_count_parameters(void (*)(P...)) { return sizeof...(P); }

/* This is a launch of a kernel whose type is known. */
template <class Function> struct culi_typed;
template <class... P> struct culi_typed<void(P...)> {
    static_assert(
        are_bytes<shape_of<P>...>::value,
        "a kernel gets a copy of the bytes: a parameter may have no destructor or virtual functions");
    static_assert(none_of<std::is_reference<P>::value...>::value,
                  "a kernel's parameter may not be a reference: pass a pointer");
    static_assert(end_of<0, shape_of<P>...>::value <= CULI_MAX_BYTES,
                  "the parameters take more bytes than the toolkit allows");

    launcher own;

    static constexpr culi_signature culi_declared_signature() { return described<true, P...>::signature(); }

    culi_kernel culi_record() const { return own.kernel; }

    culi_typed &culi_with_config(const char *file, size_t line, const char *name,
                                 const culi_config_needs_parentheses &config) {
        own.place(file, line, name, &config);
        return *this;
    }

    CULI_NOT_INLINED cudaError_t culi_launch_with(P... values) const {
        void *addresses[] = {culi_address_of(values)..., nullptr};
        return own.launch(addresses);
    }
};

/* Starts the launch of a declared kernel. The first argument is null, and only gives the type. `labels` is
 * the text of the parameter list. */
template <class... P>
CULI_NOT_INLINED culi_typed<void(P...)> culi_from_export(void (*)(P...), const culi_export *exported,
                                                         const char *labels) {
    return {
        {{exported, nullptr, described<true, P...>::signature(), labels, CULI_PARAMETER_LIST}, {}, nullptr}};
}

/* A declared kernel's function takes this type, so that no call with the program's arguments can match it. */
enum class culi_placeholder {};

/* ---- Values of a CUDA_KERNEL_TYPE ---- */

/* A C file may launch a value that C++ has made. This gives it the value's type as C would declare it. */
template <class Value, class = typename Value::culi_function> struct declaration_for_c;
template <class Value, class... P> struct declaration_for_c<Value, void(P...)> {
    size_t offsets[sizeof...(P) + 1];
    culi_declaration declaration = {nullptr, described<true, P...>::signature(), offsets, "",
                                    Value::culi_labels()};

    /* The arguments follow the config, in a struct that is as aligned as the most aligned of them. */
    declaration_for_c() {
        const size_t alignments[] = {alignof(shape_of<P>)..., 1};
        size_t at = sizeof(cuda_launch_config);
        for (const size_t alignment : alignments)
            at = round_up(at, alignment);
        for (size_t i = 0; i <= sizeof...(P); i++) {
            offsets[i] = round_up(at, alignments[i]);
            at = offsets[i] + declaration.signature.parameters[i].size;
        }
    }
    static const culi_declaration *get() {
        static const declaration_for_c only;
        return &only.declaration;
    }
};

template <class Value, class Function>
constexpr culi_ref culi_make_ref(const culi_export *(*find_export)(), const char *name) noexcept {
    static_assert(std::is_same<typename Value::culi_function, Function>::value,
                  "the kernel has another signature than this CUDA_KERNEL_TYPE");
    return {find_export, name, declaration_for_c<Value>::get};
}

} // namespace culi CULI_LOCAL
} // namespace

/* Each declared kernel has a function of its name here. Compilers quote the namespace when a launch names a
 * kernel that is not declared. */
namespace culi_declared_kernels {
template <class Value>
static culi::culi_typed<typename Value::culi_function> culi_of_value(const Value &value) {
    const culi_ref ref = value.culi_own;
    const culi_export *exported = ref.find_export ? ref.find_export() : culi_zeroed_value();
    auto typed = culi::culi_from_export(static_cast<typename Value::culi_function *>(nullptr), exported,
                                        Value::culi_labels());
    typed.own.site.name = ref.find_export ? ref.name : "a kernel value";
    return typed;
}
} // namespace culi_declared_kernels

/* The prototype is __global__, since only such a function may have a __grid_constant__ parameter. */
#define CULI_DECLARE_SOME(name, ...)                                                              \
    CULI_NOTE_DECLARATION                                                                         \
    extern "C++" {                                                                                \
    __global__ void culi_prototype_of_##name(__VA_ARGS__);                                        \
    typedef decltype(culi_prototype_of_##name) culi_type_of_##name;                               \
    namespace culi_exports {                                                                      \
    extern "C" CULI_GETTER(name);                                                                 \
    }                                                                                             \
    namespace culi_declared_kernels {                                                             \
    CULI_STATIC auto(name)(::culi::culi_placeholder) -> ::culi::culi_typed<culi_type_of_##name> { \
        return ::culi::culi_from_export(static_cast<culi_type_of_##name *>(nullptr),              \
                                        ::culi_exports::CULI_EXPORT_OF(name)(), #__VA_ARGS__);    \
    }                                                                                             \
    }                                                                                             \
    CULI_DECLARE_FOR_CU(name, #__VA_ARGS__)                                                       \
    }                                                                                             \
    static_assert(::culi::culi_count_parameters(static_cast<culi_type_of_##name *>(nullptr)) <=   \
                      CULI_MAX_PARAMETERS,                                                        \
                  "a kernel takes at most 64 parameters")

#define CULI_DEFINE_TYPE(type, ...)                                                                 \
    CULI_NOTE_DECLARATION                                                                           \
    extern "C++" {                                                                                  \
    __global__ void culi_prototype_of_##type(__VA_ARGS__);                                          \
    struct type {                                                                                   \
        typedef decltype(culi_prototype_of_##type) culi_function;                                   \
        static const char *culi_labels() { return #__VA_ARGS__; }                                   \
        culi_ref culi_own;                                                                          \
        const void *culi_lent; /* only C uses this */                                               \
    };                                                                                              \
    }                                                                                               \
    static_assert(sizeof(::culi::culi_typed<type::culi_function>) &&                                \
                      ::culi::culi_count_parameters(static_cast<type::culi_function *>(nullptr)) <= \
                          CULI_MAX_PARAMETERS,                                                      \
                  "a kernel takes at most 64 parameters")

#define CULI_REF(type, name) \
    {::culi::culi_make_ref<type, culi_type_of_##name>(::culi_exports::CULI_EXPORT_OF(name), #name), nullptr}

/* These let one macro take both a declared name and a value in parentheses. In the namespace
 * culi_declared_kernels, `(CULI_IF_VALUE(k) k) CULI_IF_NAME(k)` gives a culi_typed in either case:
 *
 *     for scale      (scale)(culi_placeholder())
 *     for (chosen)   (culi_of_value(chosen))
 */
#define CULI_IF_VALUE(name) CULI_IF_PAREN(name, culi_of_value, )
#define CULI_IF_NAME(name) CULI_IF_PAREN(name, , (::culi::culi_placeholder()))

#define CULI_KERNEL(name) (::culi_declared_kernels::CULI_IF_VALUE(name) name) CULI_IF_NAME(name).culi_record()

/* This follows a culi_typed and a dot, and makes the launch. */
#define CULI_CALL(list, name)                                                                   \
    culi_with_config(__FILE__, __LINE__, name, CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list))) \
        .culi_launch_with(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list)
#define CULI_ARGUMENTS(config, ...) __VA_ARGS__

#ifndef __CUDACC__ /* pack_cu.h has these for a .cu file */
#define CULI_DECLARE_FOR_CU(name, text)
#define CULI_PACK(list, name) \
    (::culi_declared_kernels::CULI_IF_VALUE(name) name) CULI_IF_NAME(name).CULI_CALL(list, #name)
#endif

#endif
