/* Launches in a .cu file that may need the compiler's own chevrons.
 *
 * A template whose arguments are deduced, or an overloaded name, has no one address. And a launch by address
 * would lose a default argument or a parameter's destructor. For these, pack_cu.h writes three lambdas round
 * the user's kernel:
 *
 *     Chevrons   launches it with any config and any arguments.
 *     Accepts    is never called, but can be called with just those arguments that its chevrons accept.
 *     Calls      is the same for a plain call, without chevrons.
 *
 * The classes here stand where a culi_typed would. Their command holds the first lambda in place of a kernel,
 * and unknown_address.h calls it. */
#pragma once
#include "core/declaring/export.h"

#if defined(__CUDACC__) && (__cplusplus >= 201402L || defined(_MSC_VER))

/* This is an argument that a parameter of type P accepts, unless the parameter's type is deduced. */
template <class P> struct culi_undeducible {
    culi_undeducible(const culi_undeducible &) = delete;
    operator P() const;
};

/* This stands for an argument of type A in a trial call. It converts to whatever A does, except to P. If A is
 * an integer it converts to pointers too, since the user may have written a literal 0. */
template <class A, class P> struct culi_all_but {
    template <class Other,
              class = std::enable_if_t<(std::is_convertible<A, Other>::value ||
                                        (std::is_integral<A>::value && std::is_pointer<Other>::value)) &&
                                       !std::is_same<Other, P>::value>>
    operator Other() const;
};

/* This is an integer that a pointer accepts too. */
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

/* A literal 0 or NULL converts to a pointer. But once a template has passed it on, it is a mere int or long,
 * and no longer does. as_literal gives such an argument that conversion back, for a trial. */
template <class A> constexpr bool may_be_null = std::is_same<A, int>::value || std::is_same<A, long>::value;
template <class A> using as_literal = std::conditional_t<may_be_null<A>, culi_maybe_null<A>, A>;

CULI_OUT_OF_LINE cudaError_t launch_chevrons(launcher &own, culi_chevrons chevrons) {
    static const culi_export no_address = {nullptr, nullptr, 0, {}, culi_execute_chevrons};
    void *value = &chevrons;
    own.kernel = {&no_address, nullptr, {}, "", CULI_PARAMETER_LIST};
    return own.launch(&value);
}

/* This has what needs both the arguments' types and their indices. */
template <class Indices, class... A> struct indexed_arguments;
template <size_t... Index, class... A> struct indexed_arguments<std::index_sequence<Index...>, A...> {
    /* This says whether the kernel accepts the argument at `At` as an integer, while each other integer may
     * pass for a null pointer. If it does not, that argument was a null pointer. */
    template <class Accepts, size_t At>
    using takes_as_it_is = can_call<Accepts, std::conditional_t<Index == At, A, as_literal<A>>...>;

    /* These turn an integer that was a null pointer into nullptr, and note if it is not 0 after all. */
    template <class T> static T &restore(T &value, bool &, std::false_type /* was_null */) { return value; }
    template <class T> static std::nullptr_t restore(T &value, bool &loses_integer, std::true_type) {
        loses_integer |= value != 0;
        return nullptr;
    }

    template <class Accepts, class Launch>
    static cudaError_t launch_with_nulls(Launch &launch, A &...values) {
        return launch.launch(restore(
            values, launch.loses_integer,
            std::integral_constant<bool, may_be_null<A> && !takes_as_it_is<Accepts, Index>::value>())...);
    }

    /* The first address is that of the Chevrons, and the arguments' follow. */
    template <class Chevrons>
    static void call_chevrons(void *const *addresses, const cudaLaunchConfig_t *config) {
        Chevrons &chevrons = *static_cast<Chevrons *>(addresses[0]);
        chevrons(config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream,
                 object_at<std::remove_reference_t<A>>(addresses[Index + 1])...);
    }
};
template <class... A> using arguments = indexed_arguments<std::index_sequence_for<A...>, A...>;

/* This takes any arguments, and gives them to the chevrons. */
template <class Accepts, class Chevrons> struct always_by_chevrons {
    Chevrons chevrons;
    launcher own;
    bool loses_integer; /* an integer that is not 0 was taken for a null pointer */

    template <class Config>
    always_by_chevrons &culi_with_config(const char *file, size_t line, const char *name,
                                         const Config &config) {
        static_assert(
            !std::is_same<Config, auto_config>::value,
            "CUDA_BLOCK_AUTO needs the kernel's address: give all its template arguments, or cast an "
            "overload to its type");
        static_assert(std::is_base_of<cuda_launch_config, Config>::value, "a config needs parentheses");
        own.place(file, line, name, &config);
        return *this;
    }

    template <class... A> cudaError_t launch(A &&...values) {
        void *addresses[] = {&chevrons, culi_address_of(values)...};
        return launch_chevrons(own,
                               {arguments<A...>::template call_chevrons<Chevrons>, addresses, loses_integer});
    }

    template <class... A, std::enable_if_t<can_call<Accepts, A...>::value, int> = 0>
    cudaError_t culi_launch_with(A &&...values) {
        return launch(values...);
    }
    template <class... A, std::enable_if_t<!can_call<Accepts, A...>::value, int> = 0>
    cudaError_t culi_launch_with(A &&...values) {
        return arguments<A...>::template launch_with_nulls<Accepts>(*this, values...);
    }
};

