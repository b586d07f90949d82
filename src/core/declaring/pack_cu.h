/* Packing a launch in a .cu file, where it must start the kernel that chevrons would start.
 *
 * There the kernel may be any expression, and need not be declared. The macro cannot know what it is, so it
 * wraps it in generic lambdas, and lets templates find out. Only the lambdas that a launch turns out to need
 * are instantiated. So
 *
 *     CUDA_LAUNCH_TRY(scale, (4, 256), 2.0, x)
 *
 * comes to
 *
 *     culi_chooser<...>::culi_choose(
 *         lambdas that ask what `scale` is, and which arguments its chevrons accept,
 *         [&](auto finder) { return finder.culi_find(scale, "(4, 256), 2.0, x"); },
 *         [&](config, auto &...arguments) { scale<<<config>>>(arguments...); })
 *     .culi_with_config("main.cu", 12, "scale", culi_make_config(4, 256))
 *     .culi_launch_with(2.0, x)
 *
 * The chooser returns one of three objects:
 *
 * - Usually, the kernel has one address, and it is a culi_typed of pack_cxx.h.
 * - If it has no one address, it is an always_by_chevrons.
 * - If the answer depends on the arguments, it is a perhaps_by_chevrons.
 *
 * A declared kernel need not be defined in this file. So the expression is read with `using namespace
 * culi_declared_kernels`, and its name then always means something. The declared kernel's export is launched
 * only if chevrons would find nothing else under that name. */
#pragma once
#include "core/declaring/by_chevrons.h"
#include "core/declaring/kernel_kind.h"

#ifdef __CUDACC__

namespace {
namespace culi CULI_LOCAL {

/* culi_has_array returns whether a parameter list holds `x[`, as opposed to `(*x)[`. It halves the text, to
 * keep the recursion shallow. ends_name is given the character before a bracket, and returns whether a name
 * ends there. */
constexpr bool ends_name(const char *last) {
    return *last == ' ' ? ends_name(last - 1) : *last != ')' && *last != ']';
}
constexpr bool culi_has_array(const char *text, size_t size) {
    return size == 1 ? text[1] == '[' && ends_name(text)
                     : culi_has_array(text, size / 2) || culi_has_array(text + size / 2, size - size / 2);
}

/* ---- Finders ---- */

/* Each of these has a function culi_find, which makes a culi_typed of the kernel's expression. Its second
 * argument is the text of the launch's config and arguments. */

/* This takes what has one address: a kernel, a pointer to one, or a value of a CUDA_KERNEL_TYPE. One export
 * stands for all the kernels of a type, and the command has the address. */
struct address_finder {
    template <class... P>
    static CULI_NOT_INLINED culi_typed<void(P...)> culi_find(void (*kernel)(P...), const char *labels) {
        static const culi_export any = {nullptr, nullptr, 0, described<false, P...>::signature(),
                                        culi_execute};
        return {{{&any, reinterpret_cast<const void *>(kernel), any.signature, labels, CULI_ARGUMENT_LIST},
                 {},
                 nullptr}};
    }
    template <class Value>
    static culi_typed<typename Value::culi_function> culi_find(const Value &value, const char *) {
        return culi_declared_kernels::culi_of_value(value);
    }
};

/* This takes a declared name that is also a kernel of the declared type. If that kernel is the exported one,
 * the export is used, since it has the other file's signature. */
template <class Function, getter<Function> Get> struct declared_address_finder {
    static CULI_NOT_INLINED culi_typed<Function> culi_find(Function *kernel, const char *labels) {
        const culi_typed<Function> declared = Get({});
        if (declared.own.kernel.exported->handle == reinterpret_cast<const void *>(kernel))
            return declared;
        return address_finder::culi_find(kernel, labels);
    }
};

#if __cplusplus >= 201402L || defined(_MSC_VER)

/* ---- Probes ---- */

/* This holds the types of three lambdas that are never called. `Classify` gives the kernel's expression to a
 * classifier. The other two are the Accepts and the Calls of by_chevrons.h. */
template <class Classify, class Accepts, class Calls> struct probes {
    typedef Classify classify;
    typedef Accepts accepts;
    typedef Calls calls;
};
template <class Classify, class Accepts, class Calls>
probes<Classify, Accepts, Calls> culi_probes(Classify, Accepts, Calls) {
    return {};
}

/* The type that this returns is the classifier's verdict, or no_address if none of its overloads fits. */
template <class Classify, class Classifier>
auto answer(int) -> decltype(std::declval<Classify>()(Classifier()));
template <class Classify, class Classifier> is<kernel_kind::no_address> answer(long);

/* ---- How each kind is launched ---- */

/* Each `make` returns the object that takes the launch's config and arguments. `find` is a lambda that gives
 * the kernel's expression to a finder. */
template <kernel_kind Value, class Declaration> struct launch_of;

template <class Declaration> struct launch_of<kernel_kind::one_address, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &) {
        return find(address_finder());
    }
};

