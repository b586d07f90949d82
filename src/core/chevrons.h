/* CUDA_LAUNCH_LIKE_CHEVRONS. Where a kernel's address cannot be taken, as of a deduced template or an
 * overload, or would lose something, as default arguments and destructors, the compiler's own chevrons make
 * the launch. */
#pragma once
#include "core/by_chevrons.h"
#include "core/declare_cu.h"

#if defined(__CUDACC__) && (__cplusplus >= 201402L || defined(_MSC_VER))

/* An argument that a parameter of type P accepts, unless the parameter's type is deduced. */
template <class P> struct culi_only {
    culi_only(const culi_only &) = delete;
    operator P() const;
};

namespace {
namespace culi {

template <class F, class... A>
auto test_call(int) -> decltype(std::declval<F>()(std::declval<A>()...), std::true_type());
template <class F, class... A> std::false_type test_call(...);
template <class F, class... A> using can_call = decltype(test_call<F, A...>(0));

/* Forwarding makes a literal 0 or NULL a mere integer. So where the kernel refuses the arguments as they are,
 * each choice of such integers is tried as null pointers. Bit i of `Nulls` is for the ith of them. */
template <class A>
using may_be_null = std::integral_constant<bool, std::is_same<A, int>::value || std::is_same<A, long>::value>;

template <class... A> constexpr unsigned candidates(size_t before = sizeof...(A)) {
    const bool each[] = {may_be_null<A>::value..., false};
    unsigned count = 0;
    for (size_t i = 0; i < before; i++)
        count += each[i];
    return count;
}

template <class A> A &&as_given(A &value, std::false_type) { return static_cast<A &&>(value); }
template <class A> std::nullptr_t as_given(A &, std::true_type) { return nullptr; }
template <class A> bool is_lost(const A &, std::false_type) { return false; }
template <class A> bool is_lost(const A &value, std::true_type) { return value != 0; }

template <class Accepts, class Indices, class... A> struct caller;
template <class Accepts, size_t... I, class... A> struct caller<Accepts, std::index_sequence<I...>, A...> {
    template <unsigned Nulls, size_t At, class T>
    using is_null =
        std::integral_constant<bool, may_be_null<T>::value && (Nulls >> candidates<A...>(At) % 32 & 1)>;
    template <unsigned Nulls>
    using fits = can_call<Accepts, std::conditional_t<is_null<Nulls, I, A>::value, std::nullptr_t, A>...>;

    /* If none of the first 256 choices fits, 0 lets the compiler say why. */
    template <unsigned Nulls> static constexpr unsigned search(std::true_type) { return Nulls; }
    template <unsigned Nulls> static constexpr unsigned search(std::false_type) {
        constexpr unsigned next = (Nulls + 1) % 256 % (1u << candidates<A...>() % 32);
        return search<next>(std::integral_constant<bool, !next || fits<next>::value>());
    }

    template <class Chevrons>
    static cudaError_t launch(Chevrons &chevrons, culi_command command, A &...values) {
        constexpr unsigned nulls = search<0>(fits<0>());
        auto call = [&](const cudaLaunchConfig_t &config) {
            chevrons(config, as_given<A>(values, is_null<nulls, I, A>())...);
        };
        culi_chevrons_call whole = {
            [](void *it, const cudaLaunchConfig_t &config) { (*static_cast<decltype(call) *>(it))(config); },
            &call, false};
        for (const bool lost : {is_lost(values, is_null<nulls, I, A>())..., false})
            whole.loses_integer |= lost;
        return culi_launch_by_chevrons(command, &whole);
    }
};

/* Takes any arguments, and gives them to chevrons. */
template <class Accepts, class Chevrons, bool NeedsAddress> struct by_chevrons {
    Chevrons chevrons;
    culi_command command;

    template <class... A> cudaError_t kernel(A &&...values) {
        static_assert(
            !NeedsAddress,
            "CUDA_BLOCK_AUTO and CUDA_BATCH_ADD need the kernel's address: give all its template arguments "
            "and all its arguments, cast an overload to its type, or use CUDA_BATCH_CAPTURE");
        return caller<Accepts, std::index_sequence_for<A...>, A...>::launch(chevrons, command, values...);
    }
};

/* Takes what has one address: a kernel, a pointer to one, or a value of a CUDA_KERNEL_TYPE. */
struct any_type {
    template <class... P> static auto take(void (*)(P...)) -> void (*)(P...);
    template <class Value> static auto take(const Value &) -> typename Value::culi_function *;
};

template <class A, class P>
using disguised = std::conditional_t<std::is_same<std::decay_t<A>, P>::value, P, const culi_only<P> &>;

/* Takes the kernel's own parameters, unless chevrons would choose otherwise for these arguments: they are
 * fewer or more, or would override a template's default. */
template <class Accepts, class Fallback, class... P> struct by_either : packer<P...> {
    template <class... A> static can_call<Accepts, disguised<A, P>...> suits(int);
    template <class... A> static std::false_type suits(long);

    Fallback fallback;
    by_either(const packer<P...> &by_address, const Fallback &other)
        : packer<P...>(by_address), fallback(other) {}

    using packer<P...>::kernel;
    template <class... A,
              class = std::enable_if_t<can_call<Accepts, P...>::value && !decltype(suits<A...>(0))::value>>
    cudaError_t kernel(A &&...values) {
        return fallback.kernel(static_cast<A &&>(values)...);
    }
};

template <class Takes, class Accepts> struct questions {
    typedef Takes takes;
    typedef Accepts accepts;
};
template <class Takes, class Accepts> questions<Takes, Accepts> ask(Takes, Accepts) { return {}; }

template <class... P> std::enable_if_t<are_bytes<shape_of<P>...>::value> copies_bytes(void (*)(P...));

/* Stands where a `typed` would. `find` gives one, if the answers to `Ask` allow it. */
template <class Ask, class Find, class Chevrons> struct either {
    typedef decltype(std::declval<Ask>()(0)) asked;
    Find find;
    Chevrons chevrons;

    template <class Fallback, class... P>
    static by_either<typename asked::accepts, Fallback, P...> join(const packer<P...> &by_address,
                                                                   const Fallback &fallback) {
        return {by_address, fallback};
    }
    template <class Fallback, class Takes = typename asked::takes,
              class = decltype(copies_bytes(std::declval<Takes>()(any_type())))>
    auto best(culi_sink *sink, void *context, const Fallback &fallback, int) {
        const culi_site site = fallback.command.site;
        return join(
            find(in_sight()).pack(sink, context, site.file, site.line, site.name, *fallback.command.config),
            fallback);
    }
    template <class Fallback> Fallback best(culi_sink *, void *, const Fallback &fallback, long) {
        return fallback;
    }

    template <bool IsAuto = false, class Sink>
    auto pack(Sink sink, void *context, const char *file, size_t line, const char *name,
              const culi_config_needs_parentheses &config) {
        const by_chevrons<typename asked::accepts, Chevrons, IsAuto || !std::is_null_pointer<Sink>::value>
            fallback = {chevrons, culi_make_command(culi_at(file, line, name), {}, &config, nullptr)};
        return best(sink, context, fallback, 0);
    }
    template <class Sink, class Config, class = std::enable_if_t<std::is_same<Config, auto_config>::value>>
    auto pack(Sink sink, void *context, const char *file, size_t line, const char *name,
              const Config &config) {
        return pack<true>(sink, context, file, line, name, config);
    }
};

/* A declared name goes by its declaration. And in a lambda's return type nvcc takes `this` for the lambda. */
constexpr bool says_this(const char *text) {
    for (; *text; text++)
        if (text[0] == 't' && text[1] == 'h' && text[2] == 'i' && text[3] == 's' && text[4] == '-')
            return true;
    return false;
}
template <class By, bool SaysThis>
using has_address = std::integral_constant<bool, SaysThis || !std::is_same<By, in_sight>::value>;

template <class By, class Ask, class Find, class Chevrons>
auto way(std::true_type, Ask, Find find, Chevrons) {
    return find(By());
}
template <class By, class Ask, class Find, class Chevrons>
either<Ask, Find, Chevrons> way(std::false_type, Ask, Find find, Chevrons chevrons) {
    return {find, chevrons};
}

} // namespace culi
} // namespace

