/* Decides at compile time how a .cu file launches: by the kernel's address, or else by the compiler's own
 * chevrons. Those are for a deduced template or an overload, which has no one address, and for a launch in
 * which an address would lose something, as it does default arguments and destructors. */
#pragma once
#include "core/by_chevrons.h"
#include "core/declare_cu.h"

#if defined(__CUDACC__) && (__cplusplus >= 201402L || defined(_MSC_VER))

/* An argument that a parameter of type P accepts, unless the parameter's type is deduced. */
template <class P> struct culi_only {
    culi_only(const culi_only &) = delete;
    operator P() const;
};

/* An integer that a pointer accepts too. */
template <class A> struct culi_maybe_null {
    operator A() const;
    template <class P> operator P *() const;
};

namespace {
namespace culi {

template <class F, class... A>
auto test_call(int) -> decltype(std::declval<F>()(std::declval<A>()...), std::true_type());
template <class F, class... A> std::false_type test_call(...);
template <class F, class... A> using can_call = decltype(test_call<F, A...>(0));

/* Passing it on makes a literal 0 or NULL a mere integer. So where the kernel refuses the arguments as they
 * are, such an integer is a null pointer if the kernel refuses it whatever the others are. */
template <class A> constexpr bool may_be_null = std::is_same<A, int>::value || std::is_same<A, long>::value;

template <class Accepts, class Indices, class... A> struct nulls;
template <class Accepts, size_t... I, class... A> struct nulls<Accepts, std::index_sequence<I...>, A...> {
    template <size_t At>
    using takes = can_call<Accepts, std::conditional_t<may_be_null<A> && I != At, culi_maybe_null<A>, A>...>;

    template <class T> static T &passed(T &value, bool &, std::false_type) { return value; }
    template <class T> static std::nullptr_t passed(T &value, bool &lost, std::true_type) {
        lost |= value != 0;
        return nullptr;
    }
    template <class By> static cudaError_t launch(By &by, A &...values) {
        return by.launch(
            passed(values, by.lost, std::integral_constant<bool, may_be_null<A> && !takes<I>::value>())...);
    }
};

template <class Call> void make_call(void *call, const cudaLaunchConfig_t &config) {
    (*static_cast<Call *>(call))(config);
}

/* Stands where a `typed` would, takes any arguments, and gives them to chevrons. */
template <class Accepts, class Chevrons> struct by_chevrons {
    Chevrons chevrons;
    launcher own;
    bool lost;

    template <class Config>
    by_chevrons &at(const char *file, size_t line, const char *name, const Config &config) {
        static_assert(
            !std::is_same<Config, auto_config>::value,
            "CUDA_BLOCK_AUTO needs the kernel's address: give all its template arguments, or cast an "
            "overload to its type");
        static_assert(std::is_base_of<cuda_launch_config, Config>::value, "a config needs parentheses");
        own.place(file, line, name, &config);
        return *this;
    }
    template <class... A> cudaError_t launch(A &&...values) {
        auto call = [&](const cudaLaunchConfig_t &config) { chevrons(config, values...); };
        culi_chevrons whole = {make_call<decltype(call)>, &call, lost};
        return culi_launch_by_chevrons(own.site, own.config, &whole);
    }
    template <class... A, std::enable_if_t<none<may_be_null<A>...>::value, int> = 0>
    cudaError_t kernel(A &&...values) {
        return launch(values...);
    }
    template <class... A, std::enable_if_t<!none<may_be_null<A>...>::value, int> = 0>
    cudaError_t kernel(A &&...values) {
        return with_integers<A...>(can_call<Accepts, A...>(), values...);
    }
    template <class... A> cudaError_t with_integers(std::true_type, A &...values) {
        return launch(values...);
    }
    template <class... A> cudaError_t with_integers(std::false_type, A &...values) {
        return nulls<Accepts, std::index_sequence_for<A...>, A...>::launch(*this, values...);
    }
};

template <class A, class P>
using disguised = std::conditional_t<std::is_same<std::decay_t<A>, P>::value, P, const culi_only<P> &>;

/* Takes the kernel's own parameters, unless chevrons would choose otherwise for these arguments: they are
 * fewer or more, or would override a template's default. */
template <class Accepts, class Chevrons, class... P> struct by_either : typed<void(P...)> {
    template <class... A> static can_call<Accepts, disguised<A, P>...> agrees(int);
    template <class... A> static std::false_type agrees(long);

    Chevrons chevrons;
    by_either(const typed<void(P...)> &found, Chevrons given) : typed<void(P...)>(found), chevrons(given) {}

    by_either &at(const char *file, size_t line, const char *name,
                  const culi_config_needs_parentheses &config) {
        this->own.place(file, line, name, &config);
        return *this;
    }
    using typed<void(P...)>::kernel;
    template <class... A,
              class = std::enable_if_t<!std::is_same<void(std::decay_t<A>...), void(P...)>::value>,
              class = std::enable_if_t<!decltype(agrees<A...>(0))::value && can_call<Accepts, P...>::value>>
    cudaError_t kernel(A &&...values) {
        return by_chevrons<Accepts, Chevrons>{chevrons, this->own, false}.kernel(
            static_cast<A &&>(values)...);
    }
};

/* Takes what has one address and can be copied as bytes. The answer is whether `Count` arguments are all. */
template <int Count> struct any_kernel {
    template <class... P, class = std::enable_if_t<are_bytes<shape_of<P>...>::value>>
    static std::integral_constant<bool, Count == int(sizeof...(P))> take(void (*)(P...));
    template <class Value, class = typename Value::culi_function> static std::true_type take(const Value &);
};

/* Two lambdas that are never called: one takes the kernel's address, and one the arguments that it accepts.
 */
template <class Takes, class Accepts> struct questions {
    template <int Count> static auto is_plain(int) -> decltype(std::declval<Takes>()(any_kernel<Count>()));
    template <int Count> static std::nullptr_t is_plain(long);

    template <class Find, class Chevrons> static auto route(std::true_type, Find find, Chevrons) {
        return find(in_sight());
    }
    template <class Find, class Chevrons> static auto route(std::false_type, Find find, Chevrons chevrons) {
        return either(find(in_sight()), chevrons);
    }
    template <class Find, class Chevrons>
    static by_chevrons<Accepts, Chevrons> route(std::nullptr_t, Find, Chevrons chevrons) {
        return {chevrons, {}, false};
    }
    template <class Chevrons, class... P>
    static by_either<Accepts, Chevrons, P...> either(const typed<void(P...)> &found, Chevrons chevrons) {
        return {found, chevrons};
    }
};
template <class Takes, class Accepts> questions<Takes, Accepts> ask(Takes, Accepts) { return {}; }

constexpr bool holds(const char *text, const char *part) {
    for (size_t matched = 0; *text; text++)
        if (!part[matched = *text == part[matched] ? matched + 1 : 0])
            return true;
    return false;
}

/* A declared name goes by its declaration. And in a lambda's return type, nvcc takes `this` for the lambda.
 */
template <class By, bool SaysThis, int Count> struct way {
    template <class Ask, class Find, class Chevrons> static auto choose(Ask, Find find, Chevrons) {
        return find(By());
    }
};
template <int Count> struct way<in_sight, false, Count> {
    template <class Ask, class Find, class Chevrons>
    static auto choose(Ask ask, Find find, Chevrons chevrons) {
        typedef decltype(ask(0)) asked;
        return asked::route(decltype(asked::template is_plain<Count>(0))(), find, chevrons);
    }
};

} // namespace culi
} // namespace