template <class Declaration> struct launch_of<kernel_kind::one_address_perhaps, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
        typedef unless_address_agrees<typename Probes::accepts, decltype(find(address_finder()))> rule;
        return with_rule<rule>(find(address_finder()), chevrons);
    }
};

template <class Declaration> struct launch_of<kernel_kind::no_address, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &, Chevrons &chevrons) {
        return always_by_chevrons<typename Probes::accepts, Chevrons>{chevrons, {}, false};
    }
};

template <class Function, getter<Function> Get>
struct launch_of<kernel_kind::declared_only, culi_declared<Function, Get>> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &, Chevrons &) {
        return Get({});
    }
};

/* Only chevrons can tell a kernel from a host function, so here they are compiled, and never run. Of nvcc's
 * passes, one is enough. */
template <class... P, getter<void(P...)> Get>
struct launch_of<kernel_kind::declared_and_defined, culi_declared<void(P...), Get>> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
#if defined(__CUDA_ARCH__) || !defined(__NVCC__)
        if (false)
            chevrons(1, 1, 0, nullptr, culi_unreached<P>()...);
#endif
        (void)chevrons;
        return find(declared_address_finder<void(P...), Get>());
    }
};

template <class Declaration> struct launch_of<kernel_kind::declared_and_overloaded, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
        const auto typed =
            launch_of<kernel_kind::declared_and_defined, Declaration>::template make<Probes>(find, chevrons);
        return with_rule<if_another_overload_accepts<Probes, std::decay_t<decltype(typed)>>>(typed, chevrons);
    }
};

template <class Declaration> struct launch_of<kernel_kind::declared_and_template, Declaration> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &find, Chevrons &chevrons) {
        const auto typed =
            launch_of<kernel_kind::declared_and_defined, Declaration>::template make<Probes>(find, chevrons);
        return with_rule<unless_exact<Probes, std::decay_t<decltype(typed)>>>(typed, chevrons);
    }
};

template <class Function, getter<Function> Get>
struct launch_of<kernel_kind::declared_and_other, culi_declared<Function, Get>> {
    template <class Probes, class Find, class Chevrons> static auto make(Find &, Chevrons &chevrons) {
        return with_rule<if_accepted<Probes>>(Get({}), chevrons);
    }
};

/* ---- Choosing ---- */

/* `GetProbes` is a lambda that returns the probes. */
template <class Declaration, bool MayUseThis, int Count> struct culi_chooser {
    template <class GetProbes, class Find, class Chevrons>
    static auto culi_choose(GetProbes, Find find, Chevrons chevrons) {
        typedef decltype(std::declval<GetProbes>()(0)) probes;
        typedef decltype(answer<typename probes::classify, culi_classifier<Declaration, Count>>(0)) kind;
        return launch_of<kind::value, Declaration>::template make<probes>(find, chevrons);
    }
};

/* nvcc takes `this` in a lambda's return type for the lambda itself, so an expression that may use it cannot
 * be classified. A member or a call has one address anyway. */
template <class Declaration, int Count> struct culi_chooser<Declaration, true, Count> {
    template <class GetProbes, class Find, class Chevrons>
    static auto culi_choose(GetProbes, Find find, Chevrons) {
        return find(address_finder());
    }
};

/* Returns whether a text contains a part. A character that breaks a match does not start the next one, so
 * "this-" is not found in "tthis-". That is enough for a keyword and for a single character. */
constexpr bool culi_contains(const char *text, const char *part) {
    size_t matched = 0;
    for (; *text && part[matched]; text++)
        matched = *text == part[matched] ? matched + 1 : 0;
    return !part[matched];
}

/* Returns whether a kernel's text has `this->`, or is a call, which may be of a member function. */
template <size_t Size> constexpr bool culi_may_use_this(const char (&text)[Size]) {
    const bool is_call = text[0] != '(' && text[Size - 2] == ')';
    return is_call || culi_contains(text, "this-");
}

/* The launch's arguments stay outside these lambdas, since nvcc allows no extended lambda inside them. The
 * probes stand in a lambda of their own that is never called, since Clang cannot name a function whose type
 * holds chevrons. They are mutable, or nvcc would take `this` for const in them. */
