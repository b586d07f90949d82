/* Decides at compile time how a .cu file launches: by the kernel's address, or else by the compiler's own
 * chevrons. Those are for a deduced template or an overload, which has no one address, and for a launch in
 * which an address would lose something, as it does default arguments and destructors. */
#pragma once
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
namespace culi CULI_LOCAL {

template <class F, class... A>
auto test_call(int) -> decltype(std::declval<F>()(std::declval<A>()...), std::true_type());
template <class F, class... A> std::false_type test_call(...);
template <class F, class... A> using can_call = decltype(test_call<F, A...>(0));

CULI_OUT_OF_LINE cudaError_t launch_chevrons(launcher &own, bool lost, decltype(culi_chevrons::launch) launch,
                                             void **addresses) {
    static const culi_export unknown = {nullptr, nullptr, 0, {}, CULI_EXECUTOR(execute_chevrons)};
    culi_chevrons chevrons = {launch, addresses, lost};
    void *value = &chevrons;
    own = {&unknown, nullptr, "", own.site, own.config};
    return own.launch({0, nullptr}, &value);
}

/* Passing it on makes a literal 0 or NULL a mere integer. So where the kernel refuses the arguments as they
 * are, such an integer is a null pointer if the kernel refuses it whatever the others are. */
template <class A> constexpr bool may_be_null = std::is_same<A, int>::value || std::is_same<A, long>::value;

template <class Indices, class... A> struct arguments;
template <size_t... Index, class... A> struct arguments<std::index_sequence<Index...>, A...> {
    template <class Accepts, size_t At>
    using takes =
        can_call<Accepts, std::conditional_t<may_be_null<A> && Index != At, culi_maybe_null<A>, A>...>;

    template <class T> static T &passed(T &value, bool &, std::false_type) { return value; }
    template <class T> static std::nullptr_t passed(T &value, bool &lost, std::true_type) {
        lost |= value != 0;
        return nullptr;
    }
    template <class Accepts, class By> static cudaError_t with_nulls(By &by, A &...values) {
        return by.launch(
            passed(values, by.lost,
                   std::integral_constant<bool, may_be_null<A> && !takes<Accepts, Index>::value>())...);
    }

    /* The first address is the lambda's that holds the chevrons. */
    template <class Chevrons> static void unpack(void *const *addresses, const cudaLaunchConfig_t *config) {
        (*static_cast<Chevrons *>(addresses[0]))(
            *config, *static_cast<std::remove_reference_t<A> *>(addresses[Index + 1])...);
    }
};
template <class... A> using arguments_of = arguments<std::index_sequence_for<A...>, A...>;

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
        void *addresses[] = {&chevrons, CULI_ADDRESS(values)...};
        return launch_chevrons(own, lost, arguments_of<A...>::template unpack<Chevrons>, addresses);
    }
    template <class... A, std::enable_if_t<can_call<Accepts, A...>::value, int> = 0>
    cudaError_t kernel(A &&...values) {
        return launch(values...);
    }
    template <class... A, std::enable_if_t<!can_call<Accepts, A...>::value, int> = 0>
    cudaError_t kernel(A &&...values) {
        return arguments_of<A...>::template with_nulls<Accepts>(*this, values...);
    }
};

template <class A, class P>
using disguised = std::conditional_t<std::is_same<std::decay_t<A>, P>::value, P, const culi_only<P> &>;

/* Takes the kernel's own parameters, unless chevrons would choose otherwise for these arguments: they are
 * fewer or more, or would override a template's default. */