/* The arguments stay outside these lambdas, inside which nvcc allows no extended lambda. The two questions
 * are never called: Clang cannot name a function whose type holds chevrons. */
#define CULI_LIKE_CHEVRONS(kernel, labels)                                                                 \
    [&] {                                                                                                  \
        CULI_IF_PAREN(CULI_FIRST kernel, , using namespace ::culi_declared_kernels);                       \
        typedef CULI_NAMED(kernel) culi_by;                                                                \
        return ::culi::way<culi_by>(                                                                       \
            ::culi::has_address<culi_by, ::culi::says_this(CULI_TEXT_ kernel)>(),                          \
            [&](auto) {                                                                                    \
                return ::culi::ask([](auto culi_t) -> decltype(culi_t.take(kernel)) { abort(); },          \
                                   [](auto &&...culi_a) -> decltype(kernel<<<1, 1>>>(CULI_FORWARDED)) {}); \
            },                                                                                             \
            [&](auto culi_b) { return culi_b.find(kernel, labels); },                                      \
            [&](const cudaLaunchConfig_t &culi_c, auto &&...culi_a) {                                      \
                _Pragma("GCC diagnostic push") CULI_WAS_A_CONSTANT                                         \
                    kernel<<<culi_c.gridDim, culi_c.blockDim, culi_c.dynamicSmemBytes, culi_c.stream>>>(   \
                        CULI_FORWARDED);                                                                   \
                _Pragma("GCC diagnostic pop")                                                              \
            });                                                                                            \
    }()
/* Forwarding also hides that an argument was a constant, which converts without a warning. */
#define CULI_WAS_A_CONSTANT                                     \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")
#define CULI_FORWARDED static_cast<decltype(culi_a) &&>(culi_a)...

#else
#define CULI_LIKE_CHEVRONS CULI_BY_ADDRESS /* C++11 has no generic lambdas */
#endif