/* clang-format off */
#define CULI_FIND(kernel, labels, count)                                                                   \
    ::culi::culi_chooser<CULI_DECLARATION_OF(kernel), ::culi::culi_may_use_this(CULI_TEXT_ kernel),        \
                         ::culi::culi_contains(CULI_TEXT_ kernel, "<") ? -1 : count>::culi_choose(         \
        [&](auto) {                                                                                        \
            return ::culi::culi_probes(                                                                    \
                [&](auto culi_judge) mutable                                                               \
                    -> decltype(culi_judge.culi_kind_of(kernel, culi_judge)) {                             \
                    CULI_MENTION(kernel) ::culi::culi_never();                                             \
                },                                                                                         \
                [&](auto &&...culi_values) mutable -> decltype(kernel<<<1, 1>>>(culi_values...)) {},       \
                CULI_IF_ANY_DECLARED([&](auto &&...culi_values) mutable                                    \
                                         -> decltype(void(kernel(culi_values...))) {}, 0));                \
        },                                                                                                 \
        [&](auto culi_finder) { return culi_finder.culi_find(kernel, labels); },                           \
        [&](dim3 culi_grid, dim3 culi_block, size_t culi_shared, cudaStream_t culi_stream,                 \
            auto &...culi_values) {                                                                        \
            _Pragma("GCC diagnostic push") CULI_ALLOW_NARROWING                                            \
            kernel<<<culi_grid, culi_block, culi_shared, culi_stream>>>(culi_values...);                   \
            _Pragma("GCC diagnostic pop")                                                                  \
        })
/* clang-format on */

#else

/* C++11 has no generic lambdas, and so no launch by chevrons. The expression is classified at once, and its
 * kind picks a finder. */
template <kernel_kind Value, class Declaration> struct culi_finder_for : address_finder {
    static_assert(Value == kernel_kind::one_address || Value == kernel_kind::one_address_perhaps,
                  "a declared name that is overloaded needs C++14: use that, or launch a kernel value");
};
template <class Function, getter<Function> Get>
struct culi_finder_for<kernel_kind::declared_only, culi_declared<Function, Get>> {
    static culi_typed<Function> culi_find(getter<Function> get, const char *) { return get({}); }
};
template <class Function, getter<Function> Get>
struct culi_finder_for<kernel_kind::declared_and_defined, culi_declared<Function, Get>>
    : declared_address_finder<Function, Get> {};

template <class Answer, class Declaration> using culi_finder = culi_finder_for<Answer::value, Declaration>;

#define CULI_FIND(kernel, labels, count) CULI_FIND_IN(kernel, labels, CULI_DECLARATION_OF(kernel))
#define CULI_FIND_IN(kernel, labels, declaration)                                       \
    ::culi::culi_finder<decltype(::culi::culi_classifier<declaration, 0>::culi_kind_of( \
                            kernel, ::culi::culi_classifier<declaration, 0>())),        \
                        declaration>::culi_find(kernel, labels)

#endif

} // namespace culi CULI_LOCAL
} // namespace

/* This is the part of CUDA_KERNEL that only a .cu file has. The function is an overload of the kernel's
 * getter, and is never called. It makes nvcc put off judging chevrons on the name until it has their
 * arguments. */
#define CULI_DECLARE_FOR_CU(name, text)                                                                     \
    namespace culi_declared_kernels {                                                                       \
    CULI_STATIC int(name)(::culi::culi_placeholder, int, ...) { return 0; }                                 \
    }                                                                                                       \
    static_assert(!::culi::culi_has_array(text, sizeof text - 1), "C cannot pack x[]: write *x");           \
    template <> struct culi::culi_by_hash<::culi::culi_hash(#name)> {                                       \
        typedef ::culi::culi_declared<culi_type_of_##name, ::culi_declared_kernels::name> culi_declaration; \
    };

/* A kernel that the user has put in parentheses is not looked for among the declared ones. */
#define CULI_PACK_AMONG_DECLARED(list, ...) \
    CULI_PACK_IN(CULI_IF_PAREN(CULI_FIRST(__VA_ARGS__), CULI_SAME, CULI_AMONG_DECLARED), list, __VA_ARGS__)
#define CULI_PACK_IN(scope, list, ...) \
    scope(CULI_FIND((__VA_ARGS__), CULI_TEXT_ list, CULI_COUNT list - 1)).CULI_CALL(list, #__VA_ARGS__)
#define CULI_AMONG_DECLARED(...)                 \
    [&] {                                        \
        using namespace ::culi_declared_kernels; \
        return __VA_ARGS__;                      \
    }()

/* While no kernel is declared, a launch is simpler. The pass that compiles device code has then only to learn
 * which kernels are used, which plain chevrons tell it. */
#ifdef __CUDA_ARCH__
#define CULI_PACK_UNDECLARED(list, ...) CULI_PLAIN_CHEVRONS((__VA_ARGS__), list)
#define CULI_PLAIN_CHEVRONS(kernel, list)                                              \
    ((void)CULI_CONFIGURED(CULI_CONFIG, (CULI_FIRST list)),                            \
     kernel<<<1, 1>>>(CULI_IF_ONE(CULI_NOTHING, CULI_ARGUMENTS, CULI_SAME list) list), \
     culi_result(cudaSuccess))
#else
#define CULI_PACK_UNDECLARED(list, ...) CULI_PACK_IN(CULI_SAME, list, __VA_ARGS__)
#endif

#define CULI_PACK(list, ...) \
    CULI_IF_ANY_DECLARED(CULI_PACK_AMONG_DECLARED, CULI_PACK_UNDECLARED)(list, __VA_ARGS__)

#endif
