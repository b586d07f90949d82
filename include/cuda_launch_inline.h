/* Generated from src/ by `cmake -P cmake/Join.cmake`. Edit the parts there, not this file. */

/* cuda_launch_inline.h: a kernel written where it is used, as the body of a loop, with no nvcc.
 *
 * Loops:            CUDA_FOR_ALL((i), (n), (a, x, y), { y[i] += a * x[i]; });
 *                   CUDA_DO_ALL((block, thread), (blocks, 256), (y), { y[block * 256 + thread] = 0; });
 *
 * Captures:         n, (struct point *, points), (float *, x, s->x),
 *                   CUDA_CAPTURE_MACRO(AT(x, y)), CUDA_CAPTURE_CONSTANT(Q),
 *
 * Reductions:       CUDA_REDUCE(sum, total), CUDA_REDUCE_AT(max, best, where),
 *                   CUDA_REDUCE_EACH(sum, totals, row), CUDA_REDUCE_ARRAY(sum, bins, 256)
 *
 * To capture:       CUDA_DEVICE_CODE(helpers, static int square(int v) { return v * v; });
 *                   CUDA_DEVICE_ONLY_CODE(warp, static int lane(void) { return threadIdx.x % 32; });
 *
 * To compile now:   CUDA_REQUIRE(cuda_launch_inline_prepare());
 *
 * To define first:  CUDA_LAUNCH_INLINE_FLAGS, as this file's options for NVRTC, such as "-lineinfo"
 *                   CUDA_LAUNCH_ON_HOST, for ordinary loops that need no toolkit and can use OpenMP
 *
 * NVRTC compiles a body when its line is first reached. Needs CUDA 12.8 or later, NVRTC and POSIX threads.
 */
#ifndef CUDA_LAUNCH_INLINE_H
#define CUDA_LAUNCH_INLINE_H

/* ======== inline/api.h: The public names. */

/* CUDA_FOR_ALL((x[, y[, z]]), (one extent for each[, stream]), (captures), body) runs the body for each
 * element. The indices are int64_t, and the first should be the one along which memory is contiguous. The
 * body sees only its captures, of which there may be 32, as constants. `continue` ends one element.
 *
 * If every captured pointer is declared `restrict`, a large loop relies on that, and is faster. */
