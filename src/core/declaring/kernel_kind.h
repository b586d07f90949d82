/* Finds out at compile time what the kernel of a launch in a .cu file is.
 *
 * It may be any expression: a function, a pointer, a template, several overloads, or a declared name that is
 * also any of those. C++ cannot name the type of an overloaded name, but it can pass the name to a function.
 * So the expression is given to a table of overloads, which we call a classifier, and the overload that takes
 * it tells its kind.
 *
 * pack_cu.h reads the expression with `using namespace culi_declared_kernels`. A declared name is therefore
 * always overloaded with the function that pack_cxx.h has put there, which we call its getter. */
#pragma once
#include "core/declaring/export.h"

#ifdef __CUDACC__

namespace {
namespace culi CULI_LOCAL {

/* ---- Finding a declaration ---- */

/* A macro cannot paste an expression into a name, so a declaration is found by the hash of the kernel's text.
 * What is plainly no identifier has the hash 0. */
constexpr bool ends_identifier(char c) { return c == ' ' || c == '<' || c == '('; }
constexpr uint64_t hash_from(const char *name, uint64_t sum);
constexpr uint64_t hash_on(const char *name, uint64_t sum) {
    return ends_identifier(*name)
               ? 0
               : hash_from(name + 1, (sum ^ static_cast<unsigned char>(*name)) * 0x100000001B3u);
}
constexpr uint64_t hash_from(const char *name, uint64_t sum) { return *name ? hash_on(name, sum) : sum; }
constexpr uint64_t culi_hash(const char *name) { return hash_from(name, 0xCBF29CE484222325u); }

/* CUDA_KERNEL specialises culi_by_hash for the hash of its name. Its culi_declaration is then a
 * culi_declared, which has the kernel's type and its getter. For any other hash it is not_declared. */
struct not_declared {};
template <class Function> using getter = culi_typed<Function> (*)(culi_placeholder);
template <class Function, getter<Function> Get> struct culi_declared {};
template <uint64_t Hash> struct culi_by_hash {
    typedef not_declared culi_declaration;
};

/* ---- The classifier ---- */

enum class kernel_kind {
    one_address,             /* it has one address, and the launch has an argument for each parameter */
    one_address_perhaps,     /* it has one address, but the count differs, or it has template arguments */
    no_address,              /* it is overloaded, or its template arguments must be deduced */
    declared_only,           /* it is declared, and is nothing else */
    declared_and_defined,    /* it is declared, and is also one function of the declared type */
    declared_and_overloaded, /* it is declared, and is also several functions, one of that type */
    declared_and_template,   /* likewise, but there is a template among them */
    declared_and_other       /* it is declared, and is also functions of other types only */
};
template <kernel_kind Value> using is = std::integral_constant<kernel_kind, Value>;
template <bool Condition> using only_if = typename std::enable_if<Condition>::type;

/* Each overload has one of these as its second parameter, and is given the classifier itself there. Of those
 * that can take the expression, the one with the highest rank wins. */
template <int Level> struct rank : rank<Level - 1> {};
template <> struct rank<0> {};

/* `Count` is the number of the launch's arguments, or -1 if the kernel has template arguments. If no overload
 * takes the expression, it has no address. */
template <class Declaration, int Count> struct culi_classifier : rank<5> {
    template <class... P, class = only_if<are_bytes<shape_of<P>...>::value>>
    static is<Count == int(sizeof...(P)) ? kernel_kind::one_address : kernel_kind::one_address_perhaps>
    culi_kind_of(void (*)(P...), rank<0>);
    template <class Value, class = typename Value::culi_function>
    static is<kernel_kind::one_address> culi_kind_of(const Value &, rank<0>);
};

/* For a name that was declared as `k(int)`, these find:
 *
 *     rank 5   only `void k(int)` beside the getter
 *     rank 4   the getter alone
 *     rank 3   `void k(int)` and, say, `void k(double)`
 *     rank 2   `template <class T> void k(T)`
 *     rank 1   `void k(double)` only
 *
 * The first three rely on a rule of C++: a type is deduced from an overloaded name only if no template has
 * that name, and just one of its functions fits the pattern. If none of the five fits, something in an inner
 * scope hides the declaration, and the overloads above apply. */
template <class... Declared, getter<void(Declared...)> Get, int Count>
struct culi_classifier<culi_declared<void(Declared...), Get>, Count> : culi_classifier<not_declared, Count> {
    typedef void function(Declared...);

    template <class... P, class = only_if<std::is_same<void(P...), function>::value>>
    static is<kernel_kind::declared_and_defined> culi_kind_of(void (*)(P...), rank<5>);

    template <class Result, class... P,
              class = only_if<std::is_same<Result (*)(P...), getter<function>>::value>>
    static is<kernel_kind::declared_only> culi_kind_of(Result (*)(P...), rank<4>);

    template <class Result, class = only_if<std::is_void<Result>::value>>
    static is<kernel_kind::declared_and_overloaded> culi_kind_of(Result (*)(Declared...), rank<3>);

    static is<kernel_kind::declared_and_template> culi_kind_of(function *, rank<2>);
    static is<kernel_kind::declared_and_other> culi_kind_of(getter<function>, rank<1>);
    using culi_classifier<not_declared, Count>::culi_kind_of;
};

} // namespace culi CULI_LOCAL
} // namespace

/* This is the declaration that a launch's kernel names, or else not_declared. `kernel` is in parentheses,
 * since it may hold commas. */
#define CULI_DECLARATION_OF(kernel) \
    ::culi::culi_by_hash<::culi::culi_hash(CULI_TEXT_ kernel)>::culi_declaration

#endif