template <class Accepts, class Chevrons, class Typed> struct by_either;
template <class Accepts, class Chevrons, class... P>
struct by_either<Accepts, Chevrons, typed<void(P...)>> : typed<void(P...)> {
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

/* Two lambdas that are never called: one takes the kernel's address, and one its arguments. */
template <class Takes, class Accepts> struct questions {
    template <int Count> static auto is_plain(int) -> decltype(std::declval<Takes>()(any_kernel<Count>()));
    template <int Count> static std::nullptr_t is_plain(long);
    typedef Accepts accepts;
};
template <class Takes, class Accepts> questions<Takes, Accepts> ask(Takes, Accepts) { return {}; }

constexpr bool holds(const char *text, const char *part) {
    size_t matched = 0;
    for (; *text && part[matched]; text++)
        matched = *text == part[matched] ? matched + 1 : 0;
    return !part[matched];
}

/* nvcc takes `this` in a lambda's return type for the lambda. A member or a call has one address. */
template <size_t Size> constexpr bool may_use_this(const char (&text)[Size]) {
    return holds(text, "this-") || (text[0] != '(' && text[Size - 2] == ')');
}

/* A declared name goes by its declaration. */
template <class By, bool MayUseThis, int Count> struct way {
    template <class Ask, class Find, class Chevrons> static auto choose(Ask, Find find, Chevrons) {
        return find(By());
    }
};
template <int Count> struct way<in_sight, false, Count> {
    template <class Ask> using asked = decltype(std::declval<Ask>()(0));
    template <class Ask, class Answer>
    using when =
        std::enable_if_t<std::is_same<decltype(asked<Ask>::template is_plain<Count>(0)), Answer>::value, int>;

    template <class Ask, class Find, class Chevrons, when<Ask, std::true_type> = 0>
    static auto choose(Ask, Find find, Chevrons) {
        return find(in_sight());
    }
    template <class Ask, class Find, class Chevrons, when<Ask, std::false_type> = 0>
    static auto choose(Ask, Find find, Chevrons chevrons) {
        auto found = find(in_sight());
        return by_either<typename asked<Ask>::accepts, Chevrons, decltype(found)>(found, chevrons);
    }
    template <class Ask, class Find, class Chevrons, when<Ask, std::nullptr_t> = 0>
    static auto choose(Ask, Find, Chevrons chevrons) {
        return by_chevrons<typename asked<Ask>::accepts, Chevrons>{chevrons, {}, false};
    }
};

} // namespace culi CULI_LOCAL
} // namespace

/* The arguments stay outside these lambdas, inside which nvcc allows no extended lambda. Only what a launch
 * needs of them is instantiated. The questions are never called: Clang cannot name a function whose type
 * holds chevrons. They are mutable, or nvcc would take `this` for const in them. */
/* clang-format off */
#define CULI_FIND(kernel, labels, count)                                                                  \
    ::culi::way<CULI_NAMED(kernel), ::culi::may_use_this(CULI_TEXT_ kernel),                              \
                ::culi::holds(CULI_TEXT_ kernel, "<") ? -1 : count>::choose(                              \
        [&](auto) {                                                                                       \
            return ::culi::ask(                                                                           \
                [&](auto culi_t) mutable -> decltype(culi_t.take(kernel)) {                               \
                    CULI_MENTION(kernel) ::abort();                                                       \
                },                                                                                        \
                [&](auto &&...culi_a) mutable -> decltype(kernel<<<1, 1>>>(culi_a...)) {});               \
        },                                                                                                \
        [&](auto culi_b) { return culi_b.find(kernel, labels); },                                         \
        [&](const cudaLaunchConfig_t &culi_c, auto &...culi_a) {                                          \
            _Pragma("GCC diagnostic push") CULI_WAS_A_CONSTANT                                            \
            kernel<<<culi_c.gridDim, culi_c.blockDim, culi_c.dynamicSmemBytes, culi_c.stream>>>(culi_a...); \
            _Pragma("GCC diagnostic pop")                                                                 \
        })
/* clang-format on */

/* Passing it on also hides that an argument was a constant, which converts without a warning. The pragmas
 * are written out, since through CULI_PRAGMA they do not silence Clang here. */
#define CULI_WAS_A_CONSTANT                                     \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")

/* If a question is the first to name a template's instance, nvcc's stub for it says `struct pixel` for a
 * struct that has only a typedef's name. This names it before. Where there is no one instance, an older nvcc
 * takes that for an error. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && CUDART_VERSION >= 12090
#define CULI_MENTION(kernel) __attribute__((unused)) auto culi_mentioned = kernel;
#else
#define CULI_MENTION(kernel)
#endif

#elif defined(__CUDACC__) /* C++11 has no generic lambdas */

#define CULI_FIND(kernel, labels, count) CULI_NAMED(kernel)::find(kernel, labels)

#endif