#define CUDA_FOR_ALL(indices, ranges, captures, ...) \
    CULI_FOR_ALL(indices, ranges, CULI_AS_ITEMS(captures), #__VA_ARGS__, __VA_ARGS__)

/* CUDA_DO_ALL((block, thread), config, (captures), body) runs the body in each thread of a launch, where it
 * may use threadIdx, shared memory, barriers and a warp's collectives. The indices are ints, which count
 * through all three axes. */
#define CUDA_DO_ALL(indices, config, captures, ...) \
    CULI_DO_ALL(indices, config, CULI_AS_ITEMS(captures), #__VA_ARGS__, __VA_ARGS__)

/* These are captures of CUDA_FOR_ALL, in which `op` is sum, min or max. Each element updates a copy of the
 * variable, and the copies are combined with its earlier value. For a number, the loop waits. For a pointer
 * to device memory, the body updates `*variable`, and the loop does not wait. Of equal values, the lowest
 * `where` wins. */
#define CUDA_REDUCE(op, variable) CULI_REDUCTION(CULI_OP_##op, _REDUCE, variable, CULI_OP_##op)
#define CUDA_REDUCE_AT(op, value, where)                                                          \
    CULI_REDUCTION(CULI_EXTREME_##op, _REDUCE_AT, value, CULI_EXTREME_##op, CULI_REDUCED(where)), \
        CULI_SECOND_CAPTURE

/* This reduces into results[index], in device memory, for each value of one of the loop's indices. */
#define CUDA_REDUCE_EACH(op, results, index) \
    CULI_REDUCTION(CULI_OP_##op, _REDUCE_EACH, results, CULI_OP_##op, index)

/* This lets the body use +=, -=, ++ and -- on any of `count` numbers in device memory. `op` is sum. */
#define CUDA_REDUCE_ARRAY(op, bins, count) \
    CULI_REDUCTION(CULI_ARRAY_OP_##op, _REDUCE_ARRAY, bins, count), CULI_SECOND_CAPTURE

/* These capture a macro or an integer constant, which goes into the kernel's source. Write a macro's name and
 * parameters as its #define does. */
#define CUDA_CAPTURE_MACRO(macro) ((_KNOWN, #macro, CULI_TEXT(macro), 0, CULI_MACRO))
#define CUDA_CAPTURE_CONSTANT(name) ((_KNOWN, #name, CULI_SPELLING(+(name)), name, CULI_CONSTANT))

/* These define functions, types and constants for each body that captures `name`, in the order of its
 * captures. The first also defines them here. The host never compiles the second. */
#define CUDA_DEVICE_CODE(name, ...) CULI_HOST_COPY(__VA_ARGS__) CULI_DEVICE_COPY(name, #__VA_ARGS__)
#define CUDA_DEVICE_ONLY_CODE(name, ...) CULI_DEVICE_COPY(name, #__VA_ARGS__)

/* cudaError_t cuda_launch_inline_prepare(void) compiles every loop of this executable or shared library, and
 * if there is a GPU, loads them on the current one. The message lists each loop that does not compile. */

/* For a system header, gcc does not list each macro on the way to an error. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

/* ======== inline/overview.h: How an inline kernel works.
 *
 * A loop's macro turns its body into a string, and notes the name and the type of each capture. When the line
 * is first reached, those become the source of a kernel, which NVRTC compiles as a module. From then on a
 * loop is a launch like any other. The rest of this header uses these words:
 *
 *     loop        One CUDA_FOR_ALL or CUDA_DO_ALL in the user's source.
 *     capture     An entry in a loop's list of what its body may use.
 *     element     One combination of a loop's indices, for which the body runs once.
 *     axis        The position of an index in its list: 0 for the first, which goes with threadIdx.x.
 *     rank        The number of a CUDA_FOR_ALL's indices. A CUDA_DO_ALL has rank 0.
 *     kept axis   The axis of the index that a CUDA_REDUCE_EACH names. The other axes are reduced away.
 *     inner axis  The axis along which a thread's own loop is unrolled.
 *     turn        One pass of that unrolled loop. It takes one or more runs of adjacent elements.
 *     variant     One way to unroll a loop. The extents and the pointers of each launch choose one.
 *     occasion    The facts about a launch by which its variant is chosen.
 *     build       A loop's compiled kernel, for one variant and one kind of device.
 *     total       A part of a reduction's result: what one thread or one block has so far.
 *     place       The `where` of a CUDA_REDUCE_AT.
 *     group       The threads whose elements go into one result.
 *     tile        The results of a CUDA_REDUCE_EACH on which a block works at one time.
 *     pool        The device memory in which blocks exchange their totals. A launch claims one slot of it.
 *
 * Apart from that, the user's program is either a GPU build or, with CUDA_LAUNCH_ON_HOST, a host build. Both
 * take the lists apart with list.h, and check and copy the captures with captures.h. The host build then goes
 * on in on_host.h. The GPU build goes through these parts:
 *
 *     on_gpu.h    The macro describes the loop in static storage, and lists the addresses of its captures.
 *     variant.h   A variant is chosen, and grid.h makes a grid for it.
 *     source.h    The first time, the variant's source is written. That file shows a whole kernel.
 *     build.h     That is compiled and loaded, and kept for as long as the process lasts.
 *     launch.h    The command goes to the core. pool.h and results.h add the memory that reductions need.
 *
 * These always hold:
 *
 * - A variant decides only speed, and the order in which a sum is added up. The one thing that it may take on
 *   trust is the user's `restrict`.
 * - A kernel's parameters are the extents, the captured and reduced variables, and then what reductions need.
 * - A loop with a reduction has blocks of 256 threads, whose sides are powers of two.
 * - A reduction's grid depends only on the launch's arguments, so the same launch gives the same bits. Bins
 *   of floats are the exception, since threads add to them atomically, in any order. */

#ifndef CUDA_LAUNCH_ON_HOST
#include "cuda_launch_module.h"
#if CUDA_LAUNCH_VERSION != 400
#error \
    "cuda_launch_inline.h and cuda_launch.h are of different versions: copy all the headers from one release"
#endif
#endif

#ifdef __cplusplus
extern "C++" {
#endif

/* ======== core/base/preprocessor.h: What the macros need of the preprocessor: a test for parentheses, a count of arguments, and a for-each.
 *
 * The test and the count work by shifting arguments. Something that may expand to an extra comma is put
 * before a list of answers, and a macro then picks the answer at a fixed place. A name that ends in an
 * underscore is a second step, which lets the arguments of the first be expanded. */

#define CULI_NOTHING(...)
#define CULI_SAME(...) __VA_ARGS__
#define CULI_CAT(a, b) CULI_CAT_(a, b)
#define CULI_CAT_(a, b) a##b
#define CULI_TEXT(...) CULI_TEXT_(__VA_ARGS__)
#define CULI_TEXT_(...) #__VA_ARGS__
#define CULI_FIRST(...) CULI_FIRST_(__VA_ARGS__, ~)
#define CULI_FIRST_(a, ...) a
#define CULI_SECOND(...) CULI_SECOND_(__VA_ARGS__, ~)
#define CULI_SECOND_(a, b, ...) b

/* CULI_IF_PAREN gives `yes` if `x` starts with a parenthesis, and otherwise `no`. Only a parenthesis makes
 * CULI_PROBE a call, and so adds a comma. */
#define CULI_IF_PAREN(x, yes, no) CULI_FOUND(CULI_PROBE x, yes, no)
#define CULI_PROBE(...) ~,
#define CULI_FOUND(probe, yes, no) CULI_THIRD(probe, yes, no, ~)
#define CULI_THIRD(a, b, c, ...) c

/* CULI_COUNT gives the number of its arguments, which is at least 1. Any number above 64 is given as 65.
 * CULI_LENGTH gives the same number as its two digits, such as (1, 2) or (, 7), which is the form that
 * CULI_EACH takes. */
#define CULI_COUNT(...) CULI_NUMBER(CULI_LENGTH(__VA_ARGS__))
#define CULI_NUMBER(length) CULI_CAT_ length
/* clang-format off */
#define CULI_LENGTH(...) CULI_LENGTH_(__VA_ARGS__, \
    (6, 4), (6, 3), (6, 2), (6, 1), (6, 0), (5, 9), (5, 8), (5, 7), (5, 6), (5, 5), (5, 4), (5, 3), (5, 2), \
    (5, 1), (5, 0), (4, 9), (4, 8), (4, 7), (4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 9), \
    (3, 8), (3, 7), (3, 6), (3, 5), (3, 4), (3, 3), (3, 2), (3, 1), (3, 0), (2, 9), (2, 8), (2, 7), (2, 6), \
    (2, 5), (2, 4), (2, 3), (2, 2), (2, 1), (2, 0), (1, 9), (1, 8), (1, 7), (1, 6), (1, 5), (1, 4), (1, 3), \
    (1, 2), (1, 1), (1, 0), (, 9), (, 8), (, 7), (, 6), (, 5), (, 4), (, 3), (, 2), (, 1), ~)
#define CULI_LENGTH_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, \
    _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, \
    _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, \
    _63, _64, n, ...) \
    CULI_SECOND(CULI_COUNTED n, (6, 5))
/* clang-format on */

/* If the list was short enough, `n` is a pair of digits such as (1, 2), and this puts it in the second place.
 * Otherwise `n` is the user's 65th argument, and the answer is (6, 5). That argument may start with a cast,
 * which is told from a pair by having no comma. */
#define CULI_COUNTED(...) ~, CULI_THIRD(__VA_ARGS__, (__VA_ARGS__), (6, 5), ~),

/* CULI_EACH(length, f, a, b, c) gives f(3, a) f(2, b) f(1, c). The first argument of `f` is a number that no
 * other element gets. A long list is taken ten at a time, and `o` is the CULI_ONES macro for what is then
 * left. */
#define CULI_EACH(length, f, ...) CULI_TENS length(f, CULI_ONES length, __VA_ARGS__, ~)
#define CULI_TENS(tens, ones) CULI_TENS_##tens
#define CULI_ONES(tens, ones) CULI_ONES_##ones
#define CULI_TENS_(f, o, ...) o(f, , __VA_ARGS__)
#define CULI_TENS_1(f, o, ...) CULI_TEN(f, 1, __VA_ARGS__) CULI_TENS_(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_2(f, o, ...) CULI_TEN(f, 2, __VA_ARGS__) CULI_TENS_1(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_3(f, o, ...) CULI_TEN(f, 3, __VA_ARGS__) CULI_TENS_2(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_4(f, o, ...) CULI_TEN(f, 4, __VA_ARGS__) CULI_TENS_3(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_5(f, o, ...) CULI_TEN(f, 5, __VA_ARGS__) CULI_TENS_4(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TENS_6(f, o, ...) CULI_TEN(f, 6, __VA_ARGS__) CULI_TENS_5(f, o, CULI_PAST_TEN(__VA_ARGS__))
#define CULI_TEN(f, row, a, ...) f(row##0, a) CULI_ONES_9(f, row, __VA_ARGS__)
#define CULI_PAST_TEN(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, ...) __VA_ARGS__
#define CULI_ONES_0(f, row, ...)
#define CULI_ONES_1(f, row, a, ...) f(row##1, a)
#define CULI_ONES_2(f, row, a, ...) f(row##2, a) CULI_ONES_1(f, row, __VA_ARGS__)
#define CULI_ONES_3(f, row, a, ...) f(row##3, a) CULI_ONES_2(f, row, __VA_ARGS__)
#define CULI_ONES_4(f, row, a, ...) f(row##4, a) CULI_ONES_3(f, row, __VA_ARGS__)
#define CULI_ONES_5(f, row, a, ...) f(row##5, a) CULI_ONES_4(f, row, __VA_ARGS__)
#define CULI_ONES_6(f, row, a, ...) f(row##6, a) CULI_ONES_5(f, row, __VA_ARGS__)
#define CULI_ONES_7(f, row, a, ...) f(row##7, a) CULI_ONES_6(f, row, __VA_ARGS__)
#define CULI_ONES_8(f, row, a, ...) f(row##8, a) CULI_ONES_7(f, row, __VA_ARGS__)
#define CULI_ONES_9(f, row, a, ...) f(row##9, a) CULI_ONES_8(f, row, __VA_ARGS__)

/* CULI_IF_ONE(one, more, list...) gives `one` if the list has a single element, and otherwise `more`. */
#define CULI_IF_ONE(one, more, ...) CULI_FOUND(CULI_CAT(CULI_ONLY_, CULI_COUNT(__VA_ARGS__)), one, more)
#define CULI_ONLY_1 ~,

/* ======== core/base/warnings.h: Turns the compiler's warnings off, or into errors, inside a macro.
 *
 * C only warns of a wrong pointer, and a kernel would then read the wrong bytes. So the macros make those
 * warnings errors for the user's arguments, and silence the ones that the macros themselves provoke. */

/* The pragma's words are turned into a string at once, so a macro called `error` cannot change them. */
#if defined(__GNUC__) || defined(__clang__)
#define CULI_PRAGMA(...) _Pragma(#__VA_ARGS__)
#else
#define CULI_PRAGMA(...)
#endif
#define CULI_PUSH_WARNINGS CULI_PRAGMA(GCC diagnostic push)
#define CULI_POP_WARNINGS CULI_PRAGMA(GCC diagnostic pop)
#define CULI_IGNORE(warning) CULI_PRAGMA(GCC diagnostic ignored warning)
#define CULI_FORBID(warning) CULI_PRAGMA(GCC diagnostic error warning)

/* In these, `treat` is CULI_IGNORE or CULI_FORBID. */
#define CULI_POINTER_WARNINGS(treat)                                                        \
    treat("-Wincompatible-pointer-types") treat("-Wint-conversion") treat("-Wpointer-sign") \
        CULI_QUALIFIER_WARNINGS(treat)
#ifdef __clang__
#define CULI_QUALIFIER_WARNINGS(treat) treat("-Wincompatible-pointer-types-discards-qualifiers")
#define CULI_IGNORE_OWN_WARNINGS \
    CULI_IGNORE("-Wshadow") CULI_IGNORE("-Wunevaluated-expression") CULI_IGNORE("-Wgnu-folding-constant")
#else
#define CULI_QUALIFIER_WARNINGS(treat) treat("-Wdiscarded-qualifiers") treat("-Wdiscarded-array-qualifiers")
#define CULI_IGNORE_OWN_WARNINGS CULI_IGNORE("-Wshadow")
#endif

/* A struct's sample, as declaring/layout.h describes it, gives an integer to members of every type, and has
 * no inner braces. These are the warnings that this provokes. */
#ifdef __clang__
#define CULI_IGNORE_SAMPLES_WARNINGS CULI_IGNORE("-Weverything") CULI_IGNORE("-Wint-conversion")
#else
#define CULI_IGNORE_SAMPLES_WARNINGS  \
    CULI_IGNORE("-Wint-conversion")   \
    CULI_IGNORE("-Woverflow")         \
    CULI_IGNORE("-Wconversion")       \
    CULI_IGNORE("-Wfloat-conversion") \
    CULI_IGNORE("-Wmissing-braces")   \
    CULI_IGNORE("-Wmissing-field-initializers") CULI_IGNORE("-Wdesignated-init") CULI_IGNORE("-Wc++-compat")
#endif

/* Both of these are the expression's value, which has that type. In CULI_STRICT a wrong pointer is an error.
 * CULI_QUIET only silences our own warnings. */
#define CULI_STRICT(type, ...) CULI_WITH_WARNINGS(CULI_POINTER_WARNINGS, type, __VA_ARGS__)
#define CULI_QUIET(type, ...) CULI_WITH_WARNINGS(CULI_NOTHING, type, __VA_ARGS__)
#if defined(__cplusplus) || !(defined(__GNUC__) || defined(__clang__))
#define CULI_WITH_WARNINGS(warnings, type, ...) __VA_ARGS__
#else
#define CULI_WITH_WARNINGS(warnings, type, ...)              \
    __extension__({                                          \
        CULI_PUSH_WARNINGS                                   \
        CULI_IGNORE_OWN_WARNINGS                             \
        warnings(CULI_FORBID) type culi_value = __VA_ARGS__; \
        CULI_POP_WARNINGS                                    \
        culi_value;                                          \
    })
#endif

/* ======== inline/list.h: Takes a loop's lists apart, for both builds.
 *
 * The user writes a capture in one of several ways. CULI_AS_ITEMS rewrites each as an item in parentheses,
 * whose first word is its form:
 *
 *     (_VARIABLE, name, type, value, copier)   a name, a pair or a triple; `copier` is a macro of captures.h
 *     (_KNOWN, "name", "text", value, kind)    a macro or a constant
 *     (_REDUCE, name, type, value, op)
 *     (_REDUCE_AT, name, type, value, op, place_name, place_type, place_value)
 *     (_REDUCE_EACH, name, type, value, op, index)
 *     (_REDUCE_ARRAY, name, type, value, count)
 *
 * A loop's macro then goes through the items several times, once for each step of its work. For a step called
 * CULI_COPY, an item of the first form becomes CULI_COPY_VARIABLE(id, name, type, value, copier). The `id` is
 * an identifier such as culi_3, which is the item's own, and from which its variables get their names. */

/* Calls a macro after its arguments have been expanded, so that one argument can become several. */
#define CULI_SPREAD(f, ...) f(__VA_ARGS__)

/* Picks one of four words by the length of a list in parentheses, which may have up to five entries. */
#define CULI_BY_LENGTH(list, one, two, three, more) CULI_SIXTH(CULI_SAME list, more, more, three, two, one, ~)
#define CULI_SIXTH(...) CULI_SIXTH_(__VA_ARGS__)
#define CULI_SIXTH_(a, b, c, d, e, f, ...) f

/* Expands f(number, item) for each item of a list in parentheses. */
#define CULI_ITEMS(f, list) CULI_EACH(CULI_LENGTH list, f, CULI_SAME list)

/* Expands f_1, f_2 or f_3, by the number of indices. Its arguments are the indices, then the ranges, and then
 * zeros, of which the first stands for a stream that the user has left out. */
#define CULI_BY_RANK(f, indices, ranges)                                                                     \
    CULI_SPREAD(CULI_BY_LENGTH(indices, f##_1, f##_2, f##_3, f##_3), CULI_SAME indices, CULI_SAME ranges, 0, \
                0, 0, 0)

/* ---- From captures to items ---- */

/* A blank capture stays blank. A public macro such as CUDA_REDUCE has made its item already, and has put it
 * in a second pair of parentheses, so that it is a list of one. */
#define CULI_AS_ITEMS(captures) (CULI_ITEMS(CULI_REWRITE, captures))
#define CULI_REWRITE(n, capture) CULI_IF_PAREN(capture, CULI_REWRITE_LIST, CULI_REWRITE_NAME)(capture),
#define CULI_REWRITE_NAME(name) CULI_IF_PAREN(CULI_BLANK_##name, , (_VARIABLE, name, , name, CULI_COPY_BARE))
#define CULI_BLANK_ ()
#define CULI_REWRITE_LIST(list) \
    CULI_REWRITE_BY(CULI_BY_LENGTH(list, CULI_SINGLE, CULI_PAIR, CULI_TRIPLE, CULI_ODD), list)
#define CULI_REWRITE_BY(f, list) f list
#define CULI_SINGLE(item) CULI_IF_PAREN(item, item, CULI_ODD(~))
#define CULI_PAIR(type, name) (_VARIABLE, name, type, name, CULI_COPY_PAIR)
#define CULI_TRIPLE(type, name, value) (_VARIABLE, name, type, value, CULI_COPY_TRIPLE)
#define CULI_ODD(...) CULI_WRONG(in_parentheses_a_capture_has_a_type_and_a_name_then_perhaps_a_value)

/* A mistake becomes a constant whose value is an undeclared name, which the compiler quotes. */
#define CULI_WRONG(words) (_KNOWN, "", "", words, CULI_CONSTANT)

/* A known `op` expands to something in parentheses, and any other stays a word. */
#define CULI_OP_sum (CULI_SUM)
#define CULI_OP_min (CULI_MIN)
#define CULI_OP_max (CULI_MAX)
#define CULI_EXTREME_min CULI_OP_min
#define CULI_EXTREME_max CULI_OP_max
#define CULI_ARRAY_OP_sum CULI_OP_sum

/* Makes the item of a reduction, or of a mistake if `op` is not known. */
#define CULI_REDUCTION(op, form, variable, ...)          \
    (CULI_IF_PAREN(                                      \
        op, (form, CULI_REDUCED(variable), __VA_ARGS__), \
        CULI_WRONG(a_reduction_is_sum_or_min_or_max_and_with_a_place_min_or_max_and_of_an_array_sum)))

/* Gives the name, the type and the value of a reduced variable. The user has written it as a name, a pair or
 * a triple. */
#define CULI_REDUCED(variable) \
    CULI_NAME_FIRST(CULI_IF_PAREN(variable, variable, (CULI_TYPE_OF(variable), variable)))
#define CULI_NAME_FIRST(list) CULI_NAME_FIRST_ list
#define CULI_NAME_FIRST_(type, ...) CULI_FIRST(__VA_ARGS__), type, CULI_SECOND(__VA_ARGS__, __VA_ARGS__)

/* A place and a count of bins are parameters of the kernel too. Their macros add this blank to the list, so
 * that they count towards the 32 captures. */
#define CULI_SECOND_CAPTURE

/* ---- From items to steps ---- */

/* A step is used with CULI_ITEMS, and needs a macro for every form. It is defined like this:
 *
 *     #define CULI_COPY(n, item) CULI_BY_FORM(CULI_COPY, n, item) */
#define CULI_BY_FORM(step, n, item) \
    CULI_IF_PAREN(item, CULI_OPEN_ITEM, CULI_NOTHING)(step, culi_##n, CULI_SAME item)
#define CULI_OPEN_ITEM(...) CULI_TAKE_STEP(__VA_ARGS__)
#define CULI_TAKE_STEP(step, id, form, ...) step##form(id, __VA_ARGS__)

/* ======== inline/types.h: Asks the host's compiler about the type of a capture, for both builds.
 *
 * C has _Generic and gcc's builtins for that, and C++ has templates. Each language defines the same macros,
 * none of which evaluates x:
 *
 *     CULI_TYPE_OF(x)        the type of a copy of x, which has no qualifiers
 *     CULI_IS(x, type)       whether that is this type
 *     CULI_SPELLING(x)       what the device calls that type, or "" if it is not in CULI_BARE_TYPES
 *     CULI_IS_SPELLED(x)     whether it has such a spelling
 *     CULI_IS_ARRAY(x)       whether x is an array
 *     CULI_IS_RESTRICT(x)    whether x is a pointer that is declared restrict
 *     CULI_POINTEE_SIZE(x)   the size of what x points to, which is 1 for void; or 0 if x is no pointer
 *     CULI_IS_NAME("x")      whether the text is an identifier
 *
 * CULI_RULE(condition, subject, words) is a static assertion, whose message is its last two arguments joined.
 * The words are written as one identifier, since old C can show them only as the name of a field. */

#ifdef __cplusplus
#include <type_traits>
#endif

/* A body may use these on the device, so the host's copy of it may too. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This is the type of a CUDA_DEVICE_CODE's name. */
struct culi_code {
    const char *text, *file;
    int line;
    int packing; /* the most alignment that #pragma pack allows where the code stands */
};

/* A capture that is a bare name may have these types. Each is given to `f` with what the device calls it. */
#define CULI_BARE_TYPES(f)                \
    CULI_NUMBER_TYPE(f, bool, "bool")     \
    CULI_NUMBER_TYPE(f, char, "char")     \
    CULI_NUMBER_TYPE(f, float, "float")   \
    CULI_NUMBER_TYPE(f, double, "double") \
    CULI_INTEGER_TYPES(f, char)           \
    CULI_INTEGER_TYPES(f, short)          \
    CULI_INTEGER_TYPES(f, int)            \
    CULI_INTEGER_TYPES(f, long)           \
    CULI_INTEGER_TYPES(f, long long)      \
    CULI_HALF_TYPES(f) CULI_POINTER_TYPES(f, void, "void") f(struct culi_code, "culi_code")
#define CULI_NUMBER_TYPE(f, type, text) f(type, text) CULI_POINTER_TYPES(f, type, text)
#define CULI_POINTER_TYPES(f, type, text)                                                              \
    f(type *, text " *") f(const type *, "const " text " *") f(volatile type *, "volatile " text " *") \
        f(const volatile type *, "const volatile " text " *")
#define CULI_INTEGER_TYPES(f, type) \
    CULI_NUMBER_TYPE(f, signed type, "signed " #type) CULI_NUMBER_TYPE(f, unsigned type, "unsigned " #type)
#ifdef CUDA_LAUNCH_H
#define CULI_HALF_TYPES(f)                              \
    CULI_NUMBER_TYPE(f, __half, "__half")               \
    CULI_NUMBER_TYPE(f, __half2, "__half2")             \
    CULI_NUMBER_TYPE(f, __nv_bfloat16, "__nv_bfloat16") \
    CULI_NUMBER_TYPE(f, __nv_bfloat162, "__nv_bfloat162")
#else
#define CULI_HALF_TYPES(f)
#endif

#ifndef __cplusplus

#define CULI_IN_C 1

/* A comma drops qualifiers, and turns an array into a pointer. */
#define CULI_TYPE_OF(x) __typeof__(((void)0, x))
#define CULI_IS(x, type) __builtin_types_compatible_p(CULI_TYPE_OF(x), type)
#define CULI_TYPEDEF(type, name) typedef __typeof__(type) name;
#define CULI_IS_REFERENCE(type) 0
#define CULI_IS_ARRAY(x) !CULI_IS(x, __typeof__(x))

#define CULI_SPELLING(x) (__extension__ _Generic(x, CULI_BARE_TYPES(CULI_SPELL) default: ""))
#define CULI_SPELL(type, text) __typeof__(type) : text,
#define CULI_IS_SPELLED(x) (sizeof CULI_SPELLING(x) > 1)

#define CULI_IS_POINTER(x) (__builtin_classify_type(x) == __builtin_classify_type((void *)0))
#define CULI_AS_POINTER(x) __builtin_choose_expr(CULI_IS_POINTER(x), x, (char *)0)
#define CULI_POINTEE_SIZE(x) (CULI_IS_POINTER(x) * __extension__ sizeof *CULI_AS_POINTER(x))

/* Naming `restrict` is an error for some types. So this asks whether x has a qualifier that is none of the
 * other three. */
#define CULI_IS_RESTRICT(x) \
    __extension__ CULI_HAS_FOURTH_QUALIFIER(__typeof__(CULI_AS_POINTER(x)), CULI_TYPE_OF(CULI_AS_POINTER(x)))
#define CULI_HAS_FOURTH_QUALIFIER(declared, plain)                                       \
    (!__builtin_types_compatible_p(const volatile declared *, const volatile plain *) && \
     !__builtin_types_compatible_p(const volatile declared *, const volatile _Atomic plain *))

/* Gives the address of x if it is a number, and otherwise x itself. The branch that is not chosen must
 * compile too, and a pointer may be an expression that has no address; hence the inner choice. */
#define CULI_POINTER_TO(is_number, x) \
    __builtin_choose_expr(is_number, &__builtin_choose_expr(is_number, x, *(int *)0), x)

/* Before C11, glibc may replace _Static_assert with a macro that drops the message. The compiler does quote
 * the name of a bit-field whose width is negative. */
#ifdef _Static_assert
#define CULI_RULE(condition, subject, words) (void)sizeof(struct { unsigned words : (condition) ? 1 : -1; });
#define CULI_IS_NAME(text) 1
#else
#define CULI_RULE(condition, subject, words) __extension__ _Static_assert(condition, #subject #words);
#define CULI_IS_NAME(text)                                                                              \
    (__builtin_memcmp(text, "0", 1) < 0 || __builtin_memcmp(text, "9", 1) > 0) &&                       \
        !__builtin_strchr(text, '-') && !__builtin_strchr(text, '.') && !__builtin_strchr(text, '[') && \
        !__builtin_strchr(text, '(') && !__builtin_strchr(text, ' ')
#endif

#else

namespace culi_inline {

/* These two are only declared, for decltype. Unlike std::decay, the first drops __restrict. */
template <class T> T culi_copy_of(T);
template <class T> T &culi_some();

template <class A, class B> constexpr bool culi_are_same() { return std::is_same<A, B>::value; }
template <class T> constexpr bool culi_is_reference() { return std::is_reference<T>::value; }
template <class T> constexpr bool culi_is_array() {
    return std::is_array<typename std::remove_reference<T>::type>::value;
}

template <class T> struct culi_restricted : std::false_type {};
template <class T> struct culi_restricted<T *__restrict> : std::true_type {};
template <class T> struct culi_restricted<T *const __restrict> : std::true_type {};

/* A reference to a restrict pointer promises nothing, since two of them may be one pointer. */
template <class T> constexpr bool culi_is_restrict() { return culi_restricted<T>::value; }

template <class T> struct culi_pointee {
    static constexpr size_t culi_size = 0;
};
template <class T> struct culi_pointee<T *> {
    static constexpr size_t culi_size =
        sizeof(typename std::conditional<std::is_object<T>::value, T, char>::type);
};

template <bool> struct culi_is_number {};
template <class T> T *culi_pointer_to(culi_is_number<true>, T &number) { return &number; }
template <class T> T culi_pointer_to(culi_is_number<false>, T pointer) { return pointer; }

/* A backslash or a high bit is part of a character that is not ASCII. */
constexpr bool culi_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '\\' ||
           (c & 0x80);
}
constexpr bool culi_is_rest_of_name(const char *rest) {
    return !*rest ||
           ((culi_is_letter(*rest) || (*rest >= '0' && *rest <= '9')) && culi_is_rest_of_name(rest + 1));
}
constexpr bool culi_is_identifier(const char *text) {
    return culi_is_letter(*text) && culi_is_rest_of_name(text);
}

template <class T, class = void> struct culi_spelled {
    static constexpr const char *culi_text = "";
};
#define CULI_SPELL(type, words)                         \
    template <> struct culi_spelled<type> {             \
        static constexpr const char *culi_text = words; \
    };
CULI_BARE_TYPES(CULI_SPELL)
CULI_NUMBER_TYPE(CULI_SPELL, wchar_t, "wchar_t")
CULI_NUMBER_TYPE(CULI_SPELL, char16_t, "char16_t")
CULI_NUMBER_TYPE(CULI_SPELL, char32_t, "char32_t")
#ifdef __cpp_char8_t
CULI_NUMBER_TYPE(CULI_SPELL, char8_t, "char8_t")
#endif

/* A plain enum is spelled as the type that it has in arithmetic, which is usually int even if its underlying
 * type is unsigned. One that is narrower than an int is spelled as its underlying type, to keep its size. */
template <class T>
struct culi_spelled<
    T, typename std::enable_if<std::is_enum<T>::value && std::is_convertible<T, int>::value>::type>
    : culi_spelled<typename std::conditional<sizeof(T) < sizeof(int), typename std::underlying_type<T>::type,
                                             decltype(+culi_some<T>())>::type> {};

} // namespace culi_inline

#define CULI_IN_C 0
#define CULI_TYPE_OF(x) decltype(::culi_inline::culi_copy_of(x))
#define CULI_IS(x, type) \
    (::culi_inline::culi_are_same<CULI_TYPE_OF(x), CULI_TYPE_OF(::culi_inline::culi_some<type>())>())

/* C's form would not do here, since in a template nvcc garbles __typeof__(decltype(x)). */
#define CULI_TYPEDEF(type, name) using name = type;

#define CULI_IS_REFERENCE(type) ::culi_inline::culi_is_reference<type>()
#define CULI_IS_ARRAY(x) ::culi_inline::culi_is_array<decltype(x)>()
#define CULI_SPELLING(x) ::culi_inline::culi_spelled<CULI_TYPE_OF(x)>::culi_text
#define CULI_IS_SPELLED(x) (*CULI_SPELLING(x) != '\0')
#define CULI_POINTEE_SIZE(x) ::culi_inline::culi_pointee<CULI_TYPE_OF(x)>::culi_size
#define CULI_IS_RESTRICT(x) ::culi_inline::culi_is_restrict<decltype(x)>()
#define CULI_POINTER_TO(is_number, x) \
    ::culi_inline::culi_pointer_to(::culi_inline::culi_is_number<is_number>(), x)
#define CULI_RULE(condition, subject, words) static_assert(condition, #subject #words);
#define CULI_IS_NAME(text) ::culi_inline::culi_is_identifier(text)

#endif

/* ======== inline/captures.h: Checks a loop's lists at compile time, and copies its captures, for both builds.
 *
 * Each capture is evaluated once, into a variable that has the item's id for a name. For a reduction, that
 * variable is a pointer to the reduced number or numbers. */

/* An extent passes through a double, which is exact up to 2^53. */
#define CULI_MAX_EXTENT 9007199254740991.

enum { CULI_MAX_CAPTURES = 32 };

enum culi_operation {
    CULI_NOT_REDUCED,
    CULI_SUM,
    CULI_MIN,
    CULI_MAX,
    CULI_PLACE /* the `where` of a CUDA_REDUCE_AT */
};

/* ---- The loop as a whole ---- */

#define CULI_CHECK_FOR_ALL(indices, ranges, captures)                                                       \
    CULI_RULE(CULI_COUNT indices <= 3 &&                                                                    \
                  (CULI_COUNT ranges == CULI_COUNT indices || CULI_COUNT ranges == CULI_COUNT indices + 1), \
              , give_one_to_three_indices_and_one_extent_for_each_then_perhaps_a_stream)                    \
    enum { CULI_ITEMS(CULI_NAME_AXIS, indices) culi_kept_axes = 0 CULI_ITEMS(CULI_KEPT, captures) };        \
    CULI_RULE((culi_kept_axes & (culi_kept_axes - 1)) == 0, ,                                               \
              each_CUDA_REDUCE_EACH_of_a_loop_must_name_the_same_index_so_write_two_loops)

/* Each index gets an enumerator, whose value is its axis. If a CUDA_REDUCE_EACH names something that is no
 * index, the compiler quotes the enumerator's name as undeclared. */
#define CULI_NAME_AXIS(n, index) CULI_AXIS_OF(index),
#define CULI_AXIS_OF(index) culi_the_loop_needs_an_index_called_##index

/* This step gives a bit for the axis of each CUDA_REDUCE_EACH. */
#define CULI_KEPT(n, item) CULI_BY_FORM(CULI_KEPT, n, item)
#define CULI_KEPT_VARIABLE CULI_NOTHING
#define CULI_KEPT_KNOWN CULI_NOTHING
#define CULI_KEPT_REDUCE CULI_NOTHING
#define CULI_KEPT_REDUCE_AT CULI_NOTHING
#define CULI_KEPT_REDUCE_EACH(id, name, type, value, op, index) | 1 << CULI_AXIS_OF(index)
#define CULI_KEPT_REDUCE_ARRAY CULI_NOTHING

#define CULI_CHECK_DO_ALL(indices, captures)                                        \
    CULI_RULE(CULI_COUNT indices == 2, , name_two_indices_the_block_and_the_thread) \
    CULI_ITEMS(CULI_UNREDUCED, captures)

/* This step refuses each reduction. */
#define CULI_UNREDUCED(n, item) CULI_BY_FORM(CULI_UNREDUCED, n, item)
#define CULI_UNREDUCED_VARIABLE CULI_NOTHING
#define CULI_UNREDUCED_KNOWN CULI_NOTHING
#define CULI_UNREDUCED_REDUCE(id, name, ...) CULI_RULE(0, name, _is_reduced_which_needs_CUDA_FOR_ALL)
#define CULI_UNREDUCED_REDUCE_AT CULI_UNREDUCED_REDUCE
#define CULI_UNREDUCED_REDUCE_EACH CULI_UNREDUCED_REDUCE
#define CULI_UNREDUCED_REDUCE_ARRAY CULI_UNREDUCED_REDUCE

/* This step copies each capture. The list of items ends with a comma, so its count is one too high. */
#define CULI_COPY_ALL(captures)                                                                 \
    CULI_RULE(CULI_COUNT captures <= CULI_MAX_CAPTURES + 1, , a_body_takes_at_most_32_captures) \
    CULI_ITEMS(CULI_COPY, captures)
#define CULI_COPY(n, item) CULI_BY_FORM(CULI_COPY, n, item)

/* ---- Variables and constants ---- */

/* Nothing is copied. This only checks for an integer constant, since nothing else can be an enumerator's
 * value. */
#define CULI_COPY_KNOWN(id, name, text, value, kind) enum { id = (value) % 1 };

#define CULI_COPY_VARIABLE(id, name, type, value, copier) \
    copier(id, name, type, value) CULI_CHECK_CAPTURE(id, name)

#define CULI_COPY_BARE(id, name, type, value)                       \
    CULI_COPY_VALUE(id, name, value)                                \
    CULI_RULE(CULI_IS_SPELLED(id) || CULI_IS_LONG_DOUBLE(id), name, \
              _is_no_number_or_pointer_to_one_so_capture_it_as_a_pair_with_a_type_from_CUDA_DEVICE_CODE)

#define CULI_COPY_PAIR(id, name, type, value)                                          \
    CULI_COPY_VALUE(id, name, value)                                                   \
    CULI_RULE(CULI_IS(value, type), name, _does_not_have_the_type_that_its_pair_gives) \
    CULI_RULE(!CULI_IS_REFERENCE(type), name, _is_copied_so_its_type_cannot_be_a_reference)

#define CULI_COPY_TRIPLE(id, name, type, value)           \
    CULI_TYPEDEF(type, id##_type)                         \
    id##_type id##_value = CULI_STRICT(id##_type, value); \
    CULI_COPY_PAIR(id, name, type, id##_value)

/* A triple's pointer is restrict if its type says so. Any other goes by its variable's declaration. */
#define CULI_COPY_VALUE(id, name, value)                 \
    CULI_REFUSE_ARRAY(name, value)                       \
    enum { id##_is_restrict = CULI_IS_RESTRICT(value) }; \
    CULI_TYPE_OF(value) id = value;

#define CULI_REFUSE_ARRAY(name, value) \
    CULI_RULE(!CULI_IS_ARRAY(value), name, _is_an_array_so_capture_a_pointer_to_memory_on_the_device)

#define CULI_CHECK_CAPTURE(id, name)                                                                   \
    CULI_RULE(CULI_IS_NAME(#name), name, _is_no_name_so_capture_it_as_a_triple_of_type_name_and_value) \
    CULI_RULE(!CULI_IS_LONG_DOUBLE(id), name, _is_a_long_double_which_a_gpu_does_not_have)
#define CULI_IS_LONG_DOUBLE(x) \
    (CULI_IS(x, long double) || CULI_IS(x, long double *) || CULI_IS(x, const long double *))

/* ---- Reductions ---- */

/* Tells whether the user has given a number, and not a pointer. It asks about a pointer to the given type,
 * since a pointer to a number has a spelling, and a pointer to a pointer has none. */
#define CULI_IS_NUMBER(id) CULI_IS_SPELLED((id##_type *)0)

#define CULI_COPY_REDUCE(id, name, type, value, op)                                           \
    CULI_TYPEDEF(type, id##_type)                                                             \
    CULI_RULE(CULI_IS(value, id##_type), name, _does_not_have_the_type_that_its_triple_gives) \
    CULI_REFUSE_ARRAY(name, value)                                                            \
    CULI_TYPE_OF(CULI_POINTER_TO(CULI_IS_NUMBER(id), value))                                  \
    id = CULI_POINTER_TO(CULI_IS_NUMBER(id), value);                                          \
    CULI_CHECK_CAPTURE(id, name)                                                              \
    CULI_RULE(CULI_IS_SPELLED(id) && !CULI_IS(id, void *), name,                              \
              _is_reduced_so_it_must_be_a_number_or_a_pointer_to_one_so_reduce_each_member_as_a_triple)

#define CULI_COPY_REDUCE_AT(id, name, type, value, op, place_name, place_type, place_value) \
    CULI_COPY_REDUCE(id, name, type, value, op)                                             \
    CULI_COPY_REDUCE(id##_at, place_name, place_type, place_value, op)                      \
    CULI_RULE(!CULI_IS(*id##_at, float) && !CULI_IS(*id##_at, double), place_name,          \
              _is_a_place_so_it_must_be_an_integer)

#define CULI_COPY_REDUCE_EACH(id, name, type, value, op, index) \
    CULI_COPY_REDUCE(id, name, type, value, op)                 \
    CULI_RULE(!CULI_IS_NUMBER(id), name, _holds_many_results_so_it_must_be_a_pointer)

/* A device has no atomic addition for a narrower integer, and a 16-bit float would soon stop growing. */
#define CULI_COPY_REDUCE_ARRAY(id, name, type, value, count)                           \
    CULI_COPY_REDUCE_EACH(id, name, type, value, ~, ~)                                 \
    CULI_RULE(sizeof *id >= 4, name, _is_too_narrow_for_bins_so_use_an_int_or_a_float) \
    const double id##_count = (double)(count);

/* ---- CUDA_DEVICE_CODE ---- */

#ifdef __NVCC__
#define CULI_NVCC CULI_PRAGMA
#else
#define CULI_NVCC(text)
#endif

/* These are errors on the device, so the host's copy of a body or a function has them too. */
#define CULI_FORBID_WRONG_CODE \
    CULI_FORBID("-Wformat")    \
    CULI_FORBID("-Wreturn-type")

/* Defines the code for the host, which need not use all that the device does. nvcc's warning 177 is about
 * what is unused. */
#define CULI_HOST_COPY(...)                \
    CULI_PUSH_WARNINGS                     \
    CULI_IGNORE("-Wunused-function")       \
    CULI_IGNORE("-Wunused-variable")       \
    CULI_IGNORE("-Wunused-const-variable") \
    CULI_FORBID_WRONG_CODE                 \
    CULI_NVCC(nv_diagnostic push)          \
    CULI_NVCC(nv_diag_suppress 177)        \
    __VA_ARGS__                            \
    CULI_NVCC(nv_diagnostic pop)           \
    CULI_POP_WARNINGS

/* Defines a struct whose alignment shows any #pragma pack that is in force here. */
#define CULI_SHOW_PACKING(tag)   \
    struct tag {                 \
        long double culi_widest; \
    };

/* Defines `name` as the code's text. */
#define CULI_DEVICE_COPY(name, text)                 \
    CULI_SHOW_PACKING(culi_packing_of_##name)        \
    __extension__ static const struct culi_code name \
        __attribute__((__unused__)) = {text, __FILE__, __LINE__, __alignof__(struct culi_packing_of_##name)}

/* ======== inline/overlap.h: Finds two reductions of one loop whose results share memory, for both builds.
 *
 * Each would start from the same earlier value, and the one that is written last would undo the other. Bins
 * are only ever added to, so they may overlap other bins. */

/* This is the memory of one reduction's results. */
struct culi_results_span {
    const char *name;
    uintptr_t start, end;
    bool has_bins;
};

static inline struct culi_results_span culi_span_of(const char *name, const volatile void *start, size_t size,
                                                    bool has_bins) {
    const struct culi_results_span span = {name, (uintptr_t)start, (uintptr_t)start + size, has_bins};
    return span;
}

/* Returns a span before spans[last] that must not overlap that one and does, or NULL. */
static inline const struct culi_results_span *culi_find_overlap(const struct culi_results_span *spans,
                                                                size_t last) {
    for (size_t i = 0; i < last; i++) {
        const uintptr_t start = spans[i].start > spans[last].start ? spans[i].start : spans[last].start;
        const uintptr_t end = spans[i].end < spans[last].end ? spans[i].end : spans[last].end;
        if (start < end && !(spans[i].has_bins && spans[last].has_bins))
            return &spans[i];
    }
    return NULL;
}

/* ======== inline/tokens.h: Splits the text of a body into tokens, for both builds.
 *
 * The preprocessor has made that text: it is one line, and has no comments. A token here is a word, a number,
 * a literal, or any other single character. */

/* After the last token comes one of length 0. */
struct culi_token {
    const char *start;
    size_t length;
};

static inline bool culi_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool culi_is_in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || culi_is_digit(c) || c == '_' || c == '$' ||
           (c & 0x80);
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): the analyser does not know where strspn stops. */

static inline const char *culi_end_of_literal(const char *at) {
    const char quote = *at++;
    for (; *at && *at != quote; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

/* Returns the end of a word. A raw string is not parsed: it and all the rest of the text become one token. */
static inline const char *culi_end_of_word(const char *at) {
    static const char *const raw_starts[] = {"R\"", "LR\"", "uR\"", "UR\"", "u8R\""};
    for (size_t i = 0; i < sizeof raw_starts / sizeof *raw_starts; i++)
        if (strncmp(at, raw_starts[i], strlen(raw_starts[i])) == 0)
            return at + strlen(at);
    while (culi_is_in_word(*at))
        at++;
    return at;
}

static inline bool culi_starts_number(const char *at) {
    return culi_is_digit(at[0]) || (at[0] == '.' && culi_is_digit(at[1]));
}

/* A number may hold a point, an exponent with a sign, and in C++ apostrophes. */
static inline const char *culi_end_of_number(const char *at) {
    while (culi_is_in_word(*at) || *at == '.' || *at == '\'' ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return at;
}

/* Returns the first token of a text. */
static inline struct culi_token culi_first_token(const char *text) {
    const char *start = text + strspn(text, " ");
    const char *end = *start ? start + 1 : start;
    if (*start == '"' || *start == '\'')
        end = culi_end_of_literal(start);
    else if (culi_starts_number(start))
        end = culi_end_of_number(start);
    else if (culi_is_in_word(*start))
        end = culi_end_of_word(start);
    const struct culi_token token = {start, (size_t)(end - start)};
    return token;
}

/* NOLINTEND(clang-analyzer-security.ArrayBound) */

static inline struct culi_token culi_next_token(struct culi_token token) {
    return culi_first_token(token.start + token.length);
}

static inline bool culi_token_is(struct culi_token token, const char *text) {
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

/* Takes an opening parenthesis or bracket, and returns the token that closes it. */
static inline struct culi_token culi_closing_token(struct culi_token token) {
    for (int depth = 0; token.length; token = culi_next_token(token)) {
        depth += *token.start == '(' || *token.start == '[';
        depth -= *token.start == ')' || *token.start == ']';
        if (depth == 0)
            break;
    }
    return token;
}

#ifdef CUDA_LAUNCH_ON_HOST

/* ======== inline/host_checks.h: What the host build checks as it runs.
 *
 * On the device, a body sees a reduction as an object that allows only the right uses. C has no such objects,
 * so on the host it sees a pointer. A loop's first run therefore reads the text of its body, and looks at
 * each use of the reduced name. A failure ends the program, since the host build has no cudaError_t to
 * return. */

/* Ends the program with a message. `place` is the loop's file and line. `subject` is the name that the words
 * are about, or "". */
__attribute__((__noreturn__)) static inline void culi_stop(const char *place, const char *subject,
                                                           const char *words) {
    fprintf(stderr, "%s: error: %s%s\n", place, subject, words);
    exit(EXIT_FAILURE);
}

static inline int64_t culi_checked_range(double range, double most, const char *place) {
    char words[128];
    if (range >= 0 && range <= most)
        return (int64_t)range;
    snprintf(words, sizeof words, "a range is %.17g; it must be from 0 to %.17g", range, most);
    culi_stop(place, "", words);
}

__attribute__((__noreturn__)) static inline void culi_stop_for_leaving(const char *place) {
    culi_stop(place, "", "a body left its loop; end an element with continue");
}

/* This is the cleanup function of `culi_unended`, so it runs however a loop's block is left. A loop that has
 * reached its end has cleared that variable. */
static inline void culi_check_ended(const char **place) {
    if (*place)
        culi_stop_for_leaving(*place);
}

/* Returns zeroed memory for `count` things, and one more. */
static inline void *culi_allocate(int64_t count, size_t size, const char *place) {
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        culi_stop(place, "", "the host is out of memory");
    return memory;
}

/* Adds a reduction's results to the loop's list, and stops if they overlap any that are there. */
#define CULI_CHECK_RESULTS(id, name, count, are_bins)                                                   \
    culi_reduced[culi_reduced_count] = culi_span_of(#name, id, sizeof *id * (size_t)(count), are_bins); \
    if (culi_find_overlap(culi_reduced, culi_reduced_count++))                                          \
        culi_stop(culi_place, #name, " overlaps another reduction of this loop; give each its own memory");

/* ---- Uses of a reduced name ---- */

/* This is one use of a name in a body. Macros add parentheses, so those round the name are passed over. */
struct culi_use {
    const char *body;
    const char *start; /* where the use starts, with those parentheses and any spaces */
    const char *after; /* the text after it */
    int unclosed;      /* how many more parentheses open before it than close after it */
};

static inline struct culi_use culi_use_at(const char *body, const char *start, const char *end) {
    struct culi_use use = {body, start, end, 0};
    for (; use.start > body && (use.start[-1] == ' ' || use.start[-1] == '('); use.start--)
        use.unclosed += use.start[-1] == '(';
    for (; *use.after == ' ' || *use.after == ')'; use.after++)
        use.unclosed -= *use.after == ')';
    return use;
}

/* Tells whether `text` stands just before a use. */
static inline bool culi_follows(struct culi_use use, const char *text) {
    size_t unmatched = strlen(text);
    for (const char *at = use.start; unmatched && at > use.body && at[-1] == text[unmatched - 1]; at--)
        unmatched--;
    return unmatched == 0;
}

/* A rule tells whether a use is right for one kind of reduction. Only CUDA_REDUCE_EACH has an `index`. */
typedef bool culi_use_rule(struct culi_use use, const char *index);

/* A reduced pointer is used only as `*name`. */
static inline bool culi_is_dereferenced(struct culi_use use, const char *index) {
    (void)index;
    return culi_follows(use, "*") && use.unclosed <= 0 && *use.after != '[';
}

/* The results of a CUDA_REDUCE_EACH are used only as `name[index]`. */
static inline bool culi_is_subscripted_by(struct culi_use use, const char *index) {
    if (*use.after != '[')
        return false;
    const struct culi_token subscript = culi_first_token(use.after + 1 + strspn(use.after + 1, " ("));
    const char *end = subscript.start + subscript.length;
    return culi_token_is(subscript, index) && end[strspn(end, " )")] == ']';
}

/* Tells whether a use stands where a value is normally dropped, as at the start of a statement. */
static inline bool culi_is_statement(struct culi_use use) {
    static const char *const ends[] = {";", "{", "}", ")", ",", ":", "?", "&&", "||", "else", "do"};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (culi_follows(use, ends[i]))
            return true;
    return use.start == use.body;
}

/* A bin of a CUDA_REDUCE_ARRAY is used only with +=, -=, ++ or --, whose result is dropped. */
static inline bool culi_is_added_to(struct culi_use use, const char *index) {
    static const char *const operators[] = {"++", "--", "+=", "-="};
    (void)index;
    if (*use.after != '[')
        return false;
    if (culi_follows(use, "++") || culi_follows(use, "--"))
        return culi_is_statement(culi_use_at(use.body, use.start - 2, use.after));
    const char *next = culi_next_token(culi_closing_token(culi_first_token(use.after))).start;
    next += strspn(next, " )");
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        if (strncmp(next, operators[i], 2) == 0)
            return culi_is_statement(use);
    return false;
}

/* Tells whether each use of `name` follows the rule. A member of that name is no use. `is_checked` is the
 * loop's own static variable, and spares its later runs the search. */
static inline bool culi_uses_obey(culi_use_rule *rule, const char *body, const char *name, const char *index,
                                  int *is_checked) {
    if (__atomic_load_n(is_checked, __ATOMIC_RELAXED))
        return true;
    for (struct culi_token token = culi_first_token(body); token.length; token = culi_next_token(token)) {
        if (!culi_token_is(token, name))
            continue;
        const struct culi_use use = culi_use_at(body, token.start, token.start + token.length);
        const bool is_member = culi_follows(use, ".") || culi_follows(use, "->");
        if (!is_member && !rule(use, index))
            return false;
    }
    __atomic_store_n(is_checked, 1, __ATOMIC_RELAXED);
    return true;
}

#define CULI_CHECK_USES(id, name, rule, index, words)                                                 \
    static int id##_is_checked;                                                                       \
    if (!CULI_IS_NUMBER(id) && !culi_uses_obey(rule, culi_body_text, #name, index, &id##_is_checked)) \
        culi_stop(culi_place, #name, words);

/* ---- Subscripts of bins ---- */

#define CULI_OUT_OF_RANGE " has a subscript that is out of the range of its CUDA_REDUCE_ARRAY"

/* C cannot check a subscript. So a thread's bins have a margin on each side, which must stay zero. This
 * returns the number of bins in one margin. */
static inline int64_t culi_margin(int64_t count) { return count < 65536 ? count + 1024 : 65536; }

static inline bool culi_is_zero(const void *bytes, size_t size) {
    const unsigned char *first = (const unsigned char *)bytes;
    return *first == 0 && memcmp(first, first + 1, size - 1) == 0;
}

/* ======== inline/host_reductions.h: Reductions in the host build.
 *
 * They have the rules that operations.cuh gives for the device, except that a float is added as a double. The
 * body works on a copy that starts afresh for each element. That copy is added to a total of the thread's,
 * the threads' totals are added in the order of the threads, and the outcome is added to the earlier value,
 * or replaces it. Each form of reduction has a macro for each of these steps:
 *
 *     CULI_BEGIN_LOOP      declares the types, and the total of the whole loop
 *     CULI_BEGIN_THREAD    declares the thread's total
 *     CULI_BEGIN_ELEMENT   declares the copy, and what the body sees under the reduced name
 *     CULI_END_ELEMENT     adds the copy to the thread's total
 *     CULI_END_THREAD      adds that to the loop's total
 *     CULI_END_LOOP        writes the result */

/* ---- What a body sees ---- */

/* Each language defines these macros:
 *
 *     CULI_WIDE(id)                  is the type of a total
 *     CULI_SHOW(id, name)            declares `name` for the body, as a view of the element's copy
 *     CULI_TAKE_BACK(id, name)       puts what the body did to `name` into that copy
 *     CULI_SHOW_BINS(id, name)       declares `name` for the body, as a view of the thread's bins
 *     CULI_CHECK_POINTER(id, name)   checks the uses of a reduced pointer, unless its type does */
#ifdef __cplusplus

template <class Number> struct culi_reduced_pointer {
    Number &number;
    Number &operator*() const { return number; }
};

template <class Number> struct culi_reduced_array {
    Number *bins;
    int64_t count;
    const char *place, *name;
    template <class Integer> Number &operator[](Integer subscript) const {
        if (static_cast<uint64_t>(subscript) >= static_cast<uint64_t>(count))
            culi_stop(place, name, CULI_OUT_OF_RANGE);
        return bins[subscript];
    }
};

template <bool is_number, class Number>
using culi_shown = typename std::conditional<is_number, Number &, const culi_reduced_pointer<Number>>::type;
template <class Number>
using culi_wide = typename std::conditional<std::is_integral<Number>::value, Number, double>::type;

#define CULI_WIDE(id) culi_wide<id##_number>
#define CULI_SHOW(id, name) \
    __attribute__((__unused__)) culi_shown<CULI_IS_NUMBER(id), id##_number> name{id##_own};
#define CULI_TAKE_BACK(id, name)
#define CULI_SHOW_BINS(id, name)                                                                           \
    __attribute__((__unused__)) const culi_reduced_array<id##_wide> name{id##_bins, id##_size, culi_place, \
                                                                         #name};
#define CULI_CHECK_POINTER(id, name)

#else

#define CULI_WIDE(id) __typeof__(__builtin_choose_expr(CULI_IS(*id, float), 0., (id##_number)0))

/* C has no references, so the body gets a second copy of a number, which is taken back after it. A pointer is
 * shown as one to volatile, which no ordinary function takes. */
#define CULI_SHOW(id, name)                                                                         \
    __attribute__((__unused__)) __typeof__(__builtin_choose_expr(CULI_IS_NUMBER(id), id##_own,      \
                                                                 (volatile id##_number *)0)) name = \
        __builtin_choose_expr(CULI_IS_NUMBER(id), id##_own, (volatile id##_number *)&id##_own);
#define CULI_TAKE_BACK(id, name) id##_own = __builtin_choose_expr(CULI_IS_NUMBER(id), name, id##_own);
#define CULI_SHOW_BINS(id, name) __attribute__((__unused__)) id##_wide *const name = id##_bins;
#define CULI_CHECK_POINTER(id, name)                                                      \
    CULI_CHECK_USES(id, name, culi_is_dereferenced, "",                                   \
                    " is a reduced pointer, which leads to one number and has only `*`; " \
                    "for an array, use CUDA_REDUCE_EACH or CUDA_REDUCE_ARRAY")

#endif

/* ---- Totals ---- */

enum culi_verdict { CULI_WORSE, CULI_ALIKE, CULI_BETTER };

static inline bool culi_is_nan(double value) { return __builtin_isnan(value); }

/* Tells how `a` stands against `b` in a min or a max. The macro compares them in their own type, since a
 * double does not hold every integer, and never compares a NaN, which could trap. A NaN is better than a
 * number, unless the earlier value is a NaN too. */
#define CULI_IS_LESS(a, b) (!culi_is_nan((double)(a)) && !culi_is_nan((double)(b)) && (a) < (b))
#define CULI_WEIGH(op, a, b, earlier) \
    culi_weigh(op, CULI_IS_LESS(a, b), CULI_IS_LESS(b, a), (double)(a), (double)(b), (double)(earlier))

static inline enum culi_verdict culi_weigh(enum culi_operation op, bool is_less, bool is_greater, double a,
                                           double b, double earlier) {
    if (is_less || is_greater)
        return is_greater == (op == CULI_MAX) ? CULI_BETTER : CULI_WORSE;
    if (culi_is_nan(a) == culi_is_nan(b))
        return CULI_ALIKE;
    return culi_is_nan(a) != culi_is_nan(earlier) ? CULI_BETTER : CULI_WORSE;
}

static inline bool culi_wins(enum culi_verdict verdict, bool has_lower_place) {
    return verdict == CULI_BETTER || (verdict == CULI_ALIKE && has_lower_place);
}

/* A total counts once an element has been added to it. For a min or a max, that is an element whose body has
 * changed its copy. A total whose bytes are all zero is empty, so calloc can make an array of them. */
#define CULI_DECLARE_TOTAL(id, place_type) \
    typedef CULI_TYPE_OF(*id) id##_number; \
    typedef CULI_WIDE(id) id##_wide;       \
    typedef struct {                       \
        id##_wide culi_value;              \
        bool culi_counts;                  \
        place_type culi_where;             \
    } id##_total;

/* Minus zero is the one number that changes no float that it is added to. */
#define CULI_EMPTY_TOTAL(id) {(id##_wide)(-0.), false, 0}
#define CULI_FRESH_COPY(id, op, earlier) (op == CULI_SUM ? (id##_number)(-0.) : earlier)

/* Adds the total `more` to `total`. */
#define CULI_ADD_TOTAL(id, op, total, more, earlier)                                                        \
    if (op == CULI_SUM) {                                                                                   \
        total.culi_value = (id##_wide)(total.culi_value + more.culi_value);                                 \
        total.culi_counts |= more.culi_counts;                                                              \
    } else if (more.culi_counts &&                                                                          \
               (!total.culi_counts || culi_wins(CULI_WEIGH(op, more.culi_value, total.culi_value, earlier), \
                                                more.culi_where < total.culi_where))) {                     \
        total = more;                                                                                       \
    }

/* Adds an element's copy to `total`. `has_moved` says whether the body has changed the place, `where`. */
#define CULI_ADD_COPY(id, op, total, copy, earlier, where, has_moved)                                \
    const id##_total id##_more = {                                                                   \
        (id##_wide)copy,                                                                             \
        op == CULI_SUM || has_moved || CULI_WEIGH(op, copy, earlier, earlier) != CULI_ALIKE, where}; \
    CULI_ADD_TOTAL(id, op, total, id##_more, earlier)

/* What the body has chosen for a min or a max replaces the earlier value. */
#define CULI_WRITE_TOTAL(id, op, result, total) \
    if (total.culi_counts)                      \
        result = (id##_number)(op == CULI_SUM ? (id##_wide)result + total.culi_value : total.culi_value);

/* ---- CUDA_REDUCE ---- */

#define CULI_BEGIN_NUMBER(id, name, place_type) \
    CULI_DECLARE_TOTAL(id, place_type)          \
    CULI_CHECK_POINTER(id, name)                \
    CULI_CHECK_RESULTS(id, name, 1, false)      \
    const id##_number id##_earlier = *id;       \
    id##_total id##_of_loop = CULI_EMPTY_TOTAL(id);

#define CULI_BEGIN_LOOP_REDUCE(id, name, ...) CULI_BEGIN_NUMBER(id, name, char)
#define CULI_BEGIN_THREAD_REDUCE(id, ...) id##_total id##_of_thread = CULI_EMPTY_TOTAL(id);
#define CULI_BEGIN_ELEMENT_REDUCE(id, name, type, value, op)      \
    id##_number id##_own = CULI_FRESH_COPY(id, op, id##_earlier); \
    CULI_SHOW(id, name)
#define CULI_END_ELEMENT_REDUCE(id, name, type, value, op) \
    CULI_TAKE_BACK(id, name)                               \
    CULI_ADD_COPY(id, op, id##_of_thread, id##_own, id##_earlier, 0, false)
#define CULI_END_THREAD_REDUCE(id, name, type, value, op) \
    CULI_ADD_TOTAL(id, op, id##_of_loop, id##_of_thread, id##_earlier)
#define CULI_END_LOOP_REDUCE(id, name, type, value, op) CULI_WRITE_TOTAL(id, op, *id, id##_of_loop)

/* ---- CUDA_REDUCE_AT, whose place has the id followed by _at ---- */

#define CULI_BEGIN_LOOP_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    typedef CULI_TYPE_OF(*id##_at) id##_at_number;                            \
    const id##_at_number id##_at_earlier = *id##_at;                          \
    CULI_CHECK_RESULTS(id##_at, place_name, 1, false)                         \
    CULI_CHECK_POINTER(id##_at, place_name)                                   \
    CULI_BEGIN_NUMBER(id, name, id##_at_number)
#define CULI_BEGIN_THREAD_REDUCE_AT CULI_BEGIN_THREAD_REDUCE
#define CULI_BEGIN_ELEMENT_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_BEGIN_ELEMENT_REDUCE(id, name, type, value, op)                         \
    id##_at_number id##_at_own = id##_at_earlier;                                \
    CULI_SHOW(id##_at, place_name)
#define CULI_END_ELEMENT_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_TAKE_BACK(id, name)                                                   \
    CULI_TAKE_BACK(id##_at, place_name)                                        \
    CULI_ADD_COPY(id, op, id##_of_thread, id##_own, id##_earlier, id##_at_own, id##_at_own != id##_at_earlier)
#define CULI_END_THREAD_REDUCE_AT(id, name, type, value, op, ...) \
    CULI_END_THREAD_REDUCE(id, name, type, value, op)
#define CULI_END_LOOP_REDUCE_AT(id, name, type, value, op, ...) \
    if (id##_of_loop.culi_counts)                               \
        *id##_at = id##_of_loop.culi_where;                     \
    CULI_WRITE_TOTAL(id, op, *id, id##_of_loop)

/* ---- CUDA_REDUCE_EACH ---- */

/* The copies and the totals are arrays, with an entry for each value of the index. A thread notes which
 * stretch of them it has used, since the rest has not even been paged in. */
#define CULI_INDEX_OF(index) index##_culi_index
#define CULI_EXTENT_OF(index) index##_culi_extent
#define CULI_NEW_ARRAY(type, count) (type *)culi_allocate(count, sizeof(type), culi_place)

/* A copy is zero outside its own element. If it is not, the body has changed the index, or has hidden it
 * behind a variable of the same name. */
#define CULI_CHECK_UNUSED(is_unused, name, index) \
    if (!(is_unused))                             \
        culi_stop(culi_place, #name, CULI_WRONG_SUBSCRIPT(index));
#define CULI_WRONG_SUBSCRIPT(index) \
    " is reduced for each " #index ", so its subscript must be that index itself"

#define CULI_BEGIN_LOOP_REDUCE_EACH(id, name, type, value, op, index)                      \
    CULI_DECLARE_TOTAL(id, char)                                                           \
    CULI_CHECK_USES(id, name, culi_is_subscripted_by, #index, CULI_WRONG_SUBSCRIPT(index)) \
    CULI_CHECK_RESULTS(id, name, CULI_EXTENT_OF(index), false)                             \
    id##_total *const id##_of_loop = CULI_NEW_ARRAY(id##_total, CULI_EXTENT_OF(index));
#define CULI_BEGIN_THREAD_REDUCE_EACH(id, name, type, value, op, index)                   \
    id##_total *const id##_of_thread = CULI_NEW_ARRAY(id##_total, CULI_EXTENT_OF(index)); \
    id##_number *const id##_copies = CULI_NEW_ARRAY(id##_number, CULI_EXTENT_OF(index));  \
    culi_index id##_first = CULI_EXTENT_OF(index), id##_last = -1;
#define CULI_BEGIN_ELEMENT_REDUCE_EACH(id, name, type, value, op, index) \
    const culi_index id##_k = CULI_INDEX_OF(index);                      \
    CULI_CHECK_UNUSED(!(bool)id##_copies[id##_k], name, index)           \
    id##_copies[id##_k] = CULI_FRESH_COPY(id, op, id[id##_k]);           \
    __attribute__((__unused__)) id##_number *const name = id##_copies;
#define CULI_END_ELEMENT_REDUCE_EACH(id, name, type, value, op, index)                       \
    id##_first = id##_k < id##_first ? id##_k : id##_first;                                  \
    id##_last = id##_k > id##_last ? id##_k : id##_last;                                     \
    CULI_ADD_COPY(id, op, id##_of_thread[id##_k], id##_copies[id##_k], id[id##_k], 0, false) \
    id##_copies[id##_k] = 0;
#define CULI_END_THREAD_REDUCE_EACH(id, name, type, value, op, index)                                       \
    CULI_CHECK_UNUSED(culi_is_zero(id##_copies, (size_t)(CULI_EXTENT_OF(index) + 1) * sizeof(id##_number)), \
                      name, index)                                                                          \
    for (culi_index culi_nth = id##_first; culi_nth <= id##_last; culi_nth++) {                             \
        CULI_ADD_TOTAL(id, op, id##_of_loop[culi_nth], id##_of_thread[culi_nth], id[culi_nth])              \
    }                                                                                                       \
    __builtin_free(id##_of_thread);                                                                         \
    __builtin_free(id##_copies);
#define CULI_END_LOOP_REDUCE_EACH(id, name, type, value, op, index)               \
    for (culi_index culi_nth = 0; culi_nth < CULI_EXTENT_OF(index); culi_nth++) { \
        CULI_WRITE_TOTAL(id, op, id[culi_nth], id##_of_loop[culi_nth])            \
    }                                                                             \
    __builtin_free(id##_of_loop);

/* ---- CUDA_REDUCE_ARRAY ---- */

/* The body adds straight into bins that are its thread's own. */
#define CULI_BEGIN_LOOP_REDUCE_ARRAY(id, name, ...)                                                 \
    typedef CULI_TYPE_OF(*id) id##_number;                                                          \
    typedef CULI_WIDE(id) id##_wide;                                                                \
    CULI_CHECK_USES(id, name, culi_is_added_to, "",                                                 \
                    " is a reduced array, so a body can only add to its bins, by +=, -=, ++ or --") \
    const culi_index id##_size = culi_checked_range(id##_count, CULI_MAX_EXTENT, culi_place);       \
    CULI_CHECK_RESULTS(id, name, id##_size, true)                                                   \
    const culi_index id##_margin = culi_margin(id##_size);
#define CULI_BEGIN_THREAD_REDUCE_ARRAY(id, ...)                                            \
    id##_wide *const id##_memory = CULI_NEW_ARRAY(id##_wide, id##_size + 2 * id##_margin); \
    id##_wide *const id##_bins = id##_memory + id##_margin;
#define CULI_BEGIN_ELEMENT_REDUCE_ARRAY(id, name, ...) CULI_SHOW_BINS(id, name)
#define CULI_END_ELEMENT_REDUCE_ARRAY CULI_NOTHING
#define CULI_END_THREAD_REDUCE_ARRAY(id, name, ...)                                    \
    if (!culi_is_zero(id##_memory, (size_t)id##_margin * sizeof(id##_wide)) ||         \
        !culi_is_zero(id##_bins + id##_size, (size_t)id##_margin * sizeof(id##_wide))) \
        culi_stop(culi_place, #name, CULI_OUT_OF_RANGE);                               \
    for (culi_index culi_nth = 0; culi_nth < id##_size; culi_nth++)                    \
        id[culi_nth] = (id##_number)((id##_wide)id[culi_nth] + id##_bins[culi_nth]);   \
    __builtin_free(id##_memory);
#define CULI_END_LOOP_REDUCE_ARRAY CULI_NOTHING

/* ---- The steps, and the captures that are not reduced ---- */

#define CULI_BEGIN_LOOP(n, item) CULI_BY_FORM(CULI_BEGIN_LOOP, n, item)
#define CULI_BEGIN_THREAD(n, item) CULI_BY_FORM(CULI_BEGIN_THREAD, n, item)
#define CULI_BEGIN_ELEMENT(n, item) CULI_BY_FORM(CULI_BEGIN_ELEMENT, n, item)
#define CULI_END_ELEMENT(n, item) CULI_BY_FORM(CULI_END_ELEMENT, n, item)
#define CULI_END_THREAD(n, item) CULI_BY_FORM(CULI_END_THREAD, n, item)
#define CULI_END_LOOP(n, item) CULI_BY_FORM(CULI_END_LOOP, n, item)

#define CULI_BEGIN_LOOP_VARIABLE CULI_NOTHING
#define CULI_BEGIN_THREAD_VARIABLE CULI_NOTHING
#define CULI_BEGIN_ELEMENT_VARIABLE(id, name, ...) __attribute__((__unused__)) const __typeof__(id) name = id;
#define CULI_END_ELEMENT_VARIABLE CULI_NOTHING
#define CULI_END_THREAD_VARIABLE CULI_NOTHING
#define CULI_END_LOOP_VARIABLE CULI_NOTHING

#define CULI_BEGIN_LOOP_KNOWN CULI_NOTHING
#define CULI_BEGIN_THREAD_KNOWN CULI_NOTHING
#define CULI_BEGIN_ELEMENT_KNOWN CULI_NOTHING
#define CULI_END_ELEMENT_KNOWN CULI_NOTHING
#define CULI_END_THREAD_KNOWN CULI_NOTHING
#define CULI_END_LOOP_KNOWN CULI_NOTHING

/* ======== inline/on_host.h: The host build's macros, which are ordinary loops.
 *
 * The body is compiled where it stands. Each element hides the captured variables behind constant copies of
 * the same names, so that the body can do to them only what it could on the device. With OpenMP, the
 * outermost index is shared among threads. */

#ifdef _OPENMP
#include <omp.h>
#endif

/* The toolkit's headers define this as nothing, and a body that needs shared memory must not compile. */
#ifndef __CUDACC__
#undef __shared__
#endif

/* The host's compiler has checked every body already. */
static inline int cuda_launch_inline_prepare(void) { return 0; }

/* ---- min and max ---- */

/* As on the device, they convert as `+` does, and pass over a NaN. `beats` is < or >. */
#define CULI_PICK(a, beats, b) (b beats a || culi_is_nan((double)a) ? b : a)

#ifdef __cplusplus

/* The first parameter, which is no type, leaves max<float>(a, b) to the standard library. */
#define CULI_DEFINE_PICK(name, beats)                                            \
    template <int = 0, class A, class B> auto(name)(A a, B b)->decltype(a + b) { \
        typedef decltype(a + b) Both;                                            \
        return CULI_PICK(Both(a), beats, Both(b));                               \
    }
CULI_DEFINE_PICK(min, <)
CULI_DEFINE_PICK(max, >)

#else

#define CULI_PICK_ONCE(both, a, beats, b)                  \
    __extension__({                                        \
        CULI_PUSH_WARNINGS                                 \
        CULI_IGNORE("-Wshadow")                            \
        const both culi_a = (both)(a), culi_b = (both)(b); \
        CULI_POP_WARNINGS                                  \
        CULI_PICK(culi_a, beats, culi_b);                  \
    })
#if !defined(min) && !defined(max)
#define min(a, b) CULI_PICK_ONCE(__typeof__((a) + (b)), a, <, b)
#define max(a, b) CULI_PICK_ONCE(__typeof__((a) + (b)), a, >, b)
#endif

#endif

/* ---- Extents and indices ---- */

#define CULI_EXTENT(index, range, most)      \
    const culi_index CULI_EXTENT_OF(index) = \
        (culi_index)culi_checked_range((double)(range), most, culi_place);
#define CULI_EXTENTS_1(x, nx, ...) CULI_EXTENT(x, nx, CULI_MAX_EXTENT)
#define CULI_EXTENTS_2(x, y, nx, ny, ...) CULI_EXTENTS_1(x, nx, ~) CULI_EXTENTS_1(y, ny, ~)
#define CULI_EXTENTS_3(x, y, z, nx, ny, nz, ...) CULI_EXTENTS_2(x, y, nx, ny, ~) CULI_EXTENTS_1(z, nz, ~)
#define CULI_GRID_AND_BLOCK(b, t, grid, block, ...) \
    CULI_EXTENT(b, grid, __INT_MAX__) CULI_EXTENT(t, block, __INT_MAX__)

#ifdef _OPENMP
#define CULI_OPENMP(...) CULI_PRAGMA(omp __VA_ARGS__)

/* The block after this runs in each thread, one after another, in the order of their numbers. */
#define CULI_IN_THREAD_ORDER                                                \
    CULI_OPENMP(for ordered schedule(static, 1) nowait)                     \
    for (int culi_turn = 0; culi_turn < omp_get_num_threads(); culi_turn++) \
    CULI_OPENMP(ordered)
#else
#define CULI_OPENMP(...)
#define CULI_IN_THREAD_ORDER
#endif

#define CULI_LOOP(x) \
    for (culi_index CULI_INDEX_OF(x) = 0; CULI_INDEX_OF(x) < CULI_EXTENT_OF(x); CULI_INDEX_OF(x)++)
#define CULI_FOR_LOOPS_1(x, ...) CULI_OPENMP(for schedule(static) nowait) CULI_LOOP(x)
#define CULI_FOR_LOOPS_2(x, y, ...) CULI_FOR_LOOPS_1(y, ~) CULI_LOOP(x)
#define CULI_SHARE_TWO_LOOPS CULI_OPENMP(for schedule(static) nowait collapse(2))
#define CULI_FOR_LOOPS_3(x, y, z, ...) CULI_SHARE_TWO_LOOPS CULI_LOOP(z) CULI_LOOP(y) CULI_LOOP(x)

#define CULI_SHOW_INDEX(n, index) __attribute__((__unused__)) culi_index index = CULI_INDEX_OF(index);

/* ---- The loops ---- */

/* C would only warn of a barrier, as an undeclared function, and of a reduced pointer that is passed on, as
 * one that loses its `volatile`. Both must be errors. */
#ifdef __cplusplus
#define CULI_FORBID_IN_BODY CULI_FORBID_WRONG_CODE
#else
#define CULI_FORBID_IN_BODY \
    CULI_FORBID_WRONG_CODE CULI_FORBID("-Wimplicit-function-declaration") CULI_QUALIFIER_WARNINGS(CULI_FORBID)
#endif

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                                                   \
    CULI_ON_HOST(CULI_CHECK_FOR_ALL(indices, ranges, captures), CULI_BY_RANK(CULI_EXTENTS, indices, ranges), \
                 CULI_BY_RANK(CULI_FOR_LOOPS, indices, (~)), int64_t, true, indices, captures, __VA_ARGS__)

#define CULI_DO_ALL(indices, config, captures, text, ...)                                               \
    CULI_ON_HOST(CULI_CHECK_DO_ALL(indices, captures),                                                  \
                 CULI_SPREAD(CULI_GRID_AND_BLOCK, CULI_SAME indices, CULI_SAME config, ~),              \
                 CULI_SPREAD(CULI_FOR_LOOPS_2, CULI_SECOND indices, CULI_FIRST indices, ~), int, false, \
                 indices, captures, __VA_ARGS__)

/* The body stands in a loop that runs once, which `continue` ends. A `break` leaves `culi_turns_left` set,
 * and a `return` or a `goto` leaves `culi_unended` set. The rule about __shared__ fails if a header of the
 * toolkit's has defined it as nothing again. `checks`, `extents` and `loops` are code. `culi_place` is the
 * loop's file and line, for messages, and has nothing to do with a CUDA_REDUCE_AT. */
/* clang-format off */
#define CULI_ON_HOST(checks, extents, loops, index_type, refuses_break, indices, captures, ...)              \
    do {                                                                                                     \
        typedef index_type culi_index;                                                                       \
        const char *const culi_place = __FILE__ ":" CULI_TEXT(__LINE__);                                     \
        __attribute__((__cleanup__(culi_check_ended))) const char *culi_unended = culi_place;                \
        __attribute__((__unused__)) const char *const culi_body_text = __extension__ CULI_TEXT(__VA_ARGS__); \
        CULI_RULE(sizeof CULI_TEXT(__shared__) > 1, , include_the_toolkit_before_cuda_launch_inline_h)       \
        checks                                                                                               \
        CULI_COPY_ALL(captures)                                                                              \
        extents                                                                                              \
        __attribute__((__unused__)) struct culi_results_span culi_reduced[CULI_MAX_CAPTURES];                        \
        __attribute__((__unused__)) size_t culi_reduced_count = 0;                                           \
        CULI_ITEMS(CULI_BEGIN_LOOP, captures)                                                                \
        CULI_OPENMP(parallel) {                                                                              \
            CULI_ITEMS(CULI_BEGIN_THREAD, captures)                                                          \
            loops {                                                                                          \
                CULI_PUSH_WARNINGS                                                                           \
                CULI_IGNORE("-Wshadow")                                                                      \
                CULI_FORBID_IN_BODY                                                                          \
                CULI_ITEMS(CULI_SHOW_INDEX, indices)                                                         \
                CULI_ITEMS(CULI_BEGIN_ELEMENT, captures)                                                     \
                int culi_turns_left = 1;                                                                     \
                for (; culi_turns_left; culi_turns_left = 0) {                                               \
                    __VA_ARGS__;                                                                             \
                }                                                                                            \
                if (refuses_break && culi_turns_left)                                                        \
                    culi_stop_for_leaving(culi_place);                                                       \
                CULI_ITEMS(CULI_END_ELEMENT, captures)                                                       \
                CULI_POP_WARNINGS                                                                            \
            }                                                                                                \
            if (0 CULI_ITEMS(CULI_OR_REDUCED, captures)) {                                                   \
                CULI_IN_THREAD_ORDER { CULI_ITEMS(CULI_END_THREAD, captures) }                               \
            }                                                                                                \
        }                                                                                                    \
        CULI_ITEMS(CULI_END_LOOP, captures)                                                                  \
        culi_unended = NULL;                                                                                 \
    } while (0)
/* clang-format on */

/* This step gives `| 1` for each reduction. */
#define CULI_OR_REDUCED(n, item) CULI_BY_FORM(CULI_OR_REDUCED, n, item)
#define CULI_OR_REDUCED_VARIABLE CULI_NOTHING
#define CULI_OR_REDUCED_KNOWN CULI_NOTHING
#define CULI_OR_REDUCED_REDUCE(...) | 1
#define CULI_OR_REDUCED_REDUCE_AT CULI_OR_REDUCED_REDUCE
#define CULI_OR_REDUCED_REDUCE_EACH CULI_OR_REDUCED_REDUCE
#define CULI_OR_REDUCED_REDUCE_ARRAY CULI_OR_REDUCED_REDUCE

#elif defined(CULI_NO_NVRTC)
#error "cuda_launch_inline.h needs nvrtc.h, or CUDA_LAUNCH_ON_HOST"
#elif CULI_HAS_GLIBC && CUDART_VERSION >= 12080

/* ======== inline/records.h: The records of the GPU build: a loop, its captures and its builds.
 *
 * The macro leaves a struct culi_loop in static storage, with an array of struct culi_captured that ends with
 * a CULI_END_OF_CAPTURES. Those never change. The captures' values are not in them: each launch brings an
 * array of addresses, with one for each entry. The loop's list of builds grows as launches need new
 * variants. */

/* A loop's kernel takes up to 3 extents and 32 captures. With reductions, it also takes the pool and a page
 * for its results. */
enum { CULI_MAX_LOOP_PARAMETERS = 3 + CULI_MAX_CAPTURES + 2 };

enum { CULI_NO_AXIS = -1 };

/* The order matters, since culi_is_parameter takes each kind from CULI_VARIABLE on for a parameter. */
enum culi_capture_kind {
    CULI_END_OF_CAPTURES,

    /* These go into the kernel's source. */
    CULI_DEVICE_CODE,
    CULI_MACRO,
    CULI_CONSTANT,

    /* These are parameters of the kernel. */
    CULI_VARIABLE,
    CULI_REDUCED_NUMBER,  /* CUDA_REDUCE of a variable on the host; the parameter is its earlier value */
    CULI_REDUCED_POINTER, /* CUDA_REDUCE through a pointer */
    CULI_REDUCED_EACH,
    CULI_REDUCED_ARRAY,
    CULI_BIN_COUNT /* follows its CULI_REDUCED_ARRAY; the parameter is a struct culi_bins */
};

/* This describes a capture. A CUDA_REDUCE_AT has two, of which the second has the operation CULI_PLACE. */
struct culi_captured {
    enum culi_capture_kind kind;
    enum culi_operation operation;
    const char *name;             /* with any parameters, for a macro */
    const char *text;             /* the type of a pair, triple or constant; a macro's expansion; or "" */
    const char *spelling;         /* the device's name for the type, or for a reduced number's; or "" */
    size_t size;                  /* of that type */
    size_t pointee_size;          /* of what a variable points to; 0 if it is no pointer */
    bool is_restrict;             /* whether a variable is declared so */
    const struct culi_code *code; /* of CULI_DEVICE_CODE */
    uint64_t constant;            /* the value of a CULI_CONSTANT, or the axis of a CULI_REDUCED_EACH */
};

/* This says where a CUDA_REDUCE_ARRAY keeps a block's bins. reductions.cuh has the same struct. */
struct culi_bins {
    int64_t count;
    unsigned offset; /* in bytes of shared memory */
    unsigned copies; /* of each bin; 0 if the bins do not fit into shared memory */
};

/* This is what the user's file has settled about the meaning of a body. */
struct culi_dialect {
    bool is_c;
    bool has_tgmath; /* <tgmath.h> gives C the overloads that C++ has */
    bool char_is_signed;
    int packing;        /* as in struct culi_code */
    const char *ndebug; /* what NDEBUG expands to, which is itself if it is not defined */
};

/* This is one way to unroll a loop. elements.cuh shows how a thread walks its elements by these numbers. */
struct culi_variant {
    int inner_axis;       /* the axis along which a thread's loop is unrolled */
    int runs;             /* that a thread takes in one turn of that loop */
    int run_length;       /* the adjacent elements in a run */
    bool grid_covers;     /* along the other axes, the grid has a thread for each index */
    bool is_aligned;      /* the kernel assumes that every captured pointer is a multiple of 16 */
    bool uses_restrict;   /* the kernel's pointers are declared restrict */
    bool bins_are_shared; /* the bins of each CUDA_REDUCE_ARRAY fit into shared memory */
};

/* This is a loop's compiled kernel, for one variant and one compute capability. */
struct culi_build {
    const struct culi_build *next;
    struct culi_variant variant;
    int capability;

    /* All devices have that capability, so a launch need not ask for the current one. */
    bool suits_every_device;

    cuda_launch_module *module;
    struct culi_export kernel;
    struct culi_parameter parameters[CULI_MAX_LOOP_PARAMETERS]; /* of the kernel's signature */
    struct culi_buffer labels;                                  /* of those parameters, for messages */
};

/* A loop has one of these, which starts as zeros. The list can be read without the lock. */
struct culi_builds {
    culi_mutex lock;                /* is held while one is compiled and added */
    const struct culi_build *first; /* atomic */
};

/* The macro leaves one of these in static storage. */
struct culi_loop {
    struct culi_site site;
    const char *body;
    const char *indices[3]; /* their names; NULL after the last */
    int rank;               /* the number of extents, which is 0 for CUDA_DO_ALL */
    const struct culi_captured *captures;
    const char *const *flags; /* the file's CUDA_LAUNCH_INLINE_FLAGS, and then NULL */
    struct culi_dialect dialect;
    struct culi_builds *builds;
};

/* ---- Questions about captures ---- */

CULI_FUNCTION bool culi_is_parameter(const struct culi_captured *capture) {
    return capture->kind >= CULI_VARIABLE;
}

CULI_FUNCTION bool culi_is_reduced_through_pointer(const struct culi_captured *capture) {
    return capture->kind == CULI_REDUCED_POINTER || capture->kind == CULI_REDUCED_EACH ||
           capture->kind == CULI_REDUCED_ARRAY;
}

CULI_FUNCTION bool culi_is_pointer(const struct culi_captured *capture) {
    return capture->pointee_size || culi_is_reduced_through_pointer(capture);
}

/* A place is no reduction of its own, but belongs to the capture before it. */
CULI_FUNCTION bool culi_is_reduction(const struct culi_captured *capture) {
    return capture->operation != CULI_NOT_REDUCED && capture->operation != CULI_PLACE;
}

/* The list ends with an entry that has no operation, so the one after a capture can always be read. */
CULI_FUNCTION bool culi_has_place(const struct culi_captured *capture) {
    return capture[1].operation == CULI_PLACE;
}

/* Returns the loop's first capture of a kind, or NULL. */
CULI_FUNCTION const struct culi_captured *culi_find_capture(const struct culi_loop *loop,
                                                            enum culi_capture_kind kind) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (capture->kind == kind)
            return capture;
    return NULL;
}

CULI_FUNCTION bool culi_has_reductions(const struct culi_loop *loop) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_reduction(capture))
            return true;
    return false;
}

/* Tells whether the loop has a CUDA_REDUCE or a CUDA_REDUCE_AT, which make one result of the whole grid. */
CULI_FUNCTION bool culi_reduces_whole(const struct culi_loop *loop) {
    return culi_find_capture(loop, CULI_REDUCED_NUMBER) || culi_find_capture(loop, CULI_REDUCED_POINTER);
}

CULI_FUNCTION int culi_kept_axis(const struct culi_loop *loop) {
    const struct culi_captured *each = culi_find_capture(loop, CULI_REDUCED_EACH);
    return each ? (int)each->constant : (int)CULI_NO_AXIS;
}

/* Reads a captured pointer from the address that the macro has given for it. */
CULI_FUNCTION const char *culi_pointer_at(const void *address) {
    const char *pointer = NULL;
    memcpy((void *)&pointer, address, sizeof pointer);
    return pointer;
}

/* ======== inline/advice.h: Adds a fix to a message that ends with the compiler's log.
 *
 * A table pairs words of NVRTC's errors with advice. The row whose words come first in the log gives the
 * advice. Where the advice says NAME, it gets the first name that the error has in quotes. */

#define CULI_DEFINE_IT \
    "put its definition in a CUDA_DEVICE_CODE(name, ...), and add that name to the captures"
#define CULI_IS_A_FUNCTION       \
    "add NAME to the captures; " \
    "or, to use CUDA's function as a value, first store it in a pointer of its type"
#define CULI_USE_CONTINUE                                                           \
    "the elements of a loop run at once, so none can end it with break or return; " \
    "end one element with continue"
#define CULI_NO_TYPEOF "the device has no NAME, so write out the type"
#define CULI_MOVE_ATTRIBUTE                                \
    "write the attribute straight after the word struct, " \
    "as in `struct __attribute__((packed)) record { ... }`"

/* Below an error, NVRTC quotes the statement, and below that it puts a caret. This returns the statement from
 * the caret on, or "". */
CULI_COLD const char *culi_text_at_caret(const char *complaint) {
    const char *statement = strchr(complaint, '\n');
    const char *below = statement ? strchr(statement + 1, '\n') : NULL;
    if (!below)
        return "";
    const size_t column = strspn(below + 1, " ") + 1;
    return below[column] == '^' && statement + column < below ? statement + column : "";
}

/* What follows an undefined name tells what the name can be. */
CULI_COLD const char *culi_advice_for_undefined(const char *complaint) {
    const char *const builtin = "error: identifier \"__builtin_";
    if (strncmp(complaint, builtin, strlen(builtin)) == 0)
        return "the device has no NAME; if a captured macro leads to it, "
               "write that macro as a function in a CUDA_DEVICE_CODE";
    const char next = *culi_next_token(culi_first_token(culi_text_at_caret(complaint))).start;
    if (culi_is_in_word(next))
        return "the device does not know the type NAME; " CULI_DEFINE_IT;
    if (next == '(')
        return "if NAME is a macro, capture it with the parameters of its #define, "
               "as in CUDA_CAPTURE_MACRO(NAME(a, b)); if it is a function, " CULI_DEFINE_IT;
    return "add NAME to the captures; if it is a macro, add CUDA_CAPTURE_MACRO(NAME); "
           "if it is an enumerator, add CUDA_CAPTURE_CONSTANT(NAME); if it is a type, " CULI_DEFINE_IT;
}

struct culi_advice {
    const char *words; /* in an error */
    const char *fix;   /* or NULL for an undefined name */
};

/* Returns the advice for a log, and sets `complaint` to where its words stand; or returns NULL. Of two rows
 * whose words start at one place, the upper one wins. */
CULI_COLD const char *culi_find_advice(const char *log, const char **complaint) {
    static const struct culi_advice table[] = {
        {"error: identifier \"typeof\"", CULI_NO_TYPEOF},
        {"error: identifier \"__typeof__\"", CULI_NO_TYPEOF},
        {"error: identifier \"", NULL},
        {"which instance of overloaded function \"", CULI_IS_A_FUNCTION},
        {"which instance of function template \"", CULI_IS_A_FUNCTION},
        {"\" matches the required type", CULI_IS_A_FUNCTION},
        {"incomplete type", "the device does not know that type; " CULI_DEFINE_IT
                            "; if it is defined inside another struct, move it out"},
        {"different sizes", "give the type one definition, in a CUDA_DEVICE_CODE"},
        {"the value of parameter \"", "if NAME is an enumerator, capture it as CUDA_CAPTURE_CONSTANT(NAME)"},
        {"\" is not a macro as",
         "if NAME has parameters, write them as its #define does, as in CUDA_CAPTURE_MACRO(NAME(a, b)); "
         "if it is an enumerator, write CUDA_CAPTURE_CONSTANT(NAME); if it is a variable, write just NAME"},
        {"modifiable lvalue", "captures are const, since a write to one would be lost; "
                              "to get a result out, capture it with CUDA_REDUCE; "
                              "to work on it, make a local copy; to write through a pointer, capture one "
                              "that does not point to const"},
        {"argument of type \"const ",
         "captures are const; pass a local copy, or let the function take a pointer to const"},
        {"const culi_reduced_pointer<", "a reduced pointer leads to one number, and has only `*`; "
                                        "for an array, use CUDA_REDUCE_EACH or CUDA_REDUCE_ARRAY"},
        {"const culi_reduced_each<",
         "the results of a CUDA_REDUCE_EACH can only be subscripted, with its index"},
        {"const culi_reduced_array<", "the bins of a CUDA_REDUCE_ARRAY can only be subscripted"},
        {"culi_reduced_bin<",
         "a body can only add to a bin, by +=, -=, ++ or --; read the bins in a later loop"},
        {"this type has no reduction", "this type has no reduction; reduce a float for each of its members"},
        {"culi_body\" should return a value", CULI_USE_CONTINUE},
        {"missing return statement at end of non-void function \"culi_dialect::culi_user::culi_body\"",
         CULI_USE_CONTINUE},
        {"missing return statement", "end the function with a return"},
        {"format string", "make the format match its arguments; an index is an int64_t, which %ld prints"},
        {"in C, abs takes an int", "write fabsf for a float, or fabs for a double"},
        {"char has another sign", "write signed char or unsigned char in place of char, "
                                  "and a number in place of a character above 127"},
        {"the attribute after a closing brace", CULI_MOVE_ATTRIBUTE},
        {"attribute does not apply", CULI_MOVE_ATTRIBUTE},
        {"\" does not apply here", CULI_MOVE_ATTRIBUTE},
        {"unknown attribute", "the device would ignore the attribute NAME, so do without it"},
        {"invalid combination of type specifiers", "a GPU has no long double, so use double"},
        {"the suffix L is a long double", "a GPU has no long double, so drop the L"},
        {"an integer bin takes only", "cast the number to the bin's type, or use bins of floats"},
        {"unrecognized token", "NVRTC takes only ASCII in a name, so choose another"},
    };
    const char *fix = NULL;
    *complaint = NULL;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        const char *found = strstr(log, table[i].words);
        if (!found || (*complaint && found >= *complaint))
            continue;
        *complaint = found;
        fix = table[i].fix ? table[i].fix : culi_advice_for_undefined(found);
    }
    return fix;
}

/* Returns the first quoted name on the line of the message that `in_line` points into. The line starts with
 * `file(line): `, which is skipped, since a file's name may have quotes too. */
CULI_COLD struct culi_token culi_quoted_name(const char *message, const char *in_line) {
    enum { longest = 127 };
    struct culi_token name = {"", 0};
    while (in_line > message && in_line[-1] != '\n')
        in_line--;
    const char *after_file = strstr(in_line, "): ");
    const char *quote = strchr(after_file ? after_file : in_line, '"');
    if (!quote)
        return name;
    name.start = quote + 1;
    const size_t namespace_length = strlen("culi_dialect::");
    if (strncmp(name.start, "culi_dialect::", namespace_length) == 0)
        name.start += namespace_length;
    name.length = (size_t)culi_clip(name.start, strcspn(name.start, "\""), longest);
    return name;
}

CULI_COLD void culi_say_advice(char *message) {
    const char *complaint = NULL;
    const char *fix = culi_find_advice(message, &complaint);
    if (!fix)
        return;
    const struct culi_token quoted = culi_quoted_name(message, complaint);
    char name[CULI_TEXT_SIZE] = "";
    memcpy(name, quoted.start, quoted.length);
    culi_say(message, "\n  fix: ");
    for (const char *gap = strstr(fix, "NAME"); gap; gap = strstr(fix, "NAME")) {
        culi_say(message, "%.*s%s", (int)(gap - fix), fix, name);
        fix = gap + strlen("NAME");
    }
    culi_say(message, "%s", fix);
}

/* ======== inline/text.h: Writes the user's own text into a kernel's source: a body, device code or a macro.
 *
 * The preprocessor has made each text one line. Here it is cut into statements again, between #line
 * directives, so that an error of NVRTC's names the user's file and line, and quotes only the statement that
 * is wrong. */

/* In a host file, the toolkit defines __shared__ as nothing. A body that comes through a macro of the user's
 * is expanded before it is quoted, so it would lose the word, and still compile. So __shared__ becomes an
 * attribute that is harmless on the host, and dialect.h turns that back into `shared` for the device. */
#ifndef __CUDACC__
#undef __shared__
#define __shared__ __attribute__((__nocommon__)) /* NOLINT(bugprone-reserved-identifier) */
#endif

/* This is the `packing` of code that stands under no #pragma pack. */
enum { CULI_UNPACKED = 16 };

/* Makes the compiler take what follows for the user's line. */
CULI_COLD void culi_write_file_and_line(struct culi_buffer *source, const char *file, int line) {
    culi_write(source, "\n#line %d \"", line);
    for (const unsigned char *at = (const unsigned char *)file; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            culi_write(source, "\\%03o", *at);
        else
            culi_append(source, at, 1);
    }
    culi_write(source, "\"\n");
}

/* Returns the first token that a word stands for: that of a captured macro, or else the word itself. */
CULI_COLD struct culi_token culi_expand(const struct culi_loop *loop, struct culi_token word) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        const struct culi_token name = culi_first_token(capture->name);
        if (capture->kind == CULI_MACRO && name.length == word.length &&
            memcmp(name.start, word.start, word.length) == 0)
            return culi_first_token(capture->text);
    }
    return word;
}

/* Tells whether attributes start at this token, and one of them changes a struct's layout. */
CULI_COLD bool culi_changes_layout(struct culi_token token) {
    while (culi_token_is(token, "__attribute__")) {
        const struct culi_token end = culi_closing_token(culi_next_token(token));
        for (; token.start < end.start; token = culi_next_token(token))
            if (culi_token_is(token, "packed") || culi_token_is(token, "__packed__") ||
                culi_token_is(token, "aligned") || culi_token_is(token, "__aligned__"))
                return true;
        token = culi_next_token(end);
    }
    return culi_token_is(token, "__align__");
}

CULI_COLD bool culi_starts_type(struct culi_token token) {
    return culi_token_is(token, "struct") || culi_token_is(token, "union") || culi_token_is(token, "enum") ||
           culi_token_is(token, "class");
}

/* This follows the braces of a text, to tell a type's from a block's. A brace may be a type's if a word such
 * as `struct` stands before it in the same statement. */
struct culi_braces {
    uint64_t may_be_types; /* a bit for each open brace, of which the lowest is the innermost */
    bool follows_type_word;
};

/* Takes the next token, and tells whether it may close the definition of a type. */
CULI_COLD bool culi_closes_type(struct culi_braces *braces, const struct culi_loop *loop,
                                struct culi_token token) {
    const char first = *token.start;
    const bool closes_type = first == '}' && (braces->may_be_types & 1);
    if (first == '{')
        braces->may_be_types = braces->may_be_types << 1 | braces->follows_type_word;
    else if (first == '}')
        braces->may_be_types >>= 1;
    if (first == '{' || first == '}' || first == ';')
        braces->follows_type_word = false;
    else if (culi_starts_type(culi_expand(loop, token)))
        braces->follows_type_word = true;
    return closes_type;
}

/* Gives each statement a line of its own, and numbers them all `line`. NVRTC 13.0 ignores an attribute after
 * a struct's closing brace, and not always with a warning, so that is refused here. */
CULI_COLD void culi_write_statements(struct culi_buffer *source, const struct culi_loop *loop,
                                     const char *text, int line) {
    int depth = 0; /* of parentheses, inside which a semicolon ends no statement */
    struct culi_braces braces = {0, false};
    for (struct culi_token token = culi_first_token(text); token.length; token = culi_next_token(token)) {
        const char first = *token.start;
        culi_append(source, text, (size_t)(token.start - text) + token.length);
        text = token.start + token.length;
        depth += (first == '(') - (first == ')');
        const bool closes_type = culi_closes_type(&braces, loop, token);
        if (closes_type && culi_changes_layout(culi_expand(loop, culi_next_token(token))))
            culi_write(source,
                       "\n#line %d\n#error the device would ignore the attribute after a closing brace\n",
                       line);
        if (depth == 0 && (first == ';' || first == '{' || first == '}'))
            culi_write(source, "\n#line %d\n", line);
    }
}

/* Writes a body or device code, under the #pragma pack that is in force where it stands. */
CULI_COLD void culi_write_code(struct culi_buffer *source, const struct culi_loop *loop,
                               const struct culi_code *code) {
    const bool is_packed = code->packing < CULI_UNPACKED;
    if (is_packed)
        culi_write(source, "\n#pragma pack(push, %d)", code->packing);
    culi_write_file_and_line(source, code->file, code->line);
    culi_write_statements(source, loop, code->text, code->line);
    if (is_packed)
        culi_write(source, "\n#pragma pack(pop)");
    culi_write(source, "\n#line %d\n", code->line);
}

/* Defines a captured macro. If the host had no such macro, its expansion is the same as its name, and that is
 * made an error. */
CULI_COLD void culi_write_macro(struct culi_buffer *source, const struct culi_captured *macro) {
    const struct culi_token name = culi_first_token(macro->name);
    const int length = (int)name.length;
    const char *parameters = culi_next_token(name).start;
    if (strcmp(macro->name, macro->text) == 0)
        culi_write(source, "#error \"%.*s\" is not a macro as it was captured\n", length, name.start);
    culi_write(source, "#undef %.*s\n#define %.*s%s %s\n", length, name.start, length, name.start, parameters,
               macro->text);
}

/* Writes the captured constants, then the macros, and then the device code. Each may use those before it. */
CULI_COLD void culi_write_definitions(struct culi_buffer *source, const struct culi_loop *loop) {
    const struct culi_captured *capture;
    for (capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_CONSTANT)
            culi_write(source, "constexpr auto %s = (%s)%lluu;\n", capture->name, capture->text,
                       (unsigned long long)capture->constant);
    for (capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_MACRO)
            culi_write_macro(source, capture);
    for (capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_DEVICE_CODE)
            culi_write_code(source, loop, capture->code);
}

/* Puts together all the text that a loop brings to its kernel, so that it can be searched. */
CULI_COLD void culi_gather_text(struct culi_buffer *text, const struct culi_loop *loop) {
    for (const char *const *flag = loop->flags; *flag; flag++)
        if (strncmp(*flag, "-D", 2) == 0 || strstr(*flag, "include"))
            culi_write(text, "%s ; ", *flag);
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        culi_write(text, "%s ; %s ; %s ; ", capture->spelling, capture->text,
                   capture->kind == CULI_DEVICE_CODE ? capture->code->text : "");
    culi_write(text, "%s", loop->body);
}

/* ======== inline/dialect.h: Makes the user's text mean on the device what it means in its own file, or not compile.
 *
 * NVRTC compiles C++, with its own idea of `char` and of NDEBUG, and a body may come from a C file. These
 * functions write the macros and declarations that make up the difference. The user's code stands in the
 * namespace culi_user, inside culi_dialect. So the functions here hide CUDA's, and a function of the user's
 * called `max` hides both. */

/* Tells whether a token may give a character above 127, which is negative if `char` is signed. That is a
 * character's literal, or a string that is subscripted. Any hexadecimal escape may be such a character, and
 * so may an octal escape that starts with 2 or 3. */
CULI_COLD bool culi_is_high_character(struct culi_token token) {
    const bool is_subscripted_string = *token.start == '"' && *culi_next_token(token).start == '[';
    if (*token.start != '\'' && !is_subscripted_string)
        return false;
    for (const char *at = token.start; at < token.start + token.length; at++)
        if ((at[0] & 0x80) || (at[0] == '\\' && (at[1] == 'x' || at[1] == '2' || at[1] == '3')))
            return true;
    return false;
}

CULI_COLD bool culi_is_sign(struct culi_token token) {
    return culi_token_is(token, "signed") || culi_token_is(token, "unsigned");
}

CULI_COLD bool culi_depends_on_sign_of_char(const char *text) {
    bool follows_sign = false;
    for (struct culi_token token = culi_first_token(text); token.length; token = culi_next_token(token)) {
        if (culi_token_is(token, "char") && !follows_sign && !culi_is_sign(culi_next_token(token)))
            return true;
        if (culi_token_is(token, "CHAR_MIN") || culi_token_is(token, "CHAR_MAX") ||
            culi_is_high_character(token))
            return true;
        follows_sign = culi_is_sign(token);
    }
    return false;
}

/* Tells whether a token is a literal such as 1e-18L. In a hexadecimal number, `e` is only a digit. */
CULI_COLD bool culi_is_long_double(struct culi_token token) {
    if (!culi_starts_number(token.start) || !strchr("lL", token.start[token.length - 1]))
        return false;
    const bool is_hexadecimal = token.start[1] == 'x' || token.start[1] == 'X';
    return strcspn(token.start, is_hexadecimal ? "pP" : ".eE") < token.length;
}

CULI_COLD bool culi_has_long_double(const char *text) {
    for (struct culi_token token = culi_first_token(text); token.length; token = culi_next_token(token))
        if (culi_is_long_double(token))
            return true;
    return false;
}

/* Writes the maths functions whose meaning is not CUDA's:
 *
 * - In C, abs takes an int. It would cut off a float's fraction, which nobody means, so that is refused.
 * - In C without <tgmath.h>, each function of c_maths.cuh takes doubles.
 * - Otherwise pow of a float and an int is a double, where CUDA's is a float. */
CULI_COLD void culi_write_maths(struct culi_buffer *source, struct culi_dialect dialect) {
    const char *const c_maths = __extension__
        "#define CULI_OF_ONE(name) template <int = 0> __device__ auto name(double x) { return ::name(x); }\n"
        "#define CULI_OF_TWO(name, First, Second) template <int = 0> __device__ auto name(First x, Second y) { return ::name(x, y); }\n"
        "#define CULI_OF_THREE(name, Third) template <int = 0> __device__ auto name(double x, double y, Third z) { return ::name(x, y, z); }\n"
        "CULI_OF_ONE(acos) CULI_OF_ONE(acosh) CULI_OF_ONE(asin) CULI_OF_ONE(asinh) CULI_OF_ONE(atan) CULI_OF_ONE(atanh)\n"
        "CULI_OF_ONE(cbrt) CULI_OF_ONE(ceil) CULI_OF_ONE(cos) CULI_OF_ONE(cosh) CULI_OF_ONE(erf) CULI_OF_ONE(erfc)\n"
        "CULI_OF_ONE(exp) CULI_OF_ONE(exp10) CULI_OF_ONE(exp2) CULI_OF_ONE(expm1) CULI_OF_ONE(fabs) CULI_OF_ONE(floor)\n"
        "CULI_OF_ONE(ilogb) CULI_OF_ONE(j0) CULI_OF_ONE(j1) CULI_OF_ONE(lgamma) CULI_OF_ONE(llrint)\n"
        "CULI_OF_ONE(llround) CULI_OF_ONE(log) CULI_OF_ONE(log10) CULI_OF_ONE(log1p) CULI_OF_ONE(log2)\n"
        "CULI_OF_ONE(logb) CULI_OF_ONE(lrint) CULI_OF_ONE(lround) CULI_OF_ONE(nearbyint) CULI_OF_ONE(rint)\n"
        "CULI_OF_ONE(round) CULI_OF_ONE(sin) CULI_OF_ONE(sinh) CULI_OF_ONE(sqrt) CULI_OF_ONE(tan) CULI_OF_ONE(tanh)\n"
        "CULI_OF_ONE(tgamma) CULI_OF_ONE(trunc) CULI_OF_ONE(y0) CULI_OF_ONE(y1)\n"
        "CULI_OF_TWO(atan2, double, double) CULI_OF_TWO(copysign, double, double) CULI_OF_TWO(fdim, double, double)\n"
        "CULI_OF_TWO(fmax, double, double) CULI_OF_TWO(fmin, double, double) CULI_OF_TWO(fmod, double, double)\n"
        "CULI_OF_TWO(hypot, double, double) CULI_OF_TWO(nextafter, double, double) CULI_OF_TWO(pow, double, double)\n"
        "CULI_OF_TWO(remainder, double, double) CULI_OF_TWO(frexp, double, int *) CULI_OF_TWO(ldexp, double, int)\n"
        "CULI_OF_TWO(modf, double, double *) CULI_OF_TWO(scalbln, double, long) CULI_OF_TWO(scalbn, double, int)\n"
        "CULI_OF_TWO(jn, int, double) CULI_OF_TWO(yn, int, double)\n"
        "CULI_OF_THREE(fma, double) CULI_OF_THREE(remquo, int *)\n";
    if (dialect.is_c)
        culi_write(source, "template <class T> __device__ int abs(T x) {\n"
                           "static_assert(culi_is_integer<decltype(+x)>, \"in C, abs takes an int\");\n"
                           "return ::abs(int(x)); }\n");
    if (dialect.is_c && !dialect.has_tgmath)
        culi_write(source, "%s", c_maths);
    else
        culi_write(source, "template <class A, class B> __device__ auto pow(A a, B b) {\n"
                           "using Both = decltype(culi_as_floating(a) + culi_as_floating(b));\n"
                           "return ::pow(Both(a), Both(b)); }\n");
}

/* A C file may use the keywords of C++ as names. */
CULI_COLD void culi_write_c_keywords(struct culi_buffer *source) {
    static const char *const only_in_cxx[] = {
        "new",     "delete",  "class",    "this",     "template", "private",  "public", "protected",
        "virtual", "friend",  "operator", "using",    "try",      "catch",    "throw",  "typename",
        "export",  "mutable", "concept",  "requires", "explicit", "namespace"};
    culi_write(source, "#define _Bool bool\n#define _Static_assert static_assert\n"
                       "#define _Alignas alignas\n#define _Alignof alignof\n#define register\n");
    for (size_t i = 0; i < sizeof only_in_cxx / sizeof *only_in_cxx; i++)
        culi_write(source, "#define %s %s_\n", only_in_cxx[i], only_in_cxx[i]);
}

/* A captured macro is fully expanded, so it holds what the host's headers have made of INFINITY, isnan and
 * their like. This maps those builtins back to the standard names, and defines __extension__ and offsetof. A
 * macro of <tgmath.h> cannot be mapped back, and is left as one undefined name for which advice.h has a
 * fix. */
CULI_COLD void culi_write_builtins(struct culi_buffer *source) {
    static const char *const definitions[] = {"__builtin_inff() INFINITY",
                                              "__builtin_huge_valf() INFINITY",
                                              "__builtin_inf() HUGE_VAL",
                                              "__builtin_huge_val() HUGE_VAL",
                                              "__builtin_nanf(payload) NAN",
                                              "__builtin_isnan isnan",
                                              "__builtin_isinf_sign isinf",
                                              "__builtin_isfinite isfinite",
                                              "__builtin_signbit signbit",
                                              "__builtin_tgmath(...) __builtin_tgmath",
                                              "__extension__",
                                              "offsetof(type, member) ((size_t)&((type *)0)->member)",
                                              "__builtin_offsetof offsetof"};
    for (size_t i = 0; i < sizeof definitions / sizeof *definitions; i++)
        culi_write(source, "#define %s\n", definitions[i]);
}

/* Opens the two namespaces, and defines the macros under which the user's text compiles. `text` is what
 * culi_gather_text gives.
 *
 * - __nocommon__ is what text.h has made of __shared__.
 * - The device would take a `long double` for a double. The macro for `double` makes it an error. */
CULI_COLD void culi_write_dialect(struct culi_buffer *source, const struct culi_loop *loop,
                                  const char *text) {
    const struct culi_dialect dialect = loop->dialect;
    if (strcmp(dialect.ndebug, "NDEBUG") != 0)
        culi_write(source, "#undef NDEBUG\n#define NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n");
    culi_write(source, "namespace culi_dialect {\n");
    culi_write_maths(source, dialect);
    culi_write(source, "namespace culi_user {\n"
                       "#define restrict __restrict__\n#define __nocommon__ shared\n"
                       "#define double decltype(0.)\n");
    culi_write_builtins(source);
    if (dialect.is_c)
        culi_write_c_keywords(source);
    culi_write_file_and_line(source, loop->site.file, (int)loop->site.line);
    if (culi_has_long_double(text))
        culi_write(source, "static_assert(false, \"a number with the suffix L is a long double\");");
    if (culi_depends_on_sign_of_char(text))
        culi_write(
            source,
            "static_assert((char(-1) < 0) == %d, \"char has another sign on the device than in this file\");",
            dialect.char_is_signed);
    culi_write_file_and_line(source, loop->site.file, (int)loop->site.line);
}

/* ---- What CUDA_FOR_ALL refuses ----
 *
 * A thread of such a loop may have no element, or several, so threads that wait for each other would hang.
 * Each function that waits becomes CULI_REFUSE. In captured device code, that is a call of a function which
 * does not exist, and is an error only if the body reaches it. In the body it is an error at once, so that
 * the compiler quotes the statement. */

CULI_COLD void culi_refuse_in_device_code(struct culi_buffer *source) {
    static const char *const barriers[] = {"__syncthreads",    "__syncthreads_count", "__syncthreads_and",
                                           "__syncthreads_or", "__barrier_sync",      "__barrier_sync_count"};
    static const char *const collectives[] = {"__syncwarp",        "__all_sync",        "__any_sync",
                                              "__uni_sync",        "__ballot_sync",     "__match_any_sync",
                                              "__match_all_sync",  "__shfl_sync",       "__shfl_up_sync",
                                              "__shfl_down_sync",  "__shfl_xor_sync",   "__reduce_add_sync",
                                              "__reduce_min_sync", "__reduce_max_sync", "__reduce_and_sync",
                                              "__reduce_or_sync",  "__reduce_xor_sync"};
    culi_write(source,
               "extern \"C\" void a_barrier_needs_CUDA_DO_ALL(), a_warp_collective_needs_CUDA_DO_ALL();\n"
               "#define CULI_REFUSE(function, what) (function##_needs_CUDA_DO_ALL(), 0)\n");
    for (size_t i = 0; i < sizeof barriers / sizeof *barriers; i++)
        culi_write(source, "#define %s(...) CULI_REFUSE(a_barrier, \"a barrier\")\n", barriers[i]);
    for (size_t i = 0; i < sizeof collectives / sizeof *collectives; i++)
        culi_write(source, "#define %s(...) CULI_REFUSE(a_warp_collective, \"a warp's collective\")\n",
                   collectives[i]);
}

/* Makes each refusal an error at once, and refuses shared memory too. The last macro is for a __shared__ that
 * text.h has turned into an attribute. There the refusal must be an attribute too, so it becomes the argument
 * of `aligned`, and the lambda returns 8 to be a valid alignment. */
CULI_COLD void culi_refuse_in_body(struct culi_buffer *source) {
    culi_write(source,
               "#undef CULI_REFUSE\n"
               "#define CULI_REFUSE(function, what) "
               "[] { static_assert(0, what \" needs CUDA_DO_ALL\"); return 8; }()\n"
               "#undef __shared__\n#define __shared__ CULI_REFUSE(, \"shared memory\");\n"
               "#undef __nocommon__\n#define __nocommon__ aligned(CULI_REFUSE(, \"shared memory\"))\n");
}

/* ======== inline/pool.h: The pool of device memory in which the blocks of reductions exchange their totals.
 *
 * All loops of a binary share one pool on each device, and each launch claims a slot of it as reduce.cuh
 * describes. The pool is a variable of a module of its own, so CUDA gives it zeroed memory on each device,
 * and again after a reset. The module is loaded when a reduction first has more than one block. */

/* grid.h keeps each launch within these limits of a slot. */
enum {
    CULI_WHOLE_BYTES = 32 << 10, /* for the totals of CUDA_REDUCE and CUDA_REDUCE_AT */
    CULI_EACH_BYTES = 96 << 10,  /* for the totals of CUDA_REDUCE_EACH */
    CULI_MAX_TILES = 1024        /* that several blocks share, since each needs a counter */
};

/* This is the pool's module, compiled for one compute capability. */
struct culi_pool_module {
    const struct culi_pool_module *next;
    int capability;
    cuda_launch_module *module;
};

/* Launches read the list without the lock. */
struct culi_pool_modules {
    culi_mutex lock;
    const struct culi_pool_module *first; /* atomic */
};

#define CULI_POOL_MODULES CULI_VERSIONED(pool_modules)
CULI_ONE_COPY(struct culi_pool_modules CULI_POOL_MODULES);

CULI_COLD void culi_write_pool_types(struct culi_buffer *source) {
    const char *const types = __extension__
        "constexpr unsigned culi_slot_count = 128;\n"
        "struct culi_pool_slot {\n"
        "    unsigned arrivals;\n"
        "    unsigned tile_arrivals[culi_most_tiles];\n"
        "    alignas(128) char whole_totals[culi_whole_bytes + 256];\n"
        "    alignas(128) char each_totals[culi_each_bytes + 256];\n"
        "};\n"
        "struct culi_pool {\n"
        "    unsigned long long owners[culi_slot_count];\n"
        "    culi_pool_slot slots[culi_slot_count];\n"
        "};\n";
    culi_write(source,
               "constexpr unsigned culi_whole_bytes = %d, culi_each_bytes = %d, culi_most_tiles = %d;\n%s",
               CULI_WHOLE_BYTES, CULI_EACH_BYTES, CULI_MAX_TILES, types);
}

/* A module must have a kernel, so this one has an empty one. */
CULI_COLD cudaError_t culi_compile_pool(struct culi_site site, cuda_launch_module **module) {
    static const char *const flags[] = {"--minimal", NULL};
    const cuda_launch_module_options options = {"culi_pool", flags, NULL, NULL};
    struct culi_buffer source = {NULL, 0, 0, 0};
    culi_write_pool_types(&source);
    culi_write(&source, "__device__ culi_pool culi_the_pool;\nextern \"C\" __global__ void culi_idle() {}\n");
    const cudaError_t status =
        source.failed ? culi_no_memory(site) : culi_compile(site, module, source.bytes, &options);
    free(source.bytes);
    return status;
}

CULI_FUNCTION const struct culi_pool_module *culi_find_pool_module(int capability) {
    const struct culi_pool_module *pool = CULI_ACQUIRE(CULI_POOL_MODULES.first);
    while (pool && pool->capability != capability)
        pool = pool->next;
    return pool;
}

/* Call this with the lock. */
CULI_COLD cudaError_t culi_add_pool_module(struct culi_site site, int capability) {
    if (culi_find_pool_module(capability))
        return cudaSuccess;
    struct culi_pool_module *pool = (struct culi_pool_module *)calloc(1, sizeof *pool);
    if (!pool)
        return culi_no_memory(site);
    const cudaError_t status = culi_compile_pool(site, &pool->module);
    if (status != cudaSuccess) {
        free(pool);
        return status;
    }
    pool->capability = capability;
    pool->next = CULI_POOL_MODULES.first;
    CULI_RELEASE(CULI_POOL_MODULES.first, pool);
    return cudaSuccess;
}

/* Finds the pool of the current device, which has that capability. A reset of the device moves the pool, so
 * CUDA is asked each time. */
CULI_FUNCTION cudaError_t culi_get_pool(struct culi_site site, int capability, void **address) {
    cudaError_t status = cudaSuccess;
    if (!culi_find_pool_module(capability)) {
        culi_lock(&CULI_POOL_MODULES.lock);
        status = culi_add_pool_module(site, capability);
        culi_unlock(&CULI_POOL_MODULES.lock);
        CULI_PASS(status);
    }
    cudaLibrary_t library = culi_find_pool_module(capability)->module->library;
    CULI_RELAXED(status = cudaLibraryGetGlobal(address, NULL, library, "culi_the_pool"));
    return culi_report(site, status);
}

/* ======== inline/variant.h: Chooses how a loop is unrolled.
 *
 * A device starts blocks too slowly to be kept busy by a short body with one element for each thread. So in a
 * large loop a thread takes several elements, and in a reduction it always does. That is right for any body,
 * since the compiler keeps the order of accesses that may overlap. With the user's `restrict`, it can also
 * start the loads of all those elements at once. */

enum {
    /* A loop is large from this many elements. With four to a thread, its threads still fill a device. */
    CULI_LARGE_LOOP = 1 << 19,

    /* A thread takes this many elements in one turn of its unrolled loop, unless it loads them as vectors. */
    CULI_UNROLLED_ELEMENTS = 4,

    /* One instruction can load this many bytes, from an address that is a multiple of it. */
    CULI_VECTOR_BYTES = 16
};

/* This is all that a variant depends on, besides the loop. prepare.h tries each combination. */
struct culi_occasion {
    bool is_large;
    bool is_aligned; /* every captured pointer is a multiple of 16 */
    bool bins_fit;   /* into shared memory, for each CUDA_REDUCE_ARRAY */
    int long_axis;   /* the axis along which unrolling would pay most */
};

/* Tells whether the user has promised, with `restrict`, that the captured arrays do not overlap. In C, what a
 * restrict pointer leads to may still be reached through another that was computed from it. So the promise
 * counts only if every captured pointer makes it, and no captured struct might hold a pointer. */
CULI_FUNCTION bool culi_is_promised_apart(const struct culi_loop *loop) {
    bool has_promise = false;
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        if (capture->kind != CULI_VARIABLE)
            continue;
        const bool is_plain_pointer = capture->pointee_size && !capture->is_restrict;
        const bool may_hold_pointer = !capture->pointee_size && !*capture->spelling;
        if (is_plain_pointer || may_hold_pointer)
            return false;
        has_promise |= capture->is_restrict;
    }
    return has_promise;
}

/* Guesses whether a body has much work of its own, and so gains little from being copied many times. */
CULI_FUNCTION bool culi_seems_long(const struct culi_loop *loop) {
    return strstr(loop->body, "for (") || strstr(loop->body, "for(") || strstr(loop->body, "while");
}

/* A warp's load of single bytes or halves leaves most of the memory's width unused, and a reduction gains
 * from wider loads of floats too. This returns how many adjacent elements a thread should take so that the
 * compiler can load a vector at once, or 1. The compiler does that only if it can tell the arrays apart. */
CULI_FUNCTION int culi_adjacent_elements(const struct culi_loop *loop) {
    const size_t widest_that_gains = culi_has_reductions(loop) ? 4 : 2;
    size_t widest = 0, pointers = 0;
    if (loop->rank != 1 || culi_kept_axis(loop) != CULI_NO_AXIS)
        return 1;
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        pointers += capture->pointee_size != 0;
        widest = capture->pointee_size > widest ? capture->pointee_size : widest;
    }
    const bool are_apart = pointers == 1 || culi_is_promised_apart(loop);
    if (!widest || widest > widest_that_gains || !are_apart || culi_seems_long(loop))
        return 1;
    return CULI_VECTOR_BYTES / (int)widest;
}

CULI_FUNCTION int culi_run_length(const struct culi_loop *loop, struct culi_occasion occasion) {
    return occasion.is_large && occasion.is_aligned ? culi_adjacent_elements(loop) : 1;
}

/* This is the variant of a small loop, in which a thread has one element unless the grid's limits give it
 * more. Its inner axis is y if the loop has one. */
CULI_FUNCTION struct culi_variant culi_plain_variant(const struct culi_loop *loop) {
    const struct culi_variant variant = {loop->rank > 1 ? 1 : 0, 1, 1, false, false, false, false};
    return variant;
}

/* This is the variant of a large loop without reductions. Unrolled along x, a thread's elements lie a block
 * apart, so that a warp's are adjacent. Unrolled along y, a thread takes adjacent rows, which a stencil reads
 * again. */
CULI_FUNCTION struct culi_variant culi_large_variant(const struct culi_loop *loop,
                                                     struct culi_occasion occasion) {
    struct culi_variant variant = culi_plain_variant(loop);
    variant.grid_covers = true;
    variant.uses_restrict = culi_is_promised_apart(loop);
    if (loop->rank > 1 && occasion.long_axis > 0) {
        variant.run_length = CULI_UNROLLED_ELEMENTS;
        return variant;
    }
    variant.inner_axis = 0;
    variant.run_length = culi_run_length(loop, occasion);
    variant.is_aligned = variant.run_length > 1;
    variant.runs = variant.is_aligned ? 1 : (int)CULI_UNROLLED_ELEMENTS;
    return variant;
}

/* Returns `axis` if a reduction can be unrolled along it, and otherwise the first axis that is not kept. A
 * loop whose only index is kept gets axis 1, whose extent is 1. */
CULI_FUNCTION int culi_reduced_axis(const struct culi_loop *loop, int axis) {
    const int kept = culi_kept_axis(loop);
    if (axis != kept && axis < loop->rank)
        return axis;
    return kept == 0 ? 1 : 0;
}

CULI_FUNCTION struct culi_variant culi_reducing_variant(const struct culi_loop *loop,
                                                        struct culi_occasion occasion) {
    struct culi_variant variant = culi_plain_variant(loop);
    variant.inner_axis = culi_reduced_axis(loop, occasion.long_axis);
    variant.run_length = culi_run_length(loop, occasion);
    variant.is_aligned = variant.run_length > 1;
    variant.uses_restrict = occasion.is_large && culi_is_promised_apart(loop);
    variant.bins_are_shared = occasion.bins_fit && culi_find_capture(loop, CULI_REDUCED_ARRAY);
    if (variant.inner_axis < loop->rank)
        variant.runs = variant.is_aligned || culi_seems_long(loop) ? 2 : (int)CULI_UNROLLED_ELEMENTS;
    return variant;
}

CULI_FUNCTION struct culi_variant culi_choose_variant(const struct culi_loop *loop,
                                                      struct culi_occasion occasion) {
    if (culi_has_reductions(loop))
        return culi_reducing_variant(loop, occasion);
    return occasion.is_large && loop->rank ? culi_large_variant(loop, occasion) : culi_plain_variant(loop);
}

CULI_FUNCTION bool culi_is_same_variant(const struct culi_variant *a, const struct culi_variant *b) {
    return a->inner_axis == b->inner_axis && a->runs == b->runs && a->run_length == b->run_length &&
           a->grid_covers == b->grid_covers && a->is_aligned == b->is_aligned &&
           a->uses_restrict == b->uses_restrict && a->bins_are_shared == b->bins_are_shared;
}

/* ======== inline/grid.h: Makes the grid of a CUDA_FOR_ALL, and with it chooses the variant.
 *
 * A block has at most 256 threads, which fit at any number of registers. A loop without reductions gets
 * enough blocks to cover its extents. The blocks of a reduction cost more, since each has totals to combine,
 * so there are only enough of them to fill a device. reduce.cuh says what a group and a tile are.
 *
 * The thresholds here are tuned for speed, unless a comment calls one a limit. None depends on the device. To
 * change one of a reduction's is to change the order in which floats are added, and so a sum's last bits. */

enum {
    CULI_BLOCK_SIZE = 256,   /* elements.cuh and reductions.cuh have the same number */
    CULI_MAX_BLOCK_Z = 64,   /* CUDA's limit */
    CULI_MAX_GRID_Y = 65535, /* CUDA's limit, also for z */

    /* These two bound a block's bins. With what reduce.cuh needs, they are within the 48 KiB of shared memory
     * that every block may have. */
    CULI_BIN_BYTES = 40 << 10,
    CULI_MAX_BIN_COPIES = 16
};

/* This is one launch of a CUDA_FOR_ALL. */
struct culi_loop_layout {
    int64_t extents[3]; /* 1 for each axis that the loop does not have */
    double elements;    /* their product */
    unsigned block[3], grid[3];
    unsigned shared; /* in bytes */
    struct culi_variant variant;
};

/* Returns the least power of two that covers an extent, but no more than `most`, which is a power of two. */
CULI_FUNCTION unsigned culi_side_for(double extent, unsigned most) {
    unsigned side = 1;
    while (side < extent && side < most)
        side *= 2;
    return side;
}

CULI_FUNCTION int64_t culi_divide_up(int64_t count, int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

CULI_FUNCTION unsigned culi_at_most(int64_t count, unsigned most) {
    return count < most ? (unsigned)count : most;
}

CULI_FUNCTION unsigned culi_larger(unsigned a, unsigned b) { return a > b ? a : b; }

/* Tells whether every captured pointer is aligned for the load of a vector. */
CULI_FUNCTION bool culi_are_aligned(const struct culi_loop *loop, void *const *addresses) {
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (loop->captures[i].pointee_size && (uintptr_t)culi_pointer_at(addresses[i]) % CULI_VECTOR_BYTES)
            return false;
    return true;
}

/* ---- Loops without reductions ---- */

/* Shapes a block for a loop that wants so many threads along each axis. The block is four warps wide if the
 * other axes can fill it. A thin axis gives its threads to the others. */
CULI_FUNCTION void culi_shape_loop_block(unsigned block[3], const int64_t threads[3]) {
    enum { four_warps = 128 };
    const unsigned rest = CULI_BLOCK_SIZE / culi_side_for((double)threads[0], four_warps);
    block[1] = culi_side_for((double)threads[1], rest);
    block[2] = culi_side_for((double)threads[2], culi_at_most(rest / block[1], CULI_MAX_BLOCK_Z));
    block[0] = culi_side_for((double)threads[0], CULI_BLOCK_SIZE / block[1] / block[2]);
}

/* Chooses the variant, the block and the grid of a loop without reductions.
 *
 * A large loop is unrolled along y, unless it has only a few rows, and each is long enough for one turn of a
 * whole block. Its grid must cover the axes other than the inner one. Where CUDA's limits do not allow that,
 * the loop is treated as a small one, whose threads stride along every axis. */
CULI_FUNCTION void culi_lay_out_elements(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                         struct culi_occasion occasion) {
    enum { many_rows = 16, long_row = CULI_BLOCK_SIZE * (int)CULI_UNROLLED_ELEMENTS };
    const int64_t *extents = layout->extents;
    int64_t threads[3] = {extents[0], extents[1], extents[2]};
    occasion.long_axis = extents[1] < many_rows && extents[0] >= long_row ? 0 : 1;
    if (extents[2] > CULI_MAX_GRID_Y || (occasion.long_axis > 0 && extents[0] > INT_MAX))
        occasion.is_large = false;
    layout->variant = culi_choose_variant(loop, occasion);

    const struct culi_variant *variant = &layout->variant;
    threads[variant->inner_axis] =
        culi_divide_up(extents[variant->inner_axis], (int64_t)variant->runs * variant->run_length);
    if (variant->inner_axis == 0)
        layout->block[0] = CULI_BLOCK_SIZE;
    else
        culi_shape_loop_block(layout->block, threads);
    for (int axis = 0; axis < 3; axis++)
        layout->grid[axis] = culi_at_most(culi_divide_up(threads[axis], layout->block[axis]),
                                          axis ? (int)CULI_MAX_GRID_Y : INT_MAX);
}

/* ---- Reductions ---- */

/* Returns at least the size of a reduction's Total in operations.cuh. The generated source asserts that. A
 * 16-bit float is added as a float, and a value with its place takes at most two words of 8 bytes. */
CULI_FUNCTION unsigned culi_total_size(const struct culi_captured *reduction) {
    if (culi_has_place(reduction))
        return 2 * sizeof(uint64_t);
    return culi_larger((unsigned)reduction->size, sizeof(float));
}

/* Adds up those sizes for one kind of capture. */
CULI_FUNCTION unsigned culi_size_of_totals(const struct culi_loop *loop, enum culi_capture_kind kind) {
    unsigned size = 0;
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (capture->kind == kind && culi_is_reduction(capture))
            size += culi_total_size(capture);
    return size;
}

/* Returns how many of a block's threads work on one result of a CUDA_REDUCE_EACH, and so belong to one group.
 *
 * If x is kept, a warp should lie along x, since memory does. The group gets enough threads to fill a device,
 * but at most what that warp leaves of the block.
 *
 * Otherwise the group itself lies along x, and gets the largest of three counts: enough to fill a device,
 * enough to leave each thread about 64 elements, and enough to read a whole sector of memory. Short rows
 * lower the last count, unless z is kept, where it also holds the block within CULI_MAX_BLOCK_Z. */
CULI_FUNCTION unsigned culi_threads_for_each(const struct culi_loop_layout *layout, int kept) {
    enum {
        threads_of_a_device = 1024 * CULI_BLOCK_SIZE, /* about as many as a large device runs at once */
        warp = 32,
        elements_of_a_thread = 64,
        sector = 8 /* the floats in the 32 bytes that memory delivers together */
    };
    const double results = (double)layout->extents[kept];
    const double width = (double)layout->extents[0];
    const double threads =
        layout->elements < (double)threads_of_a_device ? layout->elements : (double)threads_of_a_device;
    if (kept == 0)
        return culi_side_for(threads / results, CULI_BLOCK_SIZE / culi_side_for(width, warp));

    const unsigned to_fill = culi_side_for(threads / results, CULI_BLOCK_SIZE);
    const unsigned to_share_work =
        culi_side_for(layout->elements / results / (double)elements_of_a_thread, CULI_BLOCK_SIZE);
    const unsigned for_sectors = kept == 2 ? (unsigned)sector : culi_side_for(width / (double)sector, sector);
    return culi_larger(culi_larger(to_fill, to_share_work), for_sectors);
}

/* Shapes the block of a reduction. A group's threads go to the reduced axes in their order, and any that are
 * left over go to the first of those. The kept axis gets the rest of the block. */
CULI_FUNCTION void culi_shape_reducing_block(struct culi_loop_layout *layout, int kept) {
    unsigned left = CULI_BLOCK_SIZE;
    if (kept != CULI_NO_AXIS) {
        left = culi_threads_for_each(layout, kept);
        layout->block[kept] = CULI_BLOCK_SIZE / left;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (axis == kept)
            continue;
        layout->block[axis] = culi_side_for((double)layout->extents[axis],
                                            axis == 2 ? culi_at_most(left, CULI_MAX_BLOCK_Z) : left);
        left /= layout->block[axis];
    }
    layout->block[kept == 0 ? 1 : 0] *= left;
    CULI_INVARIANT(layout->block[0] * layout->block[1] * layout->block[2] == CULI_BLOCK_SIZE);
}

/* Returns the most blocks that a reduction should have, and for whose totals a slot of the pool has room.
 * More blocks keep a device busier, but each has totals to combine. A block with bins must add them all to
 * the user's, so a short body with bins gets fewer. */
CULI_FUNCTION unsigned culi_most_blocks(const struct culi_loop_layout *layout, const struct culi_loop *loop) {
    enum {
        usual_blocks = 512,
        many_elements = 1 << 21,

        /* This is a limit too. A slot has a counter for each shared tile, which has two blocks or more. */
        many_blocks = 2 * CULI_MAX_TILES,

        blocks_with_bins = 256,
        many_elements_with_bins = 1 << 24
    };
    const unsigned size =
        culi_size_of_totals(loop, CULI_REDUCED_NUMBER) + culi_size_of_totals(loop, CULI_REDUCED_POINTER);
    unsigned wanted = layout->elements > (double)many_elements ? many_blocks : usual_blocks;
    if (culi_find_capture(loop, CULI_REDUCED_ARRAY) && !culi_seems_long(loop))
        wanted = layout->elements > (double)many_elements_with_bins ? usual_blocks : blocks_with_bins;
    return size ? culi_at_most(CULI_WHOLE_BYTES / size, wanted) : wanted;
}

/* Sets the grid along the kept axis, and returns how many blocks may share each tile.
 *
 * Sharing costs a trip through the pool, so each block must be left a few elements for each thread, and the
 * slot must hold a row of totals for each block that shares. A grid that shares has at most `most`
 * blocks, so tiles are shared only if no block has two of them, as reduce.cuh needs.
 *
 * A grid that shares nothing may exceed `most` if all the loop's reductions are CUDA_REDUCE_EACH, since its
 * blocks then have no totals to combine with each other. */
CULI_FUNCTION unsigned culi_lay_out_tiles(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                          int kept, unsigned most) {
    enum { least_elements_of_a_block = 4 * CULI_BLOCK_SIZE };
    const bool has_other_kind = culi_reduces_whole(loop) || culi_find_capture(loop, CULI_REDUCED_ARRAY);
    const int64_t tiles = culi_divide_up(layout->extents[kept], layout->block[kept]);
    layout->grid[kept] = culi_at_most(tiles, has_other_kind ? most : (unsigned)CULI_MAX_GRID_Y);

    const int64_t row_size =
        (int64_t)layout->grid[kept] * layout->block[kept] * culi_size_of_totals(loop, CULI_REDUCED_EACH);
    CULI_INVARIANT(row_size > 0);
    const double worthwhile = layout->elements / (double)tiles / (double)least_elements_of_a_block;
    unsigned sharing = culi_at_most(CULI_EACH_BYTES / row_size, most / layout->grid[kept]);
    if (worthwhile < sharing)
        sharing = (unsigned)worthwhile;
    return sharing > 1 ? sharing : 1;
}

/* Returns how many copies of an array's bins a block should keep, which is a power of two; or 0 if not even
 * one copy, of `size` bytes, fits into `room`.
 *
 * Copies let a warp's threads add to one bin at once. But a block must clear and add up every copy, so they
 * are doubled only while it has many more elements than bins. They leave half of the room to later arrays. */
CULI_FUNCTION unsigned culi_copies_of_bins(int64_t count, int64_t size, int64_t room,
                                           double elements_per_block) {
    enum { elements_per_bin_to_double = 8 };
    if (size > room)
        return 0;
    unsigned copies = 1;
    while (copies < CULI_MAX_BIN_COPIES && 2 * size * copies <= room / 2 &&
           (double)elements_per_bin_to_double * (double)count * copies <= elements_per_block)
        copies *= 2;
    return copies;
}

/* Gives shared memory to each CUDA_REDUCE_ARRAY that fits, and returns whether all do. It fills in the struct
 * culi_bins that follows each array among the arguments. Each array has a spare bin for wrong subscripts, and
 * is padded so that the next is aligned for any type of bin. */
CULI_FUNCTION bool culi_lay_out_bins(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                     void *const *addresses) {
    enum { alignment = sizeof(uint64_t) };
    const double elements_per_block =
        layout->elements / (layout->grid[0] * layout->grid[1] * layout->grid[2]);
    bool all_fit = true;
    for (size_t i = 0; loop->captures[i].kind; i++) {
        if (loop->captures[i].kind != CULI_REDUCED_ARRAY)
            continue;
        struct culi_bins *bins = (struct culi_bins *)addresses[i + 1];
        const int64_t unpadded = (bins->count + 1) * (int64_t)loop->captures[i].size;
        const int64_t size = culi_divide_up(unpadded, alignment) * alignment;
        const int64_t room = CULI_BIN_BYTES - (int64_t)layout->shared;
        all_fit &= size <= room;
        bins->offset = layout->shared;
        bins->copies = culi_copies_of_bins(bins->count, size, room, elements_per_block);
        layout->shared += (unsigned)size * bins->copies;
    }
    return all_fit;
}

/* Chooses the block, the grid and the variant of a loop with reductions. The reduced axes take the blocks in
 * their order. The inner axis is the one along which a thread then has the most elements. */
CULI_FUNCTION void culi_lay_out_reduction(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                          struct culi_occasion occasion, void *const *addresses) {
    const int kept = culi_kept_axis(loop);
    const int run_length = culi_run_length(loop, occasion);
    unsigned blocks_left = culi_most_blocks(layout, loop);
    int64_t most_turns = 0;
    culi_shape_reducing_block(layout, kept);
    if (kept != CULI_NO_AXIS)
        blocks_left = culi_lay_out_tiles(layout, loop, kept, blocks_left);
    for (int axis = 0; axis < 3; axis++) {
        if (axis == kept)
            continue;
        const int64_t blocks =
            culi_divide_up(layout->extents[axis], (int64_t)layout->block[axis] * run_length);
        layout->grid[axis] = culi_at_most(blocks, blocks_left);
        blocks_left /= layout->grid[axis];
        const int64_t turns = culi_divide_up(blocks, layout->grid[axis]);
        if (turns > most_turns) {
            most_turns = turns;
            occasion.long_axis = axis;
        }
    }
    occasion.bins_fit = culi_lay_out_bins(layout, loop, addresses);
    layout->variant = culi_choose_variant(loop, occasion);
}

/* Tells whether any result is made of several blocks' totals. */
CULI_FUNCTION bool culi_needs_pool(const struct culi_loop_layout *layout, const struct culi_loop *loop) {
    const int kept = culi_kept_axis(loop);
    const uint64_t blocks = (uint64_t)layout->grid[0] * layout->grid[1] * layout->grid[2];
    if (culi_reduces_whole(loop))
        return blocks > 1;
    return kept != CULI_NO_AXIS && blocks > layout->grid[kept];
}

/* Completes a layout that has its extents, none of which is 0. `addresses` has the address of each
 * capture. */
CULI_FUNCTION void culi_lay_out(struct culi_loop_layout *layout, const struct culi_loop *loop,
                                void *const *addresses) {
    layout->elements = 1;
    layout->shared = 0;
    for (int axis = 0; axis < 3; axis++) {
        layout->elements *= (double)layout->extents[axis];
        layout->block[axis] = layout->grid[axis] = 1;
    }
    const struct culi_occasion occasion = {layout->elements >= (double)CULI_LARGE_LOOP,
                                           culi_are_aligned(loop, addresses), true, 0};
    if (culi_has_reductions(loop))
        culi_lay_out_reduction(layout, loop, occasion, addresses);
    else
        culi_lay_out_elements(layout, loop, occasion);
}

/* ======== inline/source.h: Writes the source of a loop's kernel.
 *
 * The body becomes a function whose parameters are the indices and the captures, so that it sees nothing
 * else. The kernel hands that function to the device code of the .cuh files, which calls it for each element.
 * For this loop, at line 7 of main.c:
 *
 *     CUDA_FOR_ALL((col, row), (width, height), (x, width, CUDA_REDUCE_EACH(sum, totals, row)),
 *                  { totals[row] += x[row * width + col]; });
 *
 * the source is as follows, apart from its #line directives and its static assertions:
 *
 *     constexpr int culi_rank = 2, culi_kept_axis = 1, culi_inner_axis = 0, culi_runs = 4, ...;
 *     ... the .cuh files that the loop needs ...
 *     namespace culi_dialect { ... C's maths functions ...
 *     namespace culi_user { ... captured constants, macros and device code ...
 *
 *     static __device__ __forceinline__ culi_end_of_element culi_body(int64_t col, int64_t row,
 *             const culi_type<const float *> x, const culi_type<signed int> width,
 *             const culi_reduced_each<float> totals) {
 *         for (bool culi_is_done = false;; culi_is_done = true) {
 *             if (culi_is_done) return {};
 *             { totals[row] += x[row * width + col]; }
 *         }
 *     }
 *
 *     extern "C" __global__ void __launch_bounds__(256, 6) CUDA_FOR_ALL_at_line_7(
 *             int64_t culi_extent_0, int64_t culi_extent_1,
 *             culi_type<const float *> culi_0, culi_type<signed int> culi_1, float *culi_2,
 *             culi_pool *culi_shared_pool) {
 *         culi_wait_for_inputs(culi_extent_0);
 *         culi_each<float, culi_sum<float, float>> culi_reduction_2{{}, culi_2};
 *         culi_run_reductions([&](culi_point culi_at) {
 *             culi_body(culi_at.culi_along[0], culi_at.culi_along[1], culi_0, culi_1,
 *                       {culi_view(culi_reduction_2)});
 *         }, {culi_extent_0, culi_extent_1, 1}, culi_shared_pool, culi_2, culi_reduction_2);
 *         culi_check_subscripts(culi_reduction_2, "the subscript of totals is row", __FILE__, __LINE__);
 *     }
 *     } }
 *
 * A parameter is numbered by its capture's position in the list. The user's macros are in force in the
 * kernel, so each name there has our prefix. */

/* Returns a capture's type as the user wrote it, or else as the device spells it. */
CULI_COLD const char *culi_type_of(const struct culi_captured *capture) {
    return *capture->text ? capture->text : capture->spelling;
}

/* Returns a capture's position in its loop's list. */
CULI_COLD size_t culi_number_of(const struct culi_loop *loop, const struct culi_captured *capture) {
    return (size_t)(capture - loop->captures);
}

/* Writes a comma, unless a list has only just been opened. */
CULI_COLD void culi_write_comma(struct culi_buffer *source) {
    if (source->length && source->bytes[source->length - 1] != '(')
        culi_write(source, ", ");
}

/* ---- The library's device code ---- */

/* Writes the constants of settings.cuh, and the device files that the loop needs. The join replaces each
 * empty string and its comment with the text of that file. */
CULI_COLD void culi_write_library(struct culi_buffer *source, const struct culi_loop *loop,
                                  const struct culi_variant *variant) {
    const char *const helpers = __extension__
        "template <class A, class B> __device__ auto min(A a, B b) -> decltype(a + b) {\n"
        "    return b < a || isnan(double(a)) ? b : a;\n"
        "}\n"
        "template <class A, class B> __device__ auto max(A a, B b) -> decltype(a + b) {\n"
        "    return b > a || isnan(double(a)) ? b : a;\n"
        "}\n"
        "template <int> struct culi_never;\n"
        "template <int n> using culi_overload = void(culi_never<n> *);\n"
        "#define CULI_LONE_FUNCTIONS acosf, acoshf, all, any, asinf, asinhf, atan2f, atanf, atanhf, ballot, cbrtf, ceilf, clock, clock64, copysignf, cosf, coshf, cospif, dadd, dmul, dsub, erfcf, erfcinvf, erfcxf, erff, erfinvf, exp10f, exp2f, expf, expm1f, fabsf, fdimf, fdivide, fdividef, floorf, fmaf, fmaxf, fminf, fmodf, free, frexpf, hypotf, ilogbf, j0f, j1f, jnf, labs, ldexpf, lgammaf, llabs, llmax, llmin, llrintf, llroundf, log10f, log1pf, log2f, logbf, logf, lrintf, lroundf, malloc, memcpy, memset, modff, nan, nanf, nearbyintf, nextafterf, norm, norm3d, norm3df, norm4d, norm4df, normcdff, normcdfinvf, normf, powf, rcbrtf, remainderf, remquof, rhypot, rhypotf, rintf, rnorm, rnorm3d, rnorm3df, rnorm4d, rnorm4df, rnormf, roundf, rsqrtf, scalblnf, scalbnf, sincosf, sincospif, sinf, sinhf, sinpif, sqrtf, tanf, tanhf, tgammaf, truncf, ullmax, ullmin, umax, umin, y0f, y1f, ynf\n"
        "__device__ culi_overload<1> CULI_LONE_FUNCTIONS;\n"
        "__device__ culi_overload<2> CULI_LONE_FUNCTIONS;\n"
        "template <class T> struct culi_unrestricted {\n"
        "    using Type = T;\n"
        "};\n"
        "template <class T> struct culi_unrestricted<T *__restrict__> : culi_unrestricted<T *> {};\n"
        "template <class T> struct culi_unrestricted<T *const __restrict__> : culi_unrestricted<T *> {};\n"
        "template <class T> using culi_type = typename culi_unrestricted<T>::Type;\n"
        "template <class T, size_t size>\n"
        "constexpr bool culi_points_to = size <= 1 || requires(T p) { requires sizeof *p == size; };\n"
        "template <class T> constexpr bool culi_is_integer = T(0.5) != 0.5;\n"
        "__device__ float culi_as_floating(float);\n"
        "template <class T> __device__ double culi_as_floating(T);\n"
        "template <class T> __device__ T *culi_aligned(T *pointer) {\n"
        "    return (T *)__builtin_assume_aligned((const void *)pointer, 16);\n"
        "}\n"
        "struct culi_end_of_element {};\n"
        "template <class Body> __device__ void culi_run_thread(Body body) {\n"
        "    unsigned block = blockIdx.x, thread = threadIdx.x;\n"
        "    if ((gridDim.y | gridDim.z | blockDim.y | blockDim.z) > 1) {\n"
        "        asm volatile(\"\");\n"
        "        block += gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
        "        thread += blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n"
        "    }\n"
        "    body(int(block), int(thread));\n"
        "}\n"
        "__device__ inline void culi_wait_for_inputs(int64_t &extent) {\n"
        "#if __CUDA_ARCH__ >= 900\n"
        "    asm volatile(\"griddepcontrol.wait;\" : \"+l\"(extent) : : \"memory\");\n"
        "    if (gridDim.x * gridDim.y * gridDim.z <= 1024)\n"
        "        asm volatile(\"griddepcontrol.launch_dependents;\");\n"
        "#endif\n"
        "}\n";
    const char *const elements = __extension__
        "struct culi_point {\n"
        "    int64_t culi_along[3];\n"
        "};\n"
        "template <int axis, class Axes> __device__ unsigned culi_along(const Axes &axes) {\n"
        "    const unsigned all[] = {axes.x, axes.y, axes.z};\n"
        "    return all[axis];\n"
        "}\n"
        "template <int axis> __device__ int64_t culi_place_in_grid() {\n"
        "    return int64_t(culi_along<axis>(blockIdx)) * culi_along<axis>(blockDim) + culi_along<axis>(threadIdx);\n"
        "}\n"
        "template <int axis> __device__ int64_t culi_threads_in_grid() {\n"
        "    return int64_t(culi_along<axis>(gridDim)) * culi_along<axis>(blockDim);\n"
        "}\n"
        "template <int runs, class Visit>\n"
        "__device__ void culi_take_turns(int64_t run, int64_t gap, int64_t step, int64_t extent, Visit visit) {\n"
        "    const int64_t whole_runs = int64_t(uint64_t(extent) / culi_run_length);\n"
        "#pragma unroll 1\n"
        "    for (; run + (runs - 1) * gap < whole_runs; run += step) {\n"
        "        asm volatile(\"\" : \"+l\"(run));\n"
        "#pragma unroll\n"
        "        for (int k = 0; k < runs * culi_run_length; k++)\n"
        "            visit((run + k / culi_run_length * gap) * culi_run_length + k % culi_run_length,\n"
        "                  k + 1 == runs * culi_run_length);\n"
        "    }\n"
        "    if constexpr (runs > 1) {\n"
        "        culi_take_turns<1>(run, gap, gap, extent, visit);\n"
        "    } else if constexpr (culi_run_length > 1) {\n"
        "#pragma unroll 1\n"
        "        for (int64_t index = run * culi_run_length; index < extent; index++)\n"
        "            visit(index, true);\n"
        "    }\n"
        "}\n"
        "template <class Visit> __device__ void culi_walk_inner_axis(int64_t extent, Visit visit) {\n"
        "    const int64_t threads = culi_threads_in_grid<culi_inner_axis>();\n"
        "    if constexpr (culi_reduces || culi_runs == 1)\n"
        "        culi_take_turns<culi_runs>(culi_place_in_grid<culi_inner_axis>(), threads, culi_runs * threads,\n"
        "                                   extent, visit);\n"
        "    else\n"
        "        culi_take_turns<culi_runs>(int64_t(blockIdx.x) * 256 * culi_runs + threadIdx.x, 256,\n"
        "                                   culi_runs * threads, extent, visit);\n"
        "}\n"
        "template <int axis, class Visit> __device__ void culi_walk(culi_point at, culi_point extents, Visit visit) {\n"
        "    if constexpr (axis < 0) {\n"
        "        culi_walk_inner_axis(extents.culi_along[culi_inner_axis], [&](int64_t index, bool ends_turn) {\n"
        "            at.culi_along[culi_inner_axis] = index;\n"
        "            visit(at, ends_turn);\n"
        "        });\n"
        "    } else if constexpr (axis == culi_inner_axis || axis == culi_kept_axis) {\n"
        "        culi_walk<axis - 1>(at, extents, visit);\n"
        "    } else {\n"
        "#pragma unroll 1\n"
        "        for (int64_t index = culi_place_in_grid<axis>(); index < extents.culi_along[axis];\n"
        "             index += culi_threads_in_grid<axis>()) {\n"
        "            asm volatile(\"\" : \"+l\"(index));\n"
        "            at.culi_along[axis] = index;\n"
        "            culi_walk<axis - 1>(at, extents, visit);\n"
        "            if constexpr (culi_grid_covers)\n"
        "                break;\n"
        "        }\n"
        "    }\n"
        "}\n"
        "template <class Body> __device__ void culi_run_elements(Body body, culi_point extents) {\n"
        "    culi_walk<culi_rank - 1>({}, extents, [&](culi_point at, bool) { body(at); });\n"
        "}\n";
    const char *const operations = __extension__
        "template <class Work> struct culi_held {\n"
        "    static constexpr int size = culi_runs * culi_run_length + 1;\n"
        "    struct {\n"
        "        bool is_pending;\n"
        "        Work work;\n"
        "    } entries[size] = {};\n"
        "    __device__ bool is_taken() const { return entries[0].is_pending; }\n"
        "    __device__ void hold(Work work, bool is_needed = true) { entries[0] = {is_needed, work}; }\n"
        "    __device__ void end_element() {\n"
        "#pragma unroll\n"
        "        for (int k = size - 1; k > 0; k--)\n"
        "            entries[k] = entries[k - 1];\n"
        "        entries[0] = {};\n"
        "    }\n"
        "    template <class Do> __device__ void end_turn(Do perform) {\n"
        "#pragma unroll\n"
        "        for (int k = size - 1; k > 0; k--) {\n"
        "            if (entries[k].is_pending)\n"
        "                perform(entries[k].work);\n"
        "            entries[k] = {};\n"
        "        }\n"
        "    }\n"
        "};\n"
        "template <class Number, class Wide> constexpr bool culi_can_widen = requires(Number number) { Wide(number); };\n"
        "template <class Number, class Wide> struct culi_sum {\n"
        "    static_assert(culi_can_widen<Number, Wide>, \"this type has no reduction\");\n"
        "    using Total = Wide;\n"
        "    Number earlier, *result;\n"
        "    Number own = Number(-0.f);\n"
        "    Total total = nothing();\n"
        "    __device__ static Total nothing() { return Wide(-0.f); }\n"
        "    __device__ void add(Total more) { total = Wide(total + more); }\n"
        "    __device__ void end_element() {\n"
        "        add(Wide(own));\n"
        "        own = Number(-0.f);\n"
        "    }\n"
        "    __device__ void end_turn() {}\n"
        "    __device__ void write() const { *result = Number(Wide(earlier) + total); }\n"
        "};\n"
        "template <bool is_max, class Wide> __device__ bool culi_is_beyond(Wide a, Wide b) {\n"
        "    return is_max ? a > b : a < b;\n"
        "}\n"
        "template <class Wide> __device__ bool culi_is_nan(Wide value) { return value != value; }\n"
        "template <class Wide> __device__ bool culi_are_alike(Wide a, Wide b) {\n"
        "    return (a == b) | (culi_is_nan(a) & culi_is_nan(b));\n"
        "}\n"
        "template <bool is_max, class Wide> __device__ bool culi_replaces(Wide more, Wide total, Wide earlier) {\n"
        "    const bool by_nan = culi_is_nan(culi_is_nan(earlier) ? total : more);\n"
        "    return culi_is_beyond<is_max>(more, total) | by_nan;\n"
        "}\n"
        "template <class Number, class Wide, bool is_max> struct culi_extreme {\n"
        "    static_assert(culi_can_widen<Number, Wide>, \"this type has no reduction\");\n"
        "    using Total = Wide;\n"
        "    Number earlier, *result;\n"
        "    Number own = earlier;\n"
        "    Total total = nothing();\n"
        "    __device__ Total nothing() const { return Wide(earlier); }\n"
        "    __device__ bool is_earlier(Total some) const { return culi_are_alike(some, Wide(earlier)); }\n"
        "    __device__ void add(Total more) {\n"
        "        const bool is_better = is_earlier(total) | culi_replaces<is_max>(more, total, Wide(earlier));\n"
        "        total = !is_earlier(more) & is_better ? more : total;\n"
        "    }\n"
        "    __device__ void end_element() {\n"
        "        add(Wide(own));\n"
        "        own = earlier;\n"
        "    }\n"
        "    __device__ void end_turn() {}\n"
        "    __device__ void write() const { *result = Number(total); }\n"
        "};\n"
        "template <class Number, class Wide, bool is_max, class Place> struct culi_extreme_at {\n"
        "    static_assert(culi_can_widen<Number, Wide>, \"this type has no reduction\");\n"
        "    struct Total {\n"
        "        Wide value;\n"
        "        Place place;\n"
        "    };\n"
        "    Number earlier, *result;\n"
        "    Place earlier_place, *place_result;\n"
        "    Number own = earlier;\n"
        "    Place own_place = earlier_place;\n"
        "    Total total = nothing();\n"
        "    culi_held<Total> held = {};\n"
        "    __device__ Total nothing() const { return {Wide(earlier), earlier_place}; }\n"
        "    __device__ bool is_earlier(Total some) const {\n"
        "        return culi_are_alike(some.value, Wide(earlier)) & (some.place == earlier_place);\n"
        "    }\n"
        "    __device__ bool wins(Total more) const {\n"
        "        if (is_earlier(more) | is_earlier(total))\n"
        "            return !is_earlier(more);\n"
        "        if (culi_are_alike(more.value, total.value))\n"
        "            return more.place < total.place;\n"
        "        return culi_replaces<is_max>(more.value, total.value, Wide(earlier));\n"
        "    }\n"
        "    __device__ void add(Total more) {\n"
        "        if (wins(more))\n"
        "            total = more;\n"
        "    }\n"
        "    __device__ void end_element() {\n"
        "        const bool is_unchanged = (Wide(own) == Wide(earlier)) & (own_place == earlier_place);\n"
        "        const bool loses = !is_earlier(total) & culi_is_beyond<is_max>(total.value, Wide(own));\n"
        "        held.hold({Wide(own), own_place}, !(is_unchanged | loses));\n"
        "        held.end_element();\n"
        "        own = earlier;\n"
        "        own_place = earlier_place;\n"
        "    }\n"
        "    __device__ void end_turn() {\n"
        "        held.end_turn([&](Total more) { add(more); });\n"
        "    }\n"
        "    __device__ void write() const {\n"
        "        *result = Number(total.value);\n"
        "        *place_result = total.place;\n"
        "    }\n"
        "};\n";
    const char *const reductions = __extension__
        "enum class culi_scope { whole, each, array };\n"
        "constexpr unsigned culi_block_size = 256;\n"
        "__device__ inline unsigned culi_thread() {\n"
        "    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n"
        "}\n"
        "template <class Operation> struct culi_whole : Operation {\n"
        "    static constexpr culi_scope scope = culi_scope::whole;\n"
        "};\n"
        "template <class Operation> __device__ auto &culi_view(culi_whole<Operation> &reduction) {\n"
        "    return reduction.own;\n"
        "}\n"
        "template <class Operation> __device__ auto &culi_view_place(culi_whole<Operation> &reduction) {\n"
        "    return reduction.own_place;\n"
        "}\n"
        "template <class Number> struct culi_reduced_pointer {\n"
        "    Number &number;\n"
        "    __device__ Number &operator*() const { return number; }\n"
        "};\n"
        "template <class Number, class Operation> struct culi_each : Operation {\n"
        "    static constexpr culi_scope scope = culi_scope::each;\n"
        "    Number *results;\n"
        "    int64_t index = 0;\n"
        "    bool is_misused = false;\n"
        "    __device__ void begin(int64_t value) {\n"
        "        index = value;\n"
        "        static_cast<Operation &>(*this) = {results[index], &results[index]};\n"
        "    }\n"
        "};\n"
        "template <class Number> struct culi_reduced_each {\n"
        "    Number &number;\n"
        "    int64_t index;\n"
        "    bool &is_misused;\n"
        "    __device__ Number &operator[](int64_t subscript) const {\n"
        "        is_misused |= subscript != index;\n"
        "        return number;\n"
        "    }\n"
        "};\n"
        "template <class Number, class Operation>\n"
        "__device__ culi_reduced_each<Number> culi_view(culi_each<Number, Operation> &reduction) {\n"
        "    return {reduction.own, reduction.index, reduction.is_misused};\n"
        "}\n"
        "struct culi_bins {\n"
        "    int64_t count;\n"
        "    unsigned offset;\n"
        "    unsigned copies;\n"
        "};\n"
        "extern __shared__ uint64_t culi_shared_bins[];\n"
        "template <class Number> __device__ void culi_add_atomically(Number *to, Number more) {\n"
        "    if constexpr (!culi_is_integer<Number>)\n"
        "        atomicAdd(to, more);\n"
        "    else if constexpr (sizeof(Number) == 8)\n"
        "        atomicAdd((unsigned long long *)to, (unsigned long long)more);\n"
        "    else\n"
        "        atomicAdd((unsigned *)to, unsigned(more));\n"
        "}\n"
        "template <class Number> struct culi_array {\n"
        "    static constexpr culi_scope scope = culi_scope::array;\n"
        "    Number *results;\n"
        "    culi_bins bins;\n"
        "    bool is_misused = false;\n"
        "    struct Addition {\n"
        "        unsigned bin;\n"
        "        Number more;\n"
        "    };\n"
        "    culi_held<Addition> held = {};\n"
        "    __device__ bool is_shared() const { return culi_bins_are_shared || bins.copies; }\n"
        "    __device__ Number *own_bins() const { return (Number *)((char *)culi_shared_bins + bins.offset); }\n"
        "    __device__ void begin() {\n"
        "        for (unsigned i = culi_thread(); i < unsigned(bins.count) * bins.copies; i += culi_block_size)\n"
        "            own_bins()[i] = 0;\n"
        "        __syncthreads();\n"
        "    }\n"
        "    __device__ void add_to_own(Addition addition) {\n"
        "        Number *const first = own_bins() + (culi_thread() & (bins.copies - 1));\n"
        "        culi_add_atomically(first + addition.bin * bins.copies, addition.more);\n"
        "    }\n"
        "    __device__ void add(uint64_t subscript, Number more) {\n"
        "        if (is_shared()) {\n"
        "            const unsigned bin = umin(subscript > ~0u ? ~0u : unsigned(subscript), unsigned(bins.count));\n"
        "            is_misused |= bin == unsigned(bins.count);\n"
        "            if (held.is_taken())\n"
        "                add_to_own({bin, more});\n"
        "            else\n"
        "                held.hold({bin, more});\n"
        "        } else if (subscript < uint64_t(bins.count)) {\n"
        "            culi_add_atomically(&results[subscript], more);\n"
        "        } else {\n"
        "            is_misused = true;\n"
        "        }\n"
        "    }\n"
        "    __device__ void end_element() { held.end_element(); }\n"
        "    __device__ void end_turn() {\n"
        "        held.end_turn([&](Addition addition) { add_to_own(addition); });\n"
        "    }\n"
        "    __device__ void write() {\n"
        "        __syncthreads();\n"
        "        for (unsigned bin = culi_thread(); is_shared() && bin < unsigned(bins.count);\n"
        "             bin += culi_block_size) {\n"
        "            Number sum = 0;\n"
        "            for (unsigned copy = 0; copy < bins.copies; copy++)\n"
        "                sum += own_bins()[bin * bins.copies + ((bin + copy) & (bins.copies - 1))];\n"
        "            if (sum != 0)\n"
        "                culi_add_atomically(&results[bin], sum);\n"
        "        }\n"
        "    }\n"
        "};\n"
        "template <class Number> struct culi_reduced_bin {\n"
        "    culi_array<Number> &array;\n"
        "    uint64_t subscript;\n"
        "    template <class Operand> __device__ static Number convert(Operand operand) {\n"
        "        static_assert(!culi_is_integer<Number> || culi_is_integer<decltype(+operand)>,\n"
        "                      \"an integer bin takes only integers\");\n"
        "        return Number(operand);\n"
        "    }\n"
        "    template <class Operand> __device__ culi_reduced_bin operator+=(Operand more) const {\n"
        "        array.add(subscript, convert(more));\n"
        "        return *this;\n"
        "    }\n"
        "    template <class Operand> __device__ culi_reduced_bin operator-=(Operand less) const {\n"
        "        return *this += -convert(less);\n"
        "    }\n"
        "    __device__ culi_reduced_bin operator++() const { return *this += 1; }\n"
        "    __device__ culi_reduced_bin operator--() const { return *this -= 1; }\n"
        "    __device__ culi_reduced_bin operator++(int) const { return *this += 1; }\n"
        "    __device__ culi_reduced_bin operator--(int) const { return *this -= 1; }\n"
        "};\n"
        "template <class Number> struct culi_reduced_array {\n"
        "    culi_array<Number> &array;\n"
        "    template <class Integer> __device__ culi_reduced_bin<Number> operator[](Integer subscript) const {\n"
        "        static_assert(culi_is_integer<decltype(+subscript)>, \"a subscript must be an integer\");\n"
        "        return {array, uint64_t(subscript)};\n"
        "    }\n"
        "};\n"
        "template <class Number> __device__ culi_reduced_array<Number> culi_view(culi_array<Number> &reduction) {\n"
        "    return {reduction};\n"
        "}\n"
        "template <class Reduction>\n"
        "__device__ void culi_check_subscripts(const Reduction &reduction, const char *words, const char *file,\n"
        "                                      unsigned line) {\n"
        "    static unsigned is_reported;\n"
        "    if (reduction.is_misused && atomicExch(&is_reported, 1u) == 0)\n"
        "        __assertfail(words, file, line, \"CUDA_FOR_ALL\", 1);\n"
        "}\n";
    const char *const reduce = __extension__
        "template <int skipped, class Place, class Size>\n"
        "__device__ unsigned culi_number_without(const Place &place, const Size &size) {\n"
        "    unsigned number = skipped == 2 ? 0 : place.z;\n"
        "    number = skipped == 1 ? number : number * size.y + place.y;\n"
        "    return skipped == 0 ? number : number * size.x + place.x;\n"
        "}\n"
        "template <int skipped, class Size> __device__ unsigned culi_count_without(const Size &size) {\n"
        "    return (skipped == 0 ? 1 : size.x) * (skipped == 1 ? 1 : size.y) * (skipped == 2 ? 1 : size.z);\n"
        "}\n"
        "struct culi_group {\n"
        "    unsigned thread;\n"
        "    unsigned threads;\n"
        "    unsigned block;\n"
        "    unsigned blocks;\n"
        "    unsigned tile = 0;\n"
        "    unsigned id = 0;\n"
        "    unsigned ids = 1;\n"
        "    unsigned thread_bits = culi_block_size - 1;\n"
        "};\n"
        "template <int kept> __device__ culi_group culi_find_group() {\n"
        "    culi_group group = {culi_number_without<kept>(threadIdx, blockDim), culi_count_without<kept>(blockDim),\n"
        "                        culi_number_without<kept>(blockIdx, gridDim), culi_count_without<kept>(gridDim)};\n"
        "    if constexpr (kept >= 0) {\n"
        "        const unsigned lowest_bit = (kept > 0 ? blockDim.x : 1) * (kept > 1 ? blockDim.y : 1);\n"
        "        group.tile = culi_along<kept>(blockIdx);\n"
        "        group.id = unsigned(culi_place_in_grid<kept>());\n"
        "        group.ids = unsigned(culi_threads_in_grid<kept>());\n"
        "        group.thread_bits -= (culi_along<kept>(blockDim) - 1) * lowest_bit;\n"
        "    }\n"
        "    return group;\n"
        "}\n"
        "constexpr int culi_steps_unrolled = culi_kept_axis < 0 ? 8 : 1;\n"
        "template <class Total> __device__ Total culi_shuffle_down(Total total, unsigned lanes) {\n"
        "    unsigned words[(sizeof total + 3) / 4] = {};\n"
        "    memcpy(words, &total, sizeof total);\n"
        "    for (unsigned &word : words)\n"
        "        word = __shfl_down_sync(~0u, word, lanes);\n"
        "    memcpy(&total, words, sizeof total);\n"
        "    return total;\n"
        "}\n"
        "template <class Reduction> constexpr size_t culi_total_size = sizeof(typename Reduction::Total);\n"
        "__device__ inline void *culi_totals_of_threads() {\n"
        "    __shared__ uint64_t totals[2 * culi_block_size];\n"
        "    return totals;\n"
        "}\n"
        "template <class Reduction>\n"
        "__device__ void culi_combine_threads(Reduction &reduction, const culi_group &group) {\n"
        "#pragma unroll culi_steps_unrolled\n"
        "    for (unsigned lanes = 16; lanes > 0; lanes /= 2)\n"
        "        if (group.thread_bits & lanes)\n"
        "            reduction.add(culi_shuffle_down(reduction.total, lanes));\n"
        "    if (group.thread_bits < 32)\n"
        "        return;\n"
        "    auto *const mine = (typename Reduction::Total *)culi_totals_of_threads() + culi_thread();\n"
        "    *mine = reduction.total;\n"
        "    __syncthreads();\n"
        "    if (group.thread == 0) {\n"
        "#pragma unroll culi_steps_unrolled\n"
        "        for (unsigned distance = 32; distance < culi_block_size; distance += 32)\n"
        "            if ((distance & group.thread_bits) == distance)\n"
        "                reduction.add(mine[distance]);\n"
        "    }\n"
        "    __syncthreads();\n"
        "}\n"
        "struct culi_claim {\n"
        "    culi_pool *pool;\n"
        "    unsigned long long key = 0;\n"
        "    unsigned long long rival = 0;\n"
        "    unsigned slot = 0;\n"
        "    __device__ void begin(const void *result) {\n"
        "        asm(\"mov.u64 %0, %%gridid;\" : \"=l\"(key));\n"
        "        key = key << 48 ^ (unsigned long long)result;\n"
        "        if (pool && culi_number_without<-1>(blockIdx, gridDim) == 0 && culi_thread() == 0)\n"
        "            rival = atomicCAS(&pool->owners[0], 0, key);\n"
        "    }\n"
        "    __device__ bool sees_key() {\n"
        "        for (unsigned tried = 1; rival; tried++)\n"
        "            rival = atomicCAS(&pool->owners[tried % culi_slot_count], 0, key);\n"
        "        const volatile unsigned long long *owners = pool->owners;\n"
        "        return culi_thread() < culi_slot_count && owners[culi_thread()] == key;\n"
        "    }\n"
        "    __device__ culi_pool_slot &wait_for_slot(bool is_seen) {\n"
        "        __shared__ unsigned found;\n"
        "        for (;; is_seen = sees_key()) {\n"
        "            if (is_seen)\n"
        "                found = culi_thread();\n"
        "            if (__syncthreads_or(is_seen))\n"
        "                break;\n"
        "        }\n"
        "        slot = found;\n"
        "        return pool->slots[slot];\n"
        "    }\n"
        "    __device__ void end() {\n"
        "        if (pool && culi_thread() == 0)\n"
        "            atomicExch(&pool->owners[slot], 0);\n"
        "    }\n"
        "};\n"
        "__device__ inline bool culi_arrives_last(unsigned *arrivals, unsigned blocks) {\n"
        "    unsigned before = 0;\n"
        "    __syncthreads();\n"
        "    if (culi_thread() == 0) {\n"
        "#if __CUDA_ARCH__ >= 700\n"
        "        asm volatile(\"atom.acq_rel.gpu.inc.u32 %0, [%1], %2;\"\n"
        "                     : \"=r\"(before)\n"
        "                     : \"l\"(arrivals), \"r\"(blocks - 1)\n"
        "                     : \"memory\");\n"
        "#else\n"
        "        __threadfence();\n"
        "        before = atomicInc(arrivals, blocks - 1);\n"
        "        __threadfence();\n"
        "#endif\n"
        "    }\n"
        "    return __syncthreads_or(before == blocks - 1);\n"
        "}\n"
        "template <class Reduction> __device__ auto *culi_next_table(char *&tables, const culi_group &group) {\n"
        "    auto *const table = (typename Reduction::Total *)tables;\n"
        "    tables += (sizeof *table * group.blocks * group.ids + 7) / 8 * 8;\n"
        "    return table + group.id;\n"
        "}\n"
        "template <class Reduction>\n"
        "__device__ void culi_store_total(const Reduction &reduction, char *&tables, const culi_group &group) {\n"
        "    auto *const column = culi_next_table<Reduction>(tables, group);\n"
        "    const unsigned row_start = group.block * group.ids;\n"
        "    if (group.thread == 0)\n"
        "        column[row_start] = reduction.total;\n"
        "}\n"
        "template <class Reduction>\n"
        "__device__ void culi_combine_blocks(Reduction &reduction, char *&tables, const culi_group &group) {\n"
        "    const auto *const column = culi_next_table<Reduction>(tables, group);\n"
        "    reduction.total = reduction.nothing();\n"
        "#pragma unroll 1\n"
        "    for (unsigned block = group.thread; block < group.blocks;) {\n"
        "        typename Reduction::Total totals[4];\n"
        "        for (auto &total : totals) {\n"
        "            const unsigned row_start = block * group.ids;\n"
        "            total = block < group.blocks ? column[row_start] : reduction.nothing();\n"
        "            block += group.threads;\n"
        "        }\n"
        "        for (const auto &total : totals)\n"
        "            reduction.add(total);\n"
        "    }\n"
        "    culi_combine_threads(reduction, group);\n"
        "}\n"
        "template <culi_scope scope, class Step, class... Reductions>\n"
        "__device__ void culi_for_scope(Step step, Reductions &...reductions) {\n"
        "    const auto step_if_in_scope = [&]<class Reduction>(Reduction &reduction) {\n"
        "        if constexpr (Reduction::scope == scope)\n"
        "            step(reduction);\n"
        "    };\n"
        "    (step_if_in_scope(reductions), ...);\n"
        "}\n"
        "template <culi_scope scope, class... Reductions>\n"
        "__device__ bool culi_combine(const culi_group &group, culi_claim &claim, Reductions &...reductions) {\n"
        "    const bool has_stage_3 = claim.pool && group.blocks > 1;\n"
        "    const bool is_seen = has_stage_3 && claim.sees_key();\n"
        "    culi_for_scope<scope>([&](auto &reduction) { culi_combine_threads(reduction, group); }, reductions...);\n"
        "    if (!has_stage_3)\n"
        "        return true;\n"
        "    constexpr bool is_whole = scope == culi_scope::whole;\n"
        "    culi_pool_slot &slot = claim.wait_for_slot(is_seen);\n"
        "    char *to_store = is_whole ? slot.whole_totals : slot.each_totals;\n"
        "    char *to_load = to_store;\n"
        "    culi_for_scope<scope>([&](auto &reduction) { culi_store_total(reduction, to_store, group); },\n"
        "                          reductions...);\n"
        "    if (!culi_arrives_last(is_whole ? &slot.arrivals : &slot.tile_arrivals[group.tile], group.blocks))\n"
        "        return false;\n"
        "    culi_for_scope<scope>([&](auto &reduction) { culi_combine_blocks(reduction, to_load, group); },\n"
        "                          reductions...);\n"
        "    return true;\n"
        "}\n"
        "template <int kept, class Visit, class... Reductions>\n"
        "__device__ void culi_run_tiles(Visit visit, culi_point extents, culi_claim &claim,\n"
        "                               Reductions &...reductions) {\n"
        "    const culi_group group = culi_find_group<kept>();\n"
        "    const int64_t extent = extents.culi_along[kept];\n"
        "    const unsigned in_tile = culi_along<kept>(threadIdx);\n"
        "#pragma unroll 1\n"
        "    for (int64_t index = culi_place_in_grid<kept>(); index - in_tile < extent;\n"
        "         index += culi_threads_in_grid<kept>()) {\n"
        "        const bool is_inside = index < extent;\n"
        "        if (is_inside) {\n"
        "            culi_point at = {};\n"
        "            at.culi_along[kept] = index;\n"
        "            culi_for_scope<culi_scope::each>([&](auto &reduction) { reduction.begin(index); }, reductions...);\n"
        "            culi_walk<culi_rank - 1>(at, extents, visit);\n"
        "        }\n"
        "        const bool has_result = culi_combine<culi_scope::each>(group, claim, reductions...);\n"
        "        if (has_result && is_inside && group.thread == 0)\n"
        "            culi_for_scope<culi_scope::each>([](auto &reduction) { reduction.write(); }, reductions...);\n"
        "    }\n"
        "}\n"
        "template <class Body, class... Reductions>\n"
        "__device__ void culi_run_reductions(Body body, culi_point extents, culi_pool *pool, const void *result,\n"
        "                                    Reductions &...reductions) {\n"
        "    const auto visit = [&](culi_point at, bool ends_turn) {\n"
        "        body(at);\n"
        "        (reductions.end_element(), ...);\n"
        "        if (ends_turn)\n"
        "            (reductions.end_turn(), ...);\n"
        "    };\n"
        "    culi_claim claim = {pool};\n"
        "    claim.begin(result);\n"
        "    culi_for_scope<culi_scope::array>([](auto &reduction) { reduction.begin(); }, reductions...);\n"
        "    if constexpr (culi_kept_axis < 0)\n"
        "        culi_walk<culi_rank - 1>({}, extents, visit);\n"
        "    else\n"
        "        culi_run_tiles<culi_kept_axis>(visit, extents, claim, reductions...);\n"
        "    culi_for_scope<culi_scope::array>([](auto &reduction) { reduction.write(); }, reductions...);\n"
        "    if (!culi_combine<culi_scope::whole>(culi_find_group<-1>(), claim, reductions...))\n"
        "        return;\n"
        "    if (culi_thread() == 0)\n"
        "        culi_for_scope<culi_scope::whole>([](auto &reduction) { reduction.write(); }, reductions...);\n"
        "    claim.end();\n"
        "}\n";
    culi_write(source,
               "constexpr int culi_rank = %d, culi_kept_axis = %d, "
               "culi_inner_axis = %d, culi_runs = %d, culi_run_length = %d;\n",
               loop->rank, culi_kept_axis(loop), variant->inner_axis, variant->runs, variant->run_length);
    culi_write(source,
               "constexpr bool culi_reduces = %d, culi_grid_covers = %d, culi_bins_are_shared = %d;\n",
               culi_has_reductions(loop), variant->grid_covers, variant->bins_are_shared);
    culi_write(source, "#include <float.h>\n#include <limits.h>\n#include <math.h>\n%s%s", CULI_STDINT_H,
               helpers);
    if (loop->rank)
        culi_write(source, "%s", elements);
    if (culi_has_reductions(loop)) {
        culi_write_pool_types(source);
        culi_write(source, "%s%s%s", operations, reductions, reduce);
    }
}

/* ---- The body ---- */

CULI_COLD void culi_write_body_parameter(struct culi_buffer *source, const struct culi_captured *capture) {
    const char *type = culi_type_of(capture);
    if (capture->kind == CULI_VARIABLE)
        culi_write(source, ", const culi_type<%s> %s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_NUMBER)
        culi_write(source, ", %s &%s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_POINTER)
        culi_write(source, ", const culi_reduced_pointer<%s> %s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_EACH)
        culi_write(source, ", const culi_reduced_each<%s> %s", type, capture->name);
    else if (capture->kind == CULI_REDUCED_ARRAY)
        culi_write(source, ", const culi_reduced_array<%s> %s", type, capture->name);
}

CULI_COLD void culi_write_size_checks(struct culi_buffer *source, const struct culi_loop *loop) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (capture->kind == CULI_VARIABLE)
            culi_write(source,
                       "static_assert(sizeof(%s) == %zu && culi_points_to<decltype(%s), %zu>, "
                       "\"the host and the device give the type of %s different sizes\");",
                       capture->name, capture->size, capture->name, capture->pointee_size, capture->name);
}

/* Writes the function culi_body. The user's statements stand in a loop that runs once, so that `continue`
 * ends them.
 *
 * In an ordinary loop, a `break` or a `return` would end all the later elements too, which a CUDA_FOR_ALL
 * cannot do. So its function has a return type, and returns only from the top of that loop. A `return` then
 * lacks a value, and a `break` runs off the function's end, and compile.h makes errors of both. */
CULI_COLD void culi_write_body(struct culi_buffer *source, const struct culi_loop *loop) {
    const int line = (int)loop->site.line;
    culi_write_file_and_line(source, loop->site.file, line);
    culi_write(source, "static __device__ __forceinline__ %s culi_body(",
               loop->rank ? "culi_end_of_element" : "void");
    for (int axis = 0; axis < 3 && loop->indices[axis]; axis++)
        culi_write(source, "%s%s %s", axis ? ", " : "", loop->rank ? "int64_t" : "int", loop->indices[axis]);
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        culi_write_body_parameter(source, capture);
    culi_write(source, ") {\n#line %d\n", line);
    culi_write_size_checks(source, loop);
    culi_write(source, "%s",
               loop->rank
                   ? "for (bool culi_is_done = false;; culi_is_done = true) { if (culi_is_done) return {};"
                   : "do {");
    const struct culi_code body = {loop->body, loop->site.file, line, loop->dialect.packing};
    culi_write_code(source, loop, &body);
    culi_write(source, "%s }", loop->rank ? ";}" : ";} while (0);");
}

/* ---- Reductions ---- */

/* Writes a reduction's class from operations.cuh. A 16-bit float is combined as a float, and is the only type
 * whose name starts with an underscore. */
CULI_COLD void culi_write_operation(struct culi_buffer *source, const struct culi_captured *reduction) {
    const char *number = reduction->spelling;
    const char *wide = *number == '_' ? "float" : number;
    const int is_max = reduction->operation == CULI_MAX;
    if (reduction->operation == CULI_SUM)
        culi_write(source, "culi_sum<%s, %s>", number, wide);
    else if (culi_has_place(reduction))
        culi_write(source, "culi_extreme_at<%s, %s, %d, %s>", number, wide, is_max, reduction[1].spelling);
    else
        culi_write(source, "culi_extreme<%s, %s, %d>", number, wide, is_max);
}

/* Writes the earlier value of a reduced number or place, and the address for its result. */
CULI_COLD void culi_write_earlier_and_result(struct culi_buffer *source, const struct culi_loop *loop,
                                             const struct culi_captured *capture) {
    const size_t number = culi_number_of(loop, capture);
    if (capture->kind == CULI_REDUCED_NUMBER)
        culi_write(source, "culi_%zu, (%s *)&culi_results[%zu], ", number, capture->spelling, number);
    else
        culi_write(source, "*culi_%zu, culi_%zu, ", number, number);
}

/* Declares a reduction's object from reductions.cuh. */
CULI_COLD void culi_write_reduction(struct culi_buffer *source, const struct culi_loop *loop,
                                    const struct culi_captured *reduction) {
    const size_t number = culi_number_of(loop, reduction);
    if (reduction->kind == CULI_REDUCED_ARRAY) {
        culi_write(source, "culi_array<%s> culi_reduction_%zu{culi_%zu, culi_%zu}; ", reduction->spelling,
                   number, number, number + 1);
        return;
    }
    if (reduction->kind == CULI_REDUCED_EACH) {
        culi_write(source, "culi_each<%s, ", reduction->spelling);
        culi_write_operation(source, reduction);
        culi_write(source, "> culi_reduction_%zu{{}, culi_%zu}; ", number, number);
    } else {
        culi_write(source, "culi_whole<");
        culi_write_operation(source, reduction);
        culi_write(source, "> culi_reduction_%zu{{", number);
        culi_write_earlier_and_result(source, loop, reduction);
        if (culi_has_place(reduction))
            culi_write_earlier_and_result(source, loop, reduction + 1);
        culi_write(source, "}}; ");
    }
    culi_write(source, "static_assert(culi_total_size<decltype(culi_reduction_%zu)> <= %u); ", number,
               culi_total_size(reduction));
}

/* Writes the arguments of culi_run_reductions that follow the extents: the pool, an address for the launch's
 * key, and the reductions. The key marks the launch's slot of the pool, as reduce.cuh describes, so the
 * address must be that of a result which no other running launch writes. Bins will not do, since launches may
 * share them; but a loop that has only bins needs neither the pool nor a key. */
CULI_COLD void culi_write_reducing_arguments(struct culi_buffer *source, const struct culi_loop *loop) {
    const struct culi_captured *pointer = culi_find_capture(loop, CULI_REDUCED_POINTER);
    pointer = pointer ? pointer : culi_find_capture(loop, CULI_REDUCED_EACH);
    if (culi_find_capture(loop, CULI_REDUCED_NUMBER))
        culi_write(source, ", culi_shared_pool, culi_results");
    else if (pointer)
        culi_write(source, ", culi_shared_pool, culi_%zu", culi_number_of(loop, pointer));
    else
        culi_write(source, ", nullptr, nullptr");
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_reduction(capture))
            culi_write(source, ", culi_reduction_%zu", culi_number_of(loop, capture));
}

/* The device prints these words as those of an assertion that has failed. */
CULI_COLD void culi_write_subscript_checks(struct culi_buffer *source, const struct culi_loop *loop) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        if (capture->kind != CULI_REDUCED_EACH && capture->kind != CULI_REDUCED_ARRAY)
            continue;
        culi_write(
            source,
            "culi_check_subscripts(culi_reduction_%zu, \"the subscript of %s is %s\", __FILE__, __LINE__); ",
            culi_number_of(loop, capture), capture->name,
            capture->kind == CULI_REDUCED_EACH ? loop->indices[capture->constant]
                                               : "within the count of its CUDA_REDUCE_ARRAY");
    }
}

/* ---- The kernel ---- */

CULI_COLD void culi_write_kernel_parameter(struct culi_buffer *source, const struct culi_captured *capture,
                                           const struct culi_variant *variant) {
    if (capture->kind == CULI_VARIABLE)
        culi_write(source, "culi_type<%s> %s", culi_type_of(capture),
                   variant->uses_restrict && capture->pointee_size ? "__restrict__ " : "");
    else if (capture->kind == CULI_BIN_COUNT)
        culi_write(source, "culi_bins ");
    else
        culi_write(source, "%s %s", capture->spelling, culi_is_pointer(capture) ? "*" : "");
}

CULI_COLD void culi_write_kernel_parameters(struct culi_buffer *source, const struct culi_loop *loop,
                                            const struct culi_variant *variant) {
    for (int axis = 0; axis < loop->rank; axis++) {
        culi_write_comma(source);
        culi_write(source, "int64_t culi_extent_%d", axis);
    }
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++) {
        if (!culi_is_parameter(capture))
            continue;
        culi_write_comma(source);
        culi_write_kernel_parameter(source, capture, variant);
        culi_write(source, "culi_%zu", culi_number_of(loop, capture));
    }
    if (culi_has_reductions(loop))
        culi_write(source, ", culi_pool *culi_shared_pool");
    if (culi_find_capture(loop, CULI_REDUCED_NUMBER))
        culi_write(source, ", uint64_t *culi_results");
}

/* Writes what the kernel gives the body for a capture. The braces turn a reference into a
 * culi_reduced_pointer if the body takes one, and otherwise do nothing. */
CULI_COLD void culi_write_body_argument(struct culi_buffer *source, const struct culi_captured *capture,
                                        size_t number, const struct culi_variant *variant) {
    if (capture->kind == CULI_VARIABLE && variant->is_aligned && capture->pointee_size)
        culi_write(source, ", culi_aligned(culi_%zu)", number);
    else if (capture->kind == CULI_VARIABLE)
        culi_write(source, ", culi_%zu", number);
    else if (capture->operation == CULI_PLACE)
        culi_write(source, ", {culi_view_place(culi_reduction_%zu)}", number - 1);
    else if (culi_is_reduction(capture))
        culi_write(source, ", {culi_view(culi_reduction_%zu)}", number);
}

/* Writes the lambda that runs the body for one element, or in one thread. */
CULI_COLD void culi_write_visit(struct culi_buffer *source, const struct culi_loop *loop,
                                const struct culi_variant *variant) {
    if (loop->rank)
        culi_write(source, "[&](culi_point culi_at) { culi_body(");
    else
        culi_write(source,
                   "[&](int culi_in_grid, int culi_in_block) { culi_body(culi_in_grid, culi_in_block");
    for (int axis = 0; axis < loop->rank; axis++) {
        culi_write_comma(source);
        culi_write(source, "culi_at.culi_along[%d]", axis);
    }
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        culi_write_body_argument(source, capture, culi_number_of(loop, capture), variant);
    culi_write(source, "); }");
}

CULI_COLD void culi_write_for_all(struct culi_buffer *source, const struct culi_loop *loop,
                                  const struct culi_variant *variant) {
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_reduction(capture))
            culi_write_reduction(source, loop, capture);
    culi_write(source, "%s(", culi_has_reductions(loop) ? "culi_run_reductions" : "culi_run_elements");
    culi_write_visit(source, loop, variant);
    culi_write(source, ", {culi_extent_0, %s, %s}", loop->rank > 1 ? "culi_extent_1" : "1",
               loop->rank > 2 ? "culi_extent_2" : "1");
    if (culi_has_reductions(loop))
        culi_write_reducing_arguments(source, loop);
    culi_write(source, "); ");
    culi_write_subscript_checks(source, loop);
}

/* Tells whether the kernel starts with culi_wait_for_inputs, so that a batch may start it early. A load
 * through a restrict pointer may move above that wait. So such a kernel has none, and starts only after the
 * one before it has ended. */
CULI_FUNCTION bool culi_waits_for_inputs(const struct culi_loop *loop, const struct culi_variant *variant) {
    return loop->rank && !variant->uses_restrict;
}

/* A profiler shows this name. */
CULI_COLD void culi_write_kernel_name(struct culi_buffer *text, const struct culi_loop *loop) {
    culi_write(text, "%s_at_line_%zu", loop->site.name, loop->site.line);
}

/* Left to itself, the compiler saves registers in a CUDA_REDUCE_EACH by waiting for each load before it
 * starts the next. With launch bounds of six blocks on a multiprocessor, it starts all the loads at once.
 * Those bounds also limit a thread's registers, and a long body would spill, so only a brief one gets
 * them. */
CULI_COLD const char *culi_launch_bounds_of(const struct culi_loop *loop) {
    enum { longest_brief_body = 200 };
    const bool is_brief = strlen(loop->body) <= longest_brief_body && !culi_seems_long(loop) &&
                          !culi_find_capture(loop, CULI_DEVICE_CODE);
    return is_brief && culi_kept_axis(loop) != CULI_NO_AXIS ? "__launch_bounds__(256, 6) " : "";
}

/* The kernel is one line, which is the loop's. */
CULI_COLD void culi_write_kernel(struct culi_buffer *source, const struct culi_loop *loop,
                                 const struct culi_variant *variant) {
    culi_write(source, "\n#line %zu\nextern \"C\" __global__ void %s", loop->site.line,
               culi_launch_bounds_of(loop));
    culi_write_kernel_name(source, loop);
    culi_write(source, "(");
    culi_write_kernel_parameters(source, loop, variant);
    culi_write(source, ") { %s",
               culi_waits_for_inputs(loop, variant) ? "culi_wait_for_inputs(culi_extent_0); " : "");
    if (loop->rank) {
        culi_write_for_all(source, loop, variant);
    } else {
        culi_write(source, "culi_run_thread(");
        culi_write_visit(source, loop, variant);
        culi_write(source, "); ");
    }
    culi_write(source, "}\n");
}

/* Writes the whole source. `text` is what culi_gather_text gives. The last braces close the namespaces that
 * culi_write_dialect has opened. */
CULI_COLD void culi_write_source(struct culi_buffer *source, const struct culi_loop *loop,
                                 const struct culi_variant *variant, const char *text) {
    culi_write_library(source, loop, variant);
    if (loop->rank)
        culi_refuse_in_device_code(source);
    culi_write_dialect(source, loop, text);
    culi_write_definitions(source, loop);
    if (loop->rank)
        culi_refuse_in_body(source);
    culi_write_body(source, loop);
    culi_write_kernel(source, loop, variant);
    culi_write(source, "} }\n");
}

/* ======== inline/compile.h: Compiles one variant of a loop, as a module.
 *
 * The headers of the 16-bit floats slow NVRTC down, and so do its built-in declarations of textures and of
 * the runtime. Few loops need either, so each is left out unless the loop's text shows signs of it. */

/* These warnings of NVRTC's mean that the code would be wrong: a missing return (117, 940), a wrong format
 * for printf (181, 224 to 226), and an attribute that is ignored (1097, 1835, 1866). */
#define CULI_WRONG_CODE_IS_AN_ERROR "--diag-error=117,940,181,224,225,226,1097,1835,1866"

CULI_COLD bool culi_mentions_halves(const char *text) {
    return strstr(text, "__half") || strstr(text, "2half") || strstr(text, "bfloat16");
}

/* Tells whether the text may need what NVRTC's --minimal leaves out. A header that a flag includes may need
 * anything. */
CULI_COLD bool culi_may_need_runtime(const char *text) {
    static const char *const signs[] = {"cuda",       "CUDA",   "CU_",    "tex1D",  "tex2D",       "tex3D",
                                        "texCubemap", "surf1D", "surf2D", "surf3D", "surfCubemap", "include"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (strstr(text, signs[i]))
            return true;
    return false;
}

/* Lists NVRTC's flags for a loop, and ends the list with NULL. C's designated initialisers need C++20. */
CULI_COLD void culi_list_loop_flags(struct culi_buffer *flags, const struct culi_loop *loop,
                                    const char *text) {
    if (!culi_may_need_runtime(text))
        culi_add_flag(flags, "--minimal", NULL);
    culi_add_flag(flags, "-std=c++20", CULI_WRONG_CODE_IS_AN_ERROR);
    for (const char *const *flag = loop->flags; *flag; flag++)
        culi_add_flag(flags, *flag, NULL);
    culi_add_flag(flags, NULL, NULL);
}

/* Refuses a variable in captured device code that is not const, since the device's copy of it would never see
 * what the host assigns.
 *
 * To find one, this compiles the source again without -default-device. NVRTC then names each such variable.
 * It objects to the functions too, so only its log matters. CULI_ONLY_CHECK turns on an #error at the
 * source's end, which spares NVRTC the rest of its work. */
CULI_COLD cudaError_t culi_check_variables(const struct culi_loop *loop, const char *source,
                                           const char *const *loop_flags) {
    const struct culi_job job = {source, loop->site.file, NULL, NULL};
    struct culi_buffer flags = {NULL, 0, 0, 0};
    struct culi_outcome outcome;
    memset(&outcome, 0, sizeof outcome);
    culi_add_flag(&flags, "-w", "--modify-stack-limit=false");
    culi_add_flag(&flags, "-DCULI_ONLY_CHECK", NULL);
    for (const char *const *flag = loop_flags; *flag; flag++)
        culi_add_flag(&flags, *flag, NULL);
    culi_run_with_flags(job, &flags, &outcome);
    const char *complaint = strstr(culi_log_of(&outcome), "is considered a host variable");
    const char *statement = complaint ? strchr(complaint, '\n') : NULL;
    if (statement)
        culi_fail(loop->site, cudaErrorInvalidSource,
                  "the device's copy of this variable would never see what the host assigns:\n  %.*s"
                  "\n  fix: make it const; "
                  "or define it outside that code, capture it, and pass it to the functions that need it",
                  (int)strcspn(statement + 1, "\n"), statement + 1);
    culi_release_outcome(&outcome);
    free(flags.bytes);
    return statement ? cudaErrorInvalidSource : cudaSuccess;
}

/* Writes a variant's source and compiles it. `text` is what culi_gather_text gives. The headers of the 16-bit
 * floats come first, so that the check of variables can leave them out. */
CULI_COLD cudaError_t culi_compile_with_text(const struct culi_loop *loop, const struct culi_variant *variant,
                                             const char *text, cuda_launch_module **module) {
    struct culi_buffer source = {NULL, 0, 0, 0}, flags = source;
    const char *const halves =
        culi_mentions_halves(text) ? "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n" : "";
    culi_write(&source, "%s", halves);
    culi_write_source(&source, loop, variant, text);
    culi_write(&source, "#ifdef CULI_ONLY_CHECK\n#error\n#endif\n");
    culi_list_loop_flags(&flags, loop, text);

    const cuda_launch_module_options options = {loop->site.file, (const char *const *)(void *)flags.bytes,
                                                NULL, NULL};
    cudaError_t status = source.failed || flags.failed
                             ? culi_no_memory(loop->site)
                             : culi_compile(loop->site, module, source.bytes, &options);
    if (status == cudaErrorInvalidSource)
        culi_say_advice(culi_message());
    if (status == cudaSuccess && culi_find_capture(loop, CULI_DEVICE_CODE))
        status = culi_check_variables(loop, source.bytes + strlen(halves), options.flags);
    free(flags.bytes);
    free(source.bytes);
    return status;
}

/* If `module` is NULL, this only checks the loop, and needs no GPU. The caller unloads any module, also after
 * a failure. */
CULI_COLD cudaError_t culi_compile_loop(const struct culi_loop *loop, const struct culi_variant *variant,
                                        cuda_launch_module **module) {
    struct culi_buffer text = {NULL, 0, 0, 0};
    culi_gather_text(&text, loop);
    const cudaError_t status =
        text.failed ? culi_no_memory(loop->site) : culi_compile_with_text(loop, variant, text.bytes, module);
    free(text.bytes);
    return status;
}

/* ======== inline/build.h: Keeps a loop's compiled kernels, one for each variant and kind of device that has been needed.
 *
 * A build is never changed or freed once it is in its loop's list, so a launch finds it without a lock if all
 * devices have one compute capability. Otherwise each launch takes the loop's lock. A failure is not kept,
 * and the next launch tries again. */

/* ---- The kernel's signature, with which a message shows the arguments ---- */

/* Returns the kind of type by which a message shows a capture's value, or 0 if there is none for it. */
CULI_COLD unsigned culi_type_code_of(const struct culi_captured *capture) {
    const char *spelling = capture->spelling;
    if (culi_is_pointer(capture))
        return CULI_POINTER;
    if (strcmp(spelling, "float") == 0 || strcmp(spelling, "double") == 0)
        return CULI_FLOATING;
    if (strncmp(spelling, "signed", strlen("signed")) == 0 || (CHAR_MIN < 0 && strcmp(spelling, "char") == 0))
        return CULI_SIGNED;
    const bool is_integer = *spelling && *spelling != '_'; /* neither a struct nor a 16-bit float */
    return is_integer ? (unsigned)CULI_UNSIGNED : 0;
}

CULI_COLD void culi_add_parameter(struct culi_build *build, size_t size, unsigned type, const char *prefix,
                                  const char *name) {
    const struct culi_parameter parameter = {(unsigned)size, type, NULL};
    build->parameters[build->kernel.signature.count++] = parameter;
    culi_write(&build->labels, ",%s%s", prefix, name);
}

/* Fills in the kernel's signature and its labels. The core expects the labels as one text, such as
 * "config,x,y". A loop has no text for its config, so the labels start with a comma. The first write makes
 * the text exist even if there is no parameter. */
CULI_COLD void culi_describe_parameters(struct culi_build *build, const struct culi_loop *loop) {
    build->kernel.signature.count = 0;
    build->kernel.signature.parameters = build->parameters;
    culi_write(&build->labels, "%s", "");
    for (int axis = 0; axis < loop->rank; axis++)
        culi_add_parameter(build, sizeof(int64_t), CULI_SIGNED, "extent of ", loop->indices[axis]);
    for (const struct culi_captured *capture = loop->captures; capture->kind; capture++)
        if (culi_is_parameter(capture))
            culi_add_parameter(build, culi_is_pointer(capture) ? sizeof(void *) : capture->size,
                               culi_type_code_of(capture), capture->kind == CULI_BIN_COUNT ? "count of " : "",
                               capture->name);
    if (culi_has_reductions(loop))
        culi_add_parameter(build, sizeof(void *), CULI_POINTER, "", "pool");
    if (culi_find_capture(loop, CULI_REDUCED_NUMBER))
        culi_add_parameter(build, sizeof(void *), CULI_POINTER, "", "results");
}

/* ---- Making a build ---- */

CULI_COLD cudaError_t culi_find_loop_kernel(struct culi_build *build, const struct culi_loop *loop) {
    struct culi_buffer name = {NULL, 0, 0, 0};
    culi_write_kernel_name(&name, loop);
    if (name.failed) {
        free(name.bytes);
        return culi_no_memory(loop->site);
    }
    const struct culi_entry *entry =
        build->module ? culi_find_entry(loop->site, build->module, name.bytes) : NULL;
    free(name.bytes);
    if (!entry)
        return cudaErrorSymbolNotFound;
    build->kernel = entry->kernel;
    return cudaSuccess;
}

/* Compiles and loads a build. Asking for the attributes makes the driver load the kernel now. It also shows
 * whether the file's flags have chosen an architecture below 9.0, where a kernel cannot wait for its
 * inputs. */
CULI_COLD cudaError_t culi_fill_build(struct culi_build *build, const struct culi_loop *loop) {
    struct cudaFuncAttributes attributes;
    CULI_PASS(culi_compile_loop(loop, &build->variant, &build->module));
    CULI_PASS(culi_find_loop_kernel(build, loop));
    CULI_PASS(culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    if (culi_waits_for_inputs(loop, &build->variant) && attributes.ptxVersion >= 90)
        build->kernel.flags |= CULI_WAITS_FOR_INPUTS;
    culi_describe_parameters(build, loop);
    return build->labels.failed ? culi_no_memory(loop->site) : cudaSuccess;
}

CULI_COLD bool culi_all_devices_have(int capability) {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess)
        return false;
    for (int device = 0; device < count; device++)
        if (culi_capability(device) != capability)
            return false;
    return true;
}

/* Call this with the loop's lock. */
CULI_COLD cudaError_t culi_add_build(const struct culi_loop *loop, const struct culi_variant *variant,
                                     int capability) {
    struct culi_build *build = (struct culi_build *)calloc(1, sizeof *build);
    if (!build)
        return culi_no_memory(loop->site);
    build->variant = *variant;
    build->capability = capability;
    build->suits_every_device = culi_all_devices_have(capability);
    build->next = loop->builds->first;
    const cudaError_t status = culi_fill_build(build, loop);
    if (status == cudaSuccess) {
        CULI_RELEASE(loop->builds->first, build);
        return status;
    }
    if (build->module)
        (void)culi_unload(build->module);
    free(build->labels.bytes);
    free(build);
    return status;
}

/* ---- Finding one ---- */

/* Returns NULL if there is none. A capability of 0 finds only a build that suits every device. */
CULI_FUNCTION const struct culi_build *culi_find_build(const struct culi_loop *loop,
                                                       const struct culi_variant *variant, int capability) {
    for (const struct culi_build *build = CULI_ACQUIRE(loop->builds->first); build; build = build->next)
        if ((build->suits_every_device || build->capability == capability) &&
            culi_is_same_variant(&build->variant, variant))
            return build;
    return NULL;
}

/* Of threads that race here, one compiles and the others wait for it. */
CULI_COLD cudaError_t culi_build_for_current_device(const struct culi_loop *loop,
                                                    const struct culi_variant *variant,
                                                    const struct culi_build **build) {
    int device = 0;
    CULI_PASS(culi_report(loop->site, cudaGetDevice(&device)));
    const int capability = culi_capability(device);
    *build = culi_find_build(loop, variant, capability);
    if (*build)
        return cudaSuccess;
    culi_lock(&loop->builds->lock);
    const cudaError_t status =
        culi_find_build(loop, variant, capability) ? cudaSuccess : culi_add_build(loop, variant, capability);
    culi_unlock(&loop->builds->lock);
    *build = culi_find_build(loop, variant, capability);
    CULI_INVARIANT(*build || status != cudaSuccess);
    return status;
}

/* Gives the current device's build of a variant, and compiles it if need be. */
CULI_FUNCTION cudaError_t culi_get_build(const struct culi_loop *loop, const struct culi_variant *variant,
                                         const struct culi_build **build) {
    *build = culi_find_build(loop, variant, 0);
    return *build ? cudaSuccess : culi_build_for_current_device(loop, variant, build);
}

/* ======== inline/pointers.h: Notes a captured pointer that leads to memory which the device cannot reach.
 *
 * A body need not use every pointer, so such a pointer is no error. If a kernel faults later, the message
 * names it. The driver maps memory 2 MiB at a time, so a small table remembers each such range that was
 * reachable, and spares most launches the question. */

/* A pointer may be one past the end of an array, so it also passes if the byte before it is reachable. NULL
 * passes too, with all of the first range. */
CULI_FUNCTION bool culi_seems_reachable(const char *pointer) {
    enum { range_bits = 21, remembered = 1021 };
    static uintptr_t reachable_ranges[remembered]; /* atomic; a range's entry is chosen by its remainder */
    const uintptr_t range = (uintptr_t)pointer >> range_bits;
    int device = 0;
    if (!range || CULI_ACQUIRE(reachable_ranges[range % remembered]) == range)
        return true;
    if (cudaGetDevice(&device) == cudaSuccess && !culi_reaches(pointer, device) &&
        !culi_reaches(pointer - 1, device))
        return false;
    CULI_RELEASE(reachable_ranges[range % remembered], range);
    return true;
}

/* Notes the last unreachable pointer as this thread's suspect. `addresses` has the address of each
 * capture. */
CULI_FUNCTION void culi_note_unreachable(const struct culi_loop *loop, void *const *addresses) {
    for (size_t i = 0; loop->captures[i].kind; i++) {
        if (!culi_is_pointer(&loop->captures[i]) || culi_seems_reachable(culi_pointer_at(addresses[i])))
            continue;
        struct culi_recent_launch *suspect = &culi_this_thread()->suspect;
        suspect->file = loop->site.file;
        suspect->line = (unsigned)loop->site.line;
        snprintf(suspect->name, sizeof suspect->name, "%s", loop->captures[i].name);
    }
}

/* ======== inline/results.h: Brings back the results of reductions into variables of the host's.
 *
 * The kernel writes them into a page of pinned memory, which has a word for each capture, and the host reads
 * that once it has waited. A page serves one waiting launch at a time, and then goes into a list of idle
 * ones. It comes from the heap, and not from CUDA, so a reset of the device only unpins it, and its next
 * launch pins it again. It is left pinned at an exit, since unpinning waits for every running kernel. */

enum { CULI_PAGE_SIZE = 4096 };

struct culi_result_page {
    struct culi_result_page *next;
    char bytes[2 * CULI_PAGE_SIZE]; /* the page is the aligned part of these */
};

struct culi_idle_pages {
    culi_mutex lock;
    struct culi_result_page *first;
};

#define CULI_IDLE_PAGES CULI_VERSIONED(idle_pages)
CULI_ONE_COPY(struct culi_idle_pages CULI_IDLE_PAGES);

CULI_FUNCTION char *culi_start_of_page(struct culi_result_page *page) {
    return page->bytes + -(uintptr_t)page->bytes % CULI_PAGE_SIZE;
}

/* Returns NULL if none is idle. */
CULI_FUNCTION struct culi_result_page *culi_take_idle_page(void) {
    culi_lock(&CULI_IDLE_PAGES.lock);
    struct culi_result_page *page = CULI_IDLE_PAGES.first;
    if (page)
        CULI_IDLE_PAGES.first = page->next;
    culi_unlock(&CULI_IDLE_PAGES.lock);
    return page;
}

CULI_FUNCTION void culi_give_back_page(struct culi_result_page *page) {
    culi_lock(&CULI_IDLE_PAGES.lock);
    page->next = CULI_IDLE_PAGES.first;
    CULI_IDLE_PAGES.first = page;
    culi_unlock(&CULI_IDLE_PAGES.lock);
}

CULI_COLD void culi_free_idle_pages(void) {
    for (struct culi_result_page *page = culi_take_idle_page(); page; page = culi_take_idle_page()) {
        (void)cudaHostUnregister(culi_start_of_page(page));
        free(page);
    }
}

/* Returns an idle page or a new one, or NULL if there is no memory. compute-sanitizer would report a pinned
 * page as a leak, so under it the pages are freed at the exit. The sanitizer is recognised by an environment
 * variable that it sets. */
CULI_FUNCTION struct culi_result_page *culi_take_page(void) {
    struct culi_result_page *page = culi_take_idle_page();
    if (page)
        return page;
    if (getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
        (void)atexit(culi_free_idle_pages);
    return (struct culi_result_page *)calloc(1, sizeof *page);
}

/* Pins a page unless it is pinned, and gives the device's address for it. */
CULI_FUNCTION cudaError_t culi_pin_page(struct culi_result_page *page, void **on_device) {
    char *start = culi_start_of_page(page);
    struct cudaPointerAttributes memory;
    cudaError_t status = cudaPointerGetAttributes(&memory, start);
    if (status == cudaSuccess && memory.type == cudaMemoryTypeUnregistered)
        CULI_RELAXED(status = cudaHostRegister(start, CULI_PAGE_SIZE,
                                               cudaHostRegisterPortable | cudaHostRegisterMapped));
    return status == cudaSuccess ? cudaHostGetDevicePointer(on_device, start, 0) : status;
}

/* The address of a reduced number is that of the user's own variable. */
CULI_FUNCTION void culi_copy_results(const struct culi_loop *loop, void *const *addresses,
                                     struct culi_result_page *page) {
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (loop->captures[i].kind == CULI_REDUCED_NUMBER)
            memcpy(addresses[i], culi_start_of_page(page) + i * sizeof(uint64_t), loop->captures[i].size);
}

/* Launches a loop that reduces into numbers, waits for it, and copies the results. `results` points to the
 * command's last argument, which is set here. `addresses` has the address of each capture. */
CULI_FUNCTION cudaError_t culi_launch_and_wait(const struct culi_command *command, void **results,
                                               const struct culi_loop *loop, void *const *addresses) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    culi_announce_call(NULL);
    CULI_PASS(culi_report(loop->site, cudaStreamIsCapturing(command->stream, &capture)));
    if (capture != cudaStreamCaptureStatusNone)
        return culi_fail(loop->site, cudaErrorStreamCaptureUnsupported,
                         "a reduction into a number waits for the loop, but captured work runs only later"
                         "\n  fix: give CUDA_REDUCE a pointer to device memory");
    struct culi_result_page *page = culi_take_page();
    if (!page)
        return culi_no_memory(loop->site);
    cudaError_t status = culi_report(loop->site, culi_pin_page(page, results));
    if (status == cudaSuccess)
        status = culi_launch(command);
    if (status == cudaSuccess)
        status = culi_report(loop->site, culi_wait_for_stream(command->stream));
    if (status == cudaSuccess)
        culi_copy_results(loop, addresses, page);
    culi_give_back_page(page);
    return status;
}

/* ======== inline/launch.h: Launches a loop.
 *
 * The macros reach the two entry points here, with the address of each capture's copy. Each finds the build,
 * lists the kernel's arguments, and gives the core a command like any other. Once a loop has its build, a
 * launch without reductions usually makes one call to cudart. */

/* These are the entry points, which all files of a binary may share. The caller has replaced a stream of 0
 * with the default stream that its own file means. */
#define culi_launch_do_all CULI_ENTRY_NAME(do_all)
#define culi_launch_for_all CULI_ENTRY_NAME(for_all)
CULI_DECLARED cudaError_t culi_launch_do_all(const struct culi_loop *, void *const *addresses,
                                             cuda_launch_config);
CULI_DECLARED cudaError_t culi_launch_for_all(const struct culi_loop *, void *const *addresses,
                                              struct culi_counts, cudaStream_t);

/* The macros call these two, of which each file has its own copy, since it has its own idea of stream 0. */
CULI_OUT_OF_LINE cudaError_t culi_do_all(const struct culi_loop *loop, void *const *addresses,
                                         cuda_launch_config config) {
    config.stream = culi_own_stream(config.stream);
    return culi_launch_do_all(loop, addresses, config);
}

CULI_OUT_OF_LINE cudaError_t culi_for_all(const struct culi_loop *loop, void *const *addresses,
                                          struct culi_counts extents, cudaStream_t stream) {
    return culi_launch_for_all(loop, addresses, extents, culi_own_stream(stream));
}

/* Makes the argument for a count of bins. A count that is out of range becomes -1, which the launch
 * refuses. */
CULI_FUNCTION struct culi_bins culi_count_bins(double count) {
    const struct culi_bins bins = {culi_is_within(count, CULI_MAX_EXTENT) ? (int64_t)count : -1, 0, 0};
    return bins;
}

#if CULI_DEFINES_ENTRIES

/* This has the address of each argument of a loop's kernel. */
struct culi_arguments {
    void *values[CULI_MAX_LOOP_PARAMETERS];
    size_t count;
};

CULI_FUNCTION void culi_add_argument(struct culi_arguments *arguments, void *address) {
    arguments->values[arguments->count++] = address;
}

CULI_FUNCTION void culi_add_captures(struct culi_arguments *arguments, const struct culi_loop *loop,
                                     void *const *addresses) {
    culi_note_unreachable(loop, addresses);
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (culi_is_parameter(&loop->captures[i]))
            culi_add_argument(arguments, addresses[i]);
}

CULI_STATIC struct culi_command culi_loop_command(const struct culi_loop *loop,
                                                  const struct culi_build *build,
                                                  const cuda_launch_config *config,
                                                  const struct culi_arguments *arguments) {
    const struct culi_kernel kernel = {&build->kernel, NULL, build->kernel.signature, build->labels.bytes,
                                       CULI_ARGUMENT_LIST};
    CULI_INVARIANT(arguments->count == kernel.signature.count);
    return culi_make_command(loop->site, kernel, config, arguments->values);
}

/* ---- CUDA_DO_ALL ---- */

/* Refuses a grid whose blocks an int cannot count, since the body's index of a block is one. Any other
 * mistake in the config is the launch's to explain. */
CULI_COLD cudaError_t culi_check_block_count(const struct culi_command *command) {
    struct culi_plan plan;
    if (culi_resolve(&plan, command) != cudaSuccess || plan.is_empty)
        return cudaSuccess;
    const double blocks = culi_volume(plan.launch.gridDim);
    if (blocks <= INT_MAX || plan.launch.gridDim.x > INT_MAX)
        return cudaSuccess;
    return culi_refuse(&plan, cudaErrorInvalidValue,
                       "the grid has %.17g blocks, more than an int can count"
                       "\n  fix: use CUDA_FOR_ALL, or let each thread loop",
                       blocks);
}

/* A CUDA_GRID_FOR keeps its counts in `impl_numbers`. */
CULI_FUNCTION bool culi_has_several_axes(const cuda_launch_config *config) {
    return config->grid.y > 1 || config->grid.z > 1 || config->impl_numbers[1] > 1 ||
           config->impl_numbers[2] > 1;
}

CULI_DEFINED cudaError_t culi_launch_do_all(const struct culi_loop *loop, void *const *addresses,
                                            cuda_launch_config config) {
    const struct culi_variant variant = culi_plain_variant(loop);
    const struct culi_build *build = NULL;
    struct culi_arguments arguments;
    CULI_PASS(culi_get_build(loop, &variant, &build));
    arguments.count = 0;
    culi_add_captures(&arguments, loop, addresses);
    const struct culi_command command = culi_loop_command(loop, build, &config, &arguments);
    if (culi_has_several_axes(&config))
        CULI_PASS(culi_check_block_count(&command));
    return culi_launch(&command);
}

/* ---- CUDA_FOR_ALL ---- */

CULI_FUNCTION cudaError_t culi_read_extents(int64_t extents[3], const struct culi_loop *loop,
                                            struct culi_counts counts) {
    const double given[] = {counts.x, counts.y, counts.z};
    for (int axis = 0; axis < 3; axis++) {
        if (!culi_is_within(given[axis], CULI_MAX_EXTENT)) {
            culi_fail(loop->site, cudaErrorInvalidValue,
                      "extent #%d is %.17g; it must be at least 0, and below 2^53"
                      "\n  fix: check the arithmetic that gave it",
                      axis + 1, given[axis]);
            return cudaErrorInvalidValue;
        }
        extents[axis] = (int64_t)given[axis];
    }
    return cudaSuccess;
}

CULI_FUNCTION cudaError_t culi_check_bin_counts(const struct culi_loop *loop, void *const *addresses) {
    for (size_t i = 0; loop->captures[i].kind; i++)
        if (loop->captures[i].kind == CULI_BIN_COUNT && ((const struct culi_bins *)addresses[i])->count < 0)
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "the count of %s must be at least 0, and below 2^53"
                             "\n  fix: check the arithmetic that gave it",
                             loop->captures[i].name);
    return cudaSuccess;
}

/* `address` points to the capture's entry in the launch's addresses. A count of bins is the next entry. */
CULI_FUNCTION struct culi_results_span culi_span_of_results(const struct culi_captured *capture,
                                                            void *const *address, const int64_t extents[3]) {
    const bool has_bins = capture->kind == CULI_REDUCED_ARRAY;
    int64_t count = 1;
    if (has_bins)
        count = ((const struct culi_bins *)address[1])->count;
    else if (capture->kind == CULI_REDUCED_EACH)
        count = extents[capture->constant];
    const void *start = capture->kind == CULI_REDUCED_NUMBER ? *address : culi_pointer_at(*address);
    return culi_span_of(capture->name, start, capture->size * (size_t)count, has_bins);
}

CULI_FUNCTION cudaError_t culi_check_overlaps(const struct culi_loop *loop, void *const *addresses,
                                              const int64_t extents[3]) {
    struct culi_results_span spans[CULI_MAX_CAPTURES];
    size_t count = 0;
    for (size_t i = 0; loop->captures[i].kind; i++) {
        if (loop->captures[i].operation == CULI_NOT_REDUCED)
            continue;
        spans[count] = culi_span_of_results(&loop->captures[i], &addresses[i], extents);
        const struct culi_results_span *other = culi_find_overlap(spans, count++);
        if (other)
            return culi_fail(loop->site, cudaErrorInvalidValue,
                             "the reductions %s and %s overlap, so one would undo the other"
                             "\n  fix: give each its own memory, or use one reduction for both",
                             other->name, loop->captures[i].name);
    }
    return cudaSuccess;
}

/* Lists the arguments in the order of culi_write_kernel_parameters, and launches the kernel. */
CULI_STATIC cudaError_t culi_launch_layout(const struct culi_loop *loop, void *const *addresses,
                                           struct culi_loop_layout *layout, cudaStream_t stream) {
    const struct culi_build *build = NULL;
    void *pool = NULL, *results = NULL;
    const bool waits = culi_find_capture(loop, CULI_REDUCED_NUMBER) != NULL;
    CULI_PASS(culi_get_build(loop, &layout->variant, &build));
    if (culi_needs_pool(layout, loop))
        CULI_PASS(culi_get_pool(loop->site, build->capability, &pool));

    struct culi_arguments arguments;
    arguments.count = 0;
    for (int axis = 0; axis < loop->rank; axis++)
        culi_add_argument(&arguments, &layout->extents[axis]);
    culi_add_captures(&arguments, loop, addresses);
    if (culi_has_reductions(loop))
        culi_add_argument(&arguments, (void *)&pool);
    if (waits)
        culi_add_argument(&arguments, (void *)&results);

    const dim3 grid = culi_dim3(layout->grid[0], layout->grid[1], layout->grid[2]);
    const dim3 block = culi_dim3(layout->block[0], layout->block[1], layout->block[2]);
    const cuda_launch_config config = CUDA_LAUNCH_CONFIG(grid, block, layout->shared, stream);
    const struct culi_command command = culi_loop_command(loop, build, &config, &arguments);
    return waits ? culi_launch_and_wait(&command, &results, loop, addresses) : culi_launch(&command);
}

CULI_DEFINED cudaError_t culi_launch_for_all(const struct culi_loop *loop, void *const *addresses,
                                             struct culi_counts extents, cudaStream_t stream) {
    struct culi_loop_layout layout;
    CULI_PASS(culi_read_extents(layout.extents, loop, extents));
    CULI_PASS(culi_check_bin_counts(loop, addresses));
    CULI_PASS(culi_check_overlaps(loop, addresses, layout.extents));
    if (!layout.extents[0] || !layout.extents[1] || !layout.extents[2])
        return cudaSuccess;
    culi_lay_out(&layout, loop, addresses);
    return culi_launch_layout(loop, addresses, &layout, stream);
}

#endif

/* ======== inline/prepare.h: Finds every loop of this binary, and compiles it ahead of its first launch.
 *
 * Each loop enlists itself, whether or not it is ever reached. In C, it leaves its address in a section of
 * its own, whose two ends the linker names. C++ cannot do that in a template or an inline function, so there
 * a constructor links the loop into a list as the program starts. */

/* ---- Enlisting a loop ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern const struct culi_loop *__start_culi_loops[] __attribute__((__weak__, __visibility__("hidden")));
extern const struct culi_loop *__stop_culi_loops[] __attribute__((__weak__, __visibility__("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

struct culi_loop_link {
    const struct culi_loop *loop;
    const struct culi_loop_link *next;
};

#define CULI_LOOP_LINKS CULI_VERSIONED(loop_links)
CULI_ONE_COPY(const struct culi_loop_link *CULI_LOOP_LINKS);

#ifdef __cplusplus
template <class Site> __attribute__((__constructor__)) static void culi_enlist() {
    static const culi_loop_link link = {Site::culi_its_loop(), CULI_LOOP_LINKS};
    CULI_LOOP_LINKS = &link;
}
#define CULI_ENLIST(loop)                                                  \
    struct culi_here {                                                     \
        static const culi_loop *culi_its_loop() noexcept { return &loop; } \
    };                                                                     \
    (void)&culi_enlist<culi_here>;                                         \
    CULI_KEEP_STATICS
#else
#define CULI_ENLIST(loop)                                                         \
    static const struct culi_loop *culi_enlisted                                  \
        __attribute__((__section__("culi_loops"), __used__ CULI_RETAIN)) = &loop; \
    CULI_KEEP_STATICS
#endif

/* Clang 22 leaves out the static variables of a branch that is never taken, unless the branch has a label.
 * The test is inline_unreached. */
#define CULI_KEEP_STATICS    \
    __extension__({          \
        __label__ culi_kept; \
        goto culi_kept;      \
    culi_kept:;              \
    });

/* Without this attribute, the linker's --gc-sections may drop the address. */
#if (defined(__clang__) && __clang_major__ >= 13) || (defined(__GNUC__) && __GNUC__ >= 11)
#define CULI_RETAIN , __retain__
#else
#define CULI_RETAIN
#endif

/* ---- Preparing them ---- */

CULI_DECLARED cudaError_t cuda_launch_inline_prepare(void);

#if CULI_DEFINES_ENTRIES

/* This is what is wrong with the loops so far. */
struct culi_findings {
    size_t count;                   /* of the loops that do not compile */
    char locations[CULI_TEXT_SIZE]; /* the file and line of each */
    char messages[CULI_TEXT_SIZE];  /* the message of each */
};

/* A build that exists already may not be loaded on this device yet, until the driver is asked about it. */
CULI_COLD cudaError_t culi_load_variant(const struct culi_loop *loop, struct culi_occasion occasion) {
    const struct culi_variant variant = culi_choose_variant(loop, occasion);
    const struct culi_build *build = NULL;
    struct cudaFuncAttributes attributes;
    void *pool = NULL;
    CULI_PASS(culi_get_build(loop, &variant, &build));
    CULI_PASS(culi_report(loop->site, cudaFuncGetAttributes(&attributes, build->kernel.handle)));
    const bool may_need_pool = culi_reduces_whole(loop) || culi_kept_axis(loop) != CULI_NO_AXIS;
    return may_need_pool ? culi_get_pool(loop->site, build->capability, &pool) : cudaSuccess;
}

/* Goes through every occasion: each axis, with each combination of the three flags. Most occasions choose a
 * variant that is built already. */
CULI_COLD cudaError_t culi_load_variants(const struct culi_loop *loop) {
    for (int axis = 0; axis < 3; axis++) {
        for (unsigned bits = 0; bits < 8; bits++) {
            const struct culi_occasion occasion = {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, axis};
            CULI_PASS(culi_load_variant(loop, occasion));
        }
    }
    return cudaSuccess;
}

/* All variants have the same body, so without a device one is enough to find its mistakes. */
CULI_COLD cudaError_t culi_check_loop(const struct culi_loop *loop) {
    const struct culi_occasion occasion = {false, false, true, 0};
    const struct culi_variant variant = culi_choose_variant(loop, occasion);
    return culi_compile_loop(loop, &variant, NULL);
}

/* A loop that does not compile goes into the findings. Any other failure is returned. */
CULI_COLD cudaError_t culi_prepare_loop(const struct culi_loop *loop, struct culi_findings *findings) {
    int device = 0;
    const cudaError_t status =
        cudaGetDevice(&device) == cudaSuccess ? culi_load_variants(loop) : culi_check_loop(loop);
    if (status != cudaErrorInvalidSource)
        return status;
    findings->count++;
    culi_say(findings->locations, "\n    %s:%zu", loop->site.file, loop->site.line);
    culi_say(findings->messages, "\n%s", culi_message());
    return cudaSuccess;
}

/* Tells whether to prepare a link's loop. Each file that uses an inline function links that function's loops
 * again, so only a loop's last link counts. And `if constexpr` may leave a loop's record as zeros. */
CULI_COLD bool culi_should_prepare(const struct culi_loop_link *link) {
    for (const struct culi_loop_link *later = link->next; later; later = later->next)
        if (later->loop == link->loop)
            return false;
    return link->loop->site.file != NULL;
}

/* The locations come first in the message, so that long logs cannot push them out. */
CULI_DEFINED CULI_UNOPTIMISED cudaError_t cuda_launch_inline_prepare(void) {
    struct culi_findings findings = {0, "", ""};
    for (const struct culi_loop **at = __start_culi_loops; (uintptr_t)at < (uintptr_t)__stop_culi_loops; at++)
        CULI_PASS(culi_prepare_loop(*at, &findings));
    for (const struct culi_loop_link *link = CULI_LOOP_LINKS; link; link = link->next)
        if (culi_should_prepare(link))
            CULI_PASS(culi_prepare_loop(link->loop, &findings));
    if (!findings.count)
        return cudaSuccess;
    return culi_fail(culi_at(NULL, 0, "cuda_launch_inline_prepare"), cudaErrorInvalidSource,
                     "%zu %s not compile:%s%s", findings.count, findings.count > 1 ? "loops do" : "loop does",
                     findings.locations, findings.messages);
}

#endif

/* ======== inline/on_gpu.h: The GPU build's macros.
 *
 * The host never compiles a body here. The macro leaves the body's text and a description of each capture in
 * static storage, as a struct culi_loop. Each time it is reached, it copies the captures, and gives their
 * addresses to launch.h. */

#ifndef CUDA_LAUNCH_INLINE_FLAGS
#define CUDA_LAUNCH_INLINE_FLAGS NULL
#endif

/* CULI_CODE_OF gives the address of a CUDA_DEVICE_CODE, and NULL for any other capture. CULI_IS_PLAIN_DATA is
 * an expression that does not compile for a type which a kernel cannot take. */
#ifdef __cplusplus
namespace culi_inline {
template <class T> constexpr const culi_code *culi_code_of(const T &) { return nullptr; }
constexpr const culi_code *culi_code_of(const culi_code &code) { return &code; }
} // namespace culi_inline

#define CULI_CODE_OF(id, value) CULI_IS(id, culi_code) ? ::culi_inline::culi_code_of(value) : nullptr
#define CULI_IS_PLAIN_DATA(id) sizeof(::culi::culi_typed<void(CULI_TYPE_OF(id))>)
#define CULI_ADDRESS_OF(id) ::culi::culi_address_of(id)
#define CULI_LOOP_STREAM(stream) (stream)
#else
#define CULI_CODE_OF(id, value) \
    &__builtin_choose_expr(CULI_IS(id, struct culi_code), value, *(const struct culi_code *)0)
#define CULI_IS_PLAIN_DATA(id) 0
#define CULI_ADDRESS_OF(id) &id
#define CULI_LOOP_STREAM(stream) CULI_STRICT(cudaStream_t, CULI_STREAM(stream))
#endif

/* ---- The step that gives a struct culi_captured for each capture ---- */

#define CULI_DESCRIBE(n, item) CULI_BY_FORM(CULI_DESCRIBE, n, item)

/* An entry's arguments are the fields of a struct culi_captured, in their order. */
#define CULI_ENTRY(...) {__VA_ARGS__},
#define CULI_LAST_ENTRY CULI_ENTRY(CULI_END_OF_CAPTURES, CULI_NOT_REDUCED, "", "", "", 0, 0, false, NULL, 0)

#define CULI_DESCRIBE_KNOWN(id, name, text, value, kind) \
    CULI_ENTRY(kind, CULI_NOT_REDUCED, name, text, "", 0, 0, false, NULL, (uint64_t)(value))

#define CULI_DESCRIBE_VARIABLE(id, name, type, value, copier)                                             \
    CULI_ENTRY(CULI_IS(id, struct culi_code) ? CULI_DEVICE_CODE : CULI_VARIABLE, CULI_NOT_REDUCED, #name, \
               #type, CULI_SPELLING(id), sizeof(__typeof__(id)), CULI_POINTEE_SIZE(id),                   \
               id##_is_restrict != 0, CULI_CODE_OF(id, value), 0)

#define CULI_REDUCED_ENTRY(kind, op, id, name, axis) \
    CULI_ENTRY(kind, op, #name, "", CULI_SPELLING(*id), sizeof *id, 0, false, NULL, axis)

#define CULI_DESCRIBE_REDUCE(id, name, type, value, op) \
    CULI_REDUCED_ENTRY(CULI_IS_NUMBER(id) ? CULI_REDUCED_NUMBER : CULI_REDUCED_POINTER, op, id, name, 0)

#define CULI_DESCRIBE_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_DESCRIBE_REDUCE(id, name, ~, ~, op)                                \
    CULI_DESCRIBE_REDUCE(id##_at, place_name, ~, ~, CULI_PLACE)

#define CULI_DESCRIBE_REDUCE_EACH(id, name, type, value, op, index) \
    CULI_REDUCED_ENTRY(CULI_REDUCED_EACH, op, id, name, CULI_AXIS_OF(index))

#define CULI_DESCRIBE_REDUCE_ARRAY(id, name, ...)                 \
    CULI_REDUCED_ENTRY(CULI_REDUCED_ARRAY, CULI_SUM, id, name, 0) \
    CULI_ENTRY(CULI_BIN_COUNT, CULI_NOT_REDUCED, #name, "", "", sizeof(struct culi_bins), 0, false, NULL, 0)

/* ---- The step that finds the mistakes which the host build finds by compiling the body ---- */

/* Each name declares a variable, so a name that is listed twice is an error. A reduced number must be one
 * that can be assigned to. This step also makes the struct culi_bins of a CUDA_REDUCE_ARRAY. */
#define CULI_VERIFY(n, item) CULI_BY_FORM(CULI_VERIFY, n, item)
#define CULI_VERIFY_NAME(name) __attribute__((__unused__)) int culi_captured_##name;
#define CULI_VERIFY_KNOWN CULI_NOTHING
#define CULI_VERIFY_VARIABLE(id, name, ...) \
    CULI_VERIFY_NAME(name)                  \
    (void)CULI_IS_PLAIN_DATA(id);
#define CULI_VERIFY_REDUCE(id, name, ...) \
    CULI_VERIFY_NAME(name)                \
    (void)sizeof(*id = *id);
#define CULI_VERIFY_REDUCE_AT(id, name, type, value, op, place_name, ...) \
    CULI_VERIFY_REDUCE(id, name, ~) CULI_VERIFY_REDUCE(id##_at, place_name, ~)
#define CULI_VERIFY_REDUCE_EACH CULI_VERIFY_REDUCE
#define CULI_VERIFY_REDUCE_ARRAY(id, name, ...) \
    CULI_VERIFY_REDUCE(id, name, ~) struct culi_bins id##_bins = culi_count_bins(id##_count);

/* ---- The step that gives an address for each struct culi_captured ---- */

/* For a reduced number, that is the address of the user's variable, which the result will replace. */
#define CULI_LOCATE(n, item) CULI_BY_FORM(CULI_LOCATE, n, item)
#define CULI_LOCATE_KNOWN(...) NULL,
#define CULI_LOCATE_VARIABLE(id, ...) CULI_ADDRESS_OF(id),
#define CULI_LOCATE_REDUCE(id, ...) CULI_IS_NUMBER(id) ? (void *)id : (void *)&id,
#define CULI_LOCATE_REDUCE_AT(id, ...) CULI_LOCATE_REDUCE(id, ~) CULI_LOCATE_REDUCE(id##_at, ~)
#define CULI_LOCATE_REDUCE_EACH CULI_LOCATE_REDUCE
#define CULI_LOCATE_REDUCE_ARRAY(id, ...) CULI_LOCATE_REDUCE(id, ~) CULI_LOCATE_BINS(id)
#define CULI_LOCATE_BINS(id) &id##_bins,

/* ---- The loops ---- */

/* Gives this file's struct culi_dialect. <tgmath.h> is known by its macro for sqrt, whose expansion is much
 * longer than the call. */
#define CULI_DIALECT_HERE                                            \
    {CULI_IN_C, sizeof CULI_TEXT(sqrt(0)) > 16, (int)(char)-1 == -1, \
     __alignof__(struct culi_packing_of_loop), CULI_TEXT(NDEBUG)}

#define CULI_QUOTE_INDEX(n, index) #index,

/* Describes the loop, and calls `launch` with it, the addresses of its captures, and the last arguments. */
#define CULI_ON_GPU(launch, macro_name, rank, indices, captures, text, ...)                                \
    CULI_COPY_ALL(captures)                                                                                \
    CULI_ITEMS(CULI_VERIFY, captures)                                                                      \
    static const struct culi_captured culi_captures[] = {CULI_ITEMS(CULI_DESCRIBE, captures)               \
                                                             CULI_LAST_ENTRY};                             \
    static const char *const culi_flags[] = {CUDA_LAUNCH_INLINE_FLAGS, NULL};                              \
    CULI_SHOW_PACKING(culi_packing_of_loop)                                                                \
    static struct culi_builds culi_its_builds;                                                             \
    __extension__ static const struct culi_loop culi_this_loop = {{__FILE__, __LINE__, macro_name},        \
                                                                  text,                                    \
                                                                  {CULI_ITEMS(CULI_QUOTE_INDEX, indices)}, \
                                                                  rank,                                    \
                                                                  culi_captures,                           \
                                                                  culi_flags,                              \
                                                                  CULI_DIALECT_HERE,                       \
                                                                  &culi_its_builds};                       \
    CULI_ENLIST(culi_this_loop)                                                                            \
    void *const culi_addresses[] = {CULI_ITEMS(CULI_LOCATE, captures) NULL};                               \
    CULI_CHECK(launch(&culi_this_loop, culi_addresses, __VA_ARGS__));

#define CULI_DO_ALL(indices, config, captures, text, ...)                                    \
    do {                                                                                     \
        CULI_CHECK_DO_ALL(indices, captures)                                                 \
        CULI_ON_GPU(culi_do_all, "CUDA_DO_ALL", 0, indices, captures, text,                  \
                    CULI_STRICT(cuda_launch_config, CULI_CONFIGURED(CULI_CONFIG, (config)))) \
    } while (0)

#define CULI_FOR_ALL(indices, ranges, captures, text, ...)                                     \
    do {                                                                                       \
        CULI_CHECK_FOR_ALL(indices, ranges, captures)                                          \
        CULI_ON_GPU(culi_for_all, "CUDA_FOR_ALL", CULI_COUNT indices, indices, captures, text, \
                    CULI_BY_RANK(CULI_RANGES, indices, ranges))                                \
    } while (0)
#define CULI_RANGES_1(x, nx, stream, ...) CUDA_GRID_FOR(nx), CULI_LOOP_STREAM(stream)
#define CULI_RANGES_2(x, y, nx, ny, stream, ...) CUDA_GRID_FOR(nx, ny), CULI_LOOP_STREAM(stream)
#define CULI_RANGES_3(x, y, z, nx, ny, nz, stream, ...) CUDA_GRID_FOR(nx, ny, nz), CULI_LOOP_STREAM(stream)

#endif

#ifdef __cplusplus
} /* extern "C++" */
#endif

#endif /* CUDA_LAUNCH_INLINE_H */