/* The arguments stay outside these lambdas, inside which nvcc allows no extended lambda. Only what a launch
 * needs of them is instantiated. The questions are never called: Clang cannot name a function whose type
 * holds chevrons. */
#define CULI_FIND(kernel, labels, count)                                                                    \
    [&] {                                                                                                   \
        CULI_IF_PAREN(CULI_FIRST kernel, , using namespace ::culi_declared_kernels);                        \
        return ::culi::way < CULI_NAMED(kernel), ::culi::holds(CULI_TEXT_ kernel, "this-"),                 \
               ::culi::holds(CULI_TEXT_ kernel, "<")                                                        \
                   ? -1                                                                                     \
                   : count > ::choose(                                                                      \
                                 [&](auto) {                                                                \
                                     return ::culi::ask(                                                    \
                                         [&](auto culi_t) -> decltype(culi_t.take(kernel)) {                \
                                             CULI_MENTION(kernel) abort();                                  \
                                         },                                                                 \
                                         [](auto &&...culi_a) -> decltype(kernel<<<1, 1>>>(culi_a...)) {}); \
                                 },                                                                         \
                                 [&](auto culi_b) { return culi_b.find(kernel, labels); },                  \
                                 [&](const cudaLaunchConfig_t &culi_c, auto &...culi_a) {                   \
                                     _Pragma("GCC diagnostic push") CULI_WAS_A_CONSTANT                     \
                                     kernel<<<culi_c.gridDim, culi_c.blockDim, culi_c.dynamicSmemBytes,     \
                                              culi_c.stream>>>(culi_a...);                                  \
                                     _Pragma("GCC diagnostic pop")                                          \
                                 });                                                                        \
    }()

/* Passing it on also hides that an argument was a constant, which converts without a warning. */
#define CULI_WAS_A_CONSTANT                                     \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")

/* If a question is the first to name a template's instance, nvcc's stub for it says `struct pixel` for a
 * struct that has only a typedef's name. This names it before, and is no error where there is no one
 * instance. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__)
#define CULI_MENTION(kernel) __attribute__((unused)) auto culi_mentioned = kernel;
#else
#define CULI_MENTION(kernel)
#endif

#elif defined(__CUDACC__) /* C++11 has no generic lambdas */

#define CULI_FIND(kernel, labels, count)                                             \
    [&] {                                                                            \
        CULI_IF_PAREN(CULI_FIRST kernel, , using namespace ::culi_declared_kernels); \
        return CULI_NAMED(kernel)::find(kernel, labels);                             \
    }()

#endif