/* This launches a typed kernel, unless its `Rule` says that chevrons may do otherwise with the arguments. */
template <class Rule, class Typed, class Chevrons> struct perhaps_by_chevrons : Typed {
    Chevrons chevrons;
    perhaps_by_chevrons(const Typed &typed, Chevrons given) : Typed(typed), chevrons(given) {}

    perhaps_by_chevrons &culi_with_config(const char *file, size_t line, const char *name,
                                          const culi_config_needs_parentheses &config) {
        this->own.place(file, line, name, &config);
        return *this;
    }

    using Typed::culi_launch_with;
    template <class... A, class = std::enable_if_t<Rule::template needs_chevrons<A...>::value>>
    cudaError_t culi_launch_with(A &&...values) {
        return always_by_chevrons<typename Rule::accepts, Chevrons>{chevrons, this->own, false}
            .culi_launch_with(static_cast<A &&>(values)...);
    }
};

template <class Rule, class Typed, class Chevrons>
perhaps_by_chevrons<Rule, Typed, Chevrons> with_rule(const Typed &typed, Chevrons chevrons) {
    return {typed, chevrons};
}

/* ---- The rules ----
 *
 * A rule's needs_chevrons<A...> says whether a perhaps_by_chevrons must use the chevrons. A is the arguments'
 * types, and P is the typed kernel's parameters. */

template <bool Value> using truth = std::integral_constant<bool, Value>;
template <class A, class P> using is_exact = std::is_same<std::decay_t<A>, P>;

/* This is for a kernel with one address. Chevrons launch something else if the arguments are fewer or more
 * than its parameters. They also do if an argument overrides a template's default: for `template <int Size,
 * class T = float> k(T)`, the address of k<4> takes a float, but chevrons given a double launch k<4, double>.
 *
 * To find both cases, a trial call replaces each argument that needs a conversion with a culi_undeducible.
 * The chevrons are needed if that call does not compile, while one with the parameters' own types does. */
template <class Accepts, class Typed> struct unless_address_agrees;
template <class Accepts, class... P> struct unless_address_agrees<Accepts, culi_typed<void(P...)>> {
    typedef Accepts accepts;
    template <class A, class Parameter>
    using disguised =
        std::conditional_t<is_exact<A, Parameter>::value, Parameter, const culi_undeducible<Parameter> &>;
    template <class... A> static can_call<Accepts, disguised<A, P>...> agrees(int);
    template <class... A> static std::false_type agrees(long);

    template <bool AllAreExact, class... A> struct verdict : std::false_type {};
    template <class... A>
    struct verdict<false, A...> : truth<!decltype(agrees<A...>(0))::value && can_call<Accepts, P...>::value> {
    };
    template <class... A>
    using needs_chevrons = verdict<std::is_same<void(std::decay_t<A>...), void(P...)>::value, A...>;
};

/* This is for a declared name that is also functions of other types. Chevrons launch one of those if it
 * accepts the arguments.
 *
 * A host function that accepts them counts too. nvcc's host compiler resolves the name again, cannot tell a
 * kernel from a host function, and so would call that function. Sending the launch to the chevrons makes it a
 * compile error instead. */
template <class Probes> struct if_accepted {
    typedef typename Probes::accepts accepts;
    template <class... A>
    struct is_accepted
        : truth<can_call<accepts, A...>::value || can_call<typename Probes::calls, A...>::value> {};
    template <class... A>
    struct needs_chevrons : truth<is_accepted<A...>::value || is_accepted<as_literal<A>...>::value> {};
};

/* This is for a declared name that is also a template. Only arguments of just the declared types are sure to
 * choose the declared instance. */
template <class Probes, class Typed> struct unless_exact;
template <class Probes, class... P> struct unless_exact<Probes, culi_typed<void(P...)>> {
    typedef typename Probes::accepts accepts;
    template <class... A>
    struct needs_chevrons : truth<!std::is_same<void(std::decay_t<A>...), void(P...)>::value &&
                                  if_accepted<Probes>::template needs_chevrons<A...>::value> {};
};

/* This is for a declared name that is overloaded. Another overload can win only if it has another type for an
 * argument that needs a conversion. So each such argument in turn is replaced by one that converts to
 * anything but its declared type. */
template <class Probes, class Typed> struct if_another_overload_accepts;
template <class Probes, class... P> struct if_another_overload_accepts<Probes, culi_typed<void(P...)>> {
    typedef typename Probes::accepts accepts;
    typedef if_accepted<Probes> any_overload;

    template <class Indices, class... A> struct verdict;
    template <size_t... Index, class... A> struct verdict<std::index_sequence<Index...>, A...> {
        template <size_t At, class Stranger>
        using accepts_at =
            typename any_overload::template needs_chevrons<std::conditional_t<Index == At, Stranger, A>...>;
        static constexpr bool value =
            !none_of<(!is_exact<A, P>::value && accepts_at<Index, culi_all_but<A, P>>::value)...>::value;
    };

    template <class... A>
    struct needs_chevrons
        : std::conditional_t<sizeof...(A) == sizeof...(P), verdict<std::index_sequence_for<A...>, A...>,
                             typename any_overload::template needs_chevrons<A...>> {};
};

} // namespace culi CULI_LOCAL
} // namespace

#endif
