/* What only a .cu file does: export a kernel or a variable, and launch a kernel that is not declared. */
#pragma once
#include "core/declare_cxx.h"
#include "core/executor.h"

#ifdef __CUDACC__

namespace {
namespace culi CULI_LOCAL {

/* A launch in a .cu file may name any expression, so it cannot paste tokens to find a declaration. It asks
 * named<hash("kernel")>, which CUDA_KERNEL specialises. What is plainly no identifier hashes to 0. */
constexpr uint64_t hash(const char *name, uint64_t sum = 0xCBF29CE484222325u) {
    return *name == '\0' ? sum
           : *name == ' ' || *name == '<' || *name == '('
               ? 0
               : hash(name + 1, (sum ^ static_cast<unsigned char>(*name)) * 0x100000001B3u);
}

/* Finds what has one address: a kernel, a pointer to one, or a value of a CUDA_KERNEL_TYPE. */
struct in_sight {
    template <class... P> static typed<void(P...)> find(void (*kernel)(P...), const char *labels) {
        static const culi_export any = CULI_OWN_EXPORT(nullptr, sizeof...(P), typed<void(P...)>::parameters);
        return {{&any, reinterpret_cast<const void *>(kernel), labels, {}, nullptr}};
    }
    template <class Value>
    static typed<typename Value::culi_function> find(const Value &value, const char *) {
        return culi_declared_kernels::culi_choose(value);
    }
};

template <uint64_t Hash> struct named {
    typedef in_sight by;
};

/* For a declared name, whatever else goes by that name is ignored. The name always means something,
 * because a launch also looks among the declared kernels. */
template <class Function, typed<Function> (*Get)(placeholder *)> struct declared {
    static typed<Function> find(typed<Function> (*)(placeholder *), const char *) { return Get(nullptr); }
    template <class T> static typed<Function> find(const T &, const char *) { return Get(nullptr); }
};

/* Whether a parameter list holds `x[`, as opposed to `(*x)[`. It halves the text to keep the recursion
 * shallow. */
constexpr bool ends_name(const char *last) {
    return *last == ' ' ? ends_name(last - 1) : *last != ')' && *last != ']';
}
constexpr bool has_array(const char *text, size_t length) {
    return length == 1 ? text[1] == '[' && ends_name(text)
                       : has_array(text, length / 2) || has_array(text + length / 2, length - length / 2);
}

/* Stands for an argument in code that never runs. */
template <class P> P &unreached() { abort(); }

} // namespace culi CULI_LOCAL
} // namespace

/* The overload is never used. It only makes nvcc put off judging chevrons on the name. */
#define CULI_ENROL(name, text)                                                             \
    namespace culi_declared_kernels {                                                      \
    CULI_STATIC void(name)() {}                                                            \
    }                                                                                      \
    static_assert(!culi::has_array(text, sizeof text - 1), "C cannot pack x[]: write *x"); \
    template <> struct culi::named<culi::hash(#name)> {                                    \
        typedef declared<culi_type_of_##name, ::culi_declared_kernels::name> by;           \
    };

#define CULI_PACK(list, ...) \
    CULI_PACK_IN(CULI_IF_PAREN(CULI_FIRST(__VA_ARGS__), CULI_SAME, CULI_AMONG_DECLARED), list, __VA_ARGS__)
#define CULI_PACK_IN(scope, list, ...) \
    scope(CULI_FIND((__VA_ARGS__), "," CULI_TEXT_ list, CULI_COUNT list - 1)).CULI_CALL(list, #__VA_ARGS__)
#define CULI_AMONG_DECLARED(...)                 \
    [&] {                                        \
        using namespace ::culi_declared_kernels; \
        return __VA_ARGS__;                      \
    }()
#define CULI_NAMED(kernel) ::culi::named<::culi::hash(CULI_TEXT_ kernel)>::by

/* Looking among the declared kernels can double nvcc's time for a file, so that starts with the file's first
 * declaration, which brings the definition above back. Until then the pass for the device, which has only to
 * learn which kernels are used, can be given plain chevrons. */
#if defined(__NVCC__) && defined(__GNUC__) && !defined(__clang__)
#undef CULI_NOW_DECLARED
#define CULI_NOW_DECLARED _Pragma("pop_macro(\"CULI_PACK\")")
#pragma push_macro("CULI_PACK")
#undef CULI_PACK
#ifdef __CUDA_ARCH__
#define CULI_PACK(list, ...) CULI_BARE((__VA_ARGS__), list)
#define CULI_BARE(kernel, list)                                                        \
    ((void)CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list)),                            \
     kernel<<<1, 1>>>(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list), \
     culi_result(cudaSuccess))
#else
#define CULI_PACK(list, ...) CULI_PACK_IN(CULI_SAME, list, __VA_ARGS__)
#endif
#endif

/* Initialising a pointer of the declared type picks the overload and checks the signature. Only chevrons can
 * tell a kernel from a host function, so there is a pair of them, which never runs. */
#define CULI_EXPORT(name, ...) CULI_EXPORT_(name, __VA_ARGS__)
#define CULI_EXPORT_(name, ...)                                                                           \
    extern "C++" template <class... CuliP> static void culi_chevrons_of_##name(void (*)(CuliP...)) {      \
        __VA_ARGS__<<<1, 1>>>(culi::unreached<CuliP>()...);                                               \
    }                                                                                                     \
    extern "C" CULI_PROTECTED CULI_GETTER(name);                                                          \
    extern "C" CULI_GETTER(name) {                                                                        \
        typedef culi::typed<culi_type_of_##name> culi_typed;                                              \
        constexpr culi_type_of_##name *culi_address = __VA_ARGS__;                                        \
        static const culi_export culi_own = CULI_OWN_EXPORT(reinterpret_cast<const void *>(culi_address), \
                                                            culi_typed::count, culi_typed::parameters);   \
        CULI_HIDE(culi_address);                                                                          \
        if (false)                                                                                        \
            culi_chevrons_of_##name(culi_address);                                                        \
        return &culi_own;                                                                                 \
    }                                                                                                     \
    static_assert(true, "takes the semicolon")

#define CULI_EXPORT_SYMBOL(name)                                                    \
    extern "C" CULI_PROTECTED const void *CULI_SYMBOL(name)(void) {                 \
        CULI_HIDE_VARIABLE(&name);                                                  \
        return const_cast<const void *>(static_cast<const volatile void *>(&name)); \
    }                                                                               \
    static_assert(true, "takes the semicolon")

#endif
