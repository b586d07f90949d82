/* What the library does only because of a toolchain's fault or cost.
 *
 * Each section names the compiler, says what a user would see without it, and gives the test or the benchmark
 * that shows it. None of them changes what a launch does. */
#pragma once
#include "core/base/compiler.h"

/* ---- Time of compiling ---- */

/* gcc 12 takes longer to optimise the code that explains failures than to compile the rest of a small .cu
 * file. So a function that most launches do not call is CULI_COLD, and gcc leaves it unoptimised.
 * tests/bench/cu_cost.py shows the gain.
 *
 * Such a function may not call fgets or fread, whose fortified forms warn unless they are optimised; the test
 * is compilers.fortified. Without "toplevel-reorder", data could land in the code section, after the assembly
 * in which nvcc holds the kernels. */
#if defined(__clang__)
#define CULI_UNOPTIMISED __attribute__((__noinline__, __minsize__))
#elif defined(__GNUC__) && defined(__OPTIMIZE__)
#define CULI_UNOPTIMISED __attribute__((__optimize__("O0", "toplevel-reorder")))
#else
#define CULI_UNOPTIMISED
#endif
#define CULI_COLD CULI_FUNCTION CULI_UNOPTIMISED

/* Any other function is optimised. If it has several callers, this keeps it from being optimised again
 * inside each. */
#if defined(__GNUC__) && defined(__OPTIMIZE__) && defined(__cplusplus)
#define CULI_NOT_COPIED CULI_FUNCTION __attribute__((__noinline__))
#else
#define CULI_NOT_COPIED CULI_FUNCTION
#endif

/* gcc 12 lets the last `optimize` attribute in a file decide whether the linker may merge that file's strings
 * with those of other files. After CULI_COLD, each .cu file would add its own copy of all our messages to the
 * program. So the header ends with this declaration. tests/bench/cu_cost.py shows the size. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__)
#define CULI_KEEP_STRINGS_MERGEABLE __attribute__((__optimize__("O1"))) void culi_never_defined(void)
#endif

/* In a .cu file, a launch looks for its kernel among the declared ones too, and nvcc 13 can take twice as
 * long over a file for that. A file with no CUDA_KERNEL need not look. tests/bench/cu_cost.py shows the gain.
 *
 * A macro cannot define another macro, but it can pop one with a pragma. So the definition of
 * CULI_IF_ANY_DECLARED that gives `yes` is pushed, and replaced by one that gives `no`. Each declaration
 * expands CULI_NOTE_DECLARATION, which pops the first definition, and pushes it again for the next
 * declaration. */
#define CULI_IF_ANY_DECLARED(yes, no) yes
#if defined(__NVCC__) && defined(__GNUC__)
#pragma push_macro("CULI_IF_ANY_DECLARED")
#undef CULI_IF_ANY_DECLARED
#define CULI_IF_ANY_DECLARED(yes, no) no
#define CULI_NOTE_DECLARATION \
    _Pragma("pop_macro(\"CULI_IF_ANY_DECLARED\")") _Pragma("push_macro(\"CULI_IF_ANY_DECLARED\")")
#else
#define CULI_NOTE_DECLARATION
#endif

/* ---- Kernels in shared libraries ---- */

/* nvcc 12 exports the variables of an unnamed namespace, in a way that keeps a plug-in from ever being
 * unloaded. So our namespace has this attribute. The tests are linking.*.plugins, under CUDA 12.0. */
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ < 13
#define CULI_LOCAL CULI_HIDDEN
#else
#define CULI_LOCAL
#endif

/* cudart knows a kernel by the address of a host symbol. nvcc 12 and Clang 22 leave that symbol visible, so
 * of two plug-ins that each have a kernel `scale`, the second would launch the first one's. Once a symbol
 * exists, only the assembler can hide it. The tests are linking.*.plugins.
 *
 * Under gcc the operand may be a register, as it is for a managed variable, and a register must not be
 * hidden. The `.ifc` and the `.ifnc` tell a symbol from a register by printing the operand in two ways. */
#if defined(__CUDA_ARCH__) || !defined(__ELF__) || (defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 13)
#define CULI_HIDE(address)
#elif defined(__aarch64__) && defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "S"(address))
#elif defined(__aarch64__)
#define CULI_HIDE(address) __asm__(".ifc \"%w0\",\"%x0\"\n.hidden %x0\n.endif" : : "Sr"(address))
#elif !defined(__x86_64__)
#define CULI_HIDE(address)
#elif defined(__clang__)
#define CULI_HIDE(address) __asm__(".hidden %c0" : : "s"(address))
#else
#define CULI_HIDE(address) __asm__(".ifnc \"%p0\",\"%0\"\n.hidden %p0\n.endif" : : "X"(address))
#endif

/* A __device__ variable has a global symbol only with relocatable device code. */
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__)
#define CULI_HIDE_VARIABLE CULI_HIDE
#else
#define CULI_HIDE_VARIABLE(address)
#endif

/* ---- Attributes that Clang ignores ---- */

/* Clang 22 accepts these two attributes of a kernel, and leaves them out of the code. The kernel would then
 * run without its cluster or its block, and nothing would say so. This makes any use of such a kernel an
 * error. The test is compile_fail.ignored_cluster_dims. */
#if defined(__clang__) && defined(__CUDA__) && !defined(__NVCC__)
#undef __cluster_dims__
#undef __block_size__
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __cluster_dims__(...) \
    __attribute__((           \
        __unavailable__("Clang ignores __cluster_dims__; delete it, and set the config's cluster")))
#define __block_size__(...) \
    __attribute__((         \
        __unavailable__("Clang ignores __block_size__; delete it, and give the block in the config")))
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

/* ---- Link-time optimisation ---- */

/* nvcc 12 and 13 hold a file's kernels in assembly under the local label fatbinData. gcc's -flto may put the
 * code that names it in another partition, and the link then fails with an undefined fatbinData. Only -flto
 * brings the assembly of two files together, so the label is made global where the assembler meets this text
 * for the second time. The tests are linking.host_lto. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__ELF__) && !defined(__CUDA_ARCH__)
#ifdef __NVCC__
__asm__(".set .Lculi_kernels, 1");
#endif
__asm__(".ifdef .Lculi_file\n.ifdef .Lculi_kernels\n.globl fatbinData\n.hidden fatbinData\n.endif\n.endif\n"
        ".set .Lculi_file, 1");
#endif

/* ---- Chevrons inside a lambda ---- */

/* If a lambda's return type is the first to name a template's instance, and a template argument is a struct
 * with only a typedef's name, nvcc 13 writes `struct pixel` into its stub, which does not compile.
 * CULI_MENTION names the instance earlier. Where the kernel has no one instance, nvcc takes that for an error
 * if it is older than 12.9 or its host compiler is Clang. The test is templates_on_unnamed_structs in
 * tests/launch/forms.cu. */
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && CUDART_VERSION >= 12090 && !defined(__clang__)
#define CULI_MENTION(kernel) __attribute__((__unused__)) auto culi_mentioned = kernel;
#else
#define CULI_MENTION(kernel)
#endif

/* Between chevrons, a constant converts to a narrower parameter with no warning. Passed on through a lambda
 * it is no constant, and gcc and Clang would warn. Clang 22 heeds these pragmas there only if they are
 * written out. The test is forms, with -Werror. */
#define CULI_ALLOW_NARROWING                                    \
    _Pragma("GCC diagnostic ignored \"-Wconversion\"")          \
        _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"") \
            _Pragma("GCC diagnostic ignored \"-Wfloat-conversion\"")

/* ---- An axis that C never set ---- */

/* gcc 12 to 14 report an uninitialised value at the place where the code that reads it is spelled, and say
 * nothing if that is in a system header, as any installed header is. The line marker makes the next few lines
 * an ordinary header's. The name of the macro's parameter is what gcc then shows. config_c.h uses the macro.
 * The test is compile_fail.unset_axis. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__cplusplus) && __INCLUDE_LEVEL__ > 0
/* clang-format off */
#pragma GCC system_header
# 1 /* the join writes the next line's number here */ __FILE__
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wuninitialized"
#pragma GCC diagnostic error "-Wmaybe-uninitialized"
#define CULI_READ_AXES(a_dim3_needs_all_three_axes) \
    culi_read_axes(a_dim3_needs_all_three_axes.x, a_dim3_needs_all_three_axes.y, a_dim3_needs_all_three_axes.z)
#pragma GCC diagnostic pop
#pragma GCC system_header
/* clang-format on */
#endif

/* ---- The C library ---- */

/* glibc's <pthread.h>, <unistd.h> and <execinfo.h> would take names such as `time`, `clock` and `sync` from
 * every C file that launches. So the few functions that such a file needs are declared under names of ours.
 * The test is parts.names.c.
 *
 * Some are weak, and may be NULL: before glibc 2.34 they are in libpthread, which only cudart may have
 * brought along. */
#if CULI_HAS_GLIBC
#define CULI_FROM_LIBC(name) __asm__(#name)
#define CULI_WEAKLY_FROM_LIBC(name) __asm__(#name) __attribute__((__weak__))
int culi_pthread_key_create(unsigned *key, void (*destroy)(void *)) CULI_WEAKLY_FROM_LIBC(pthread_key_create);
int culi_pthread_key_delete(unsigned key) CULI_WEAKLY_FROM_LIBC(pthread_key_delete);
int culi_pthread_setspecific(unsigned key, const void *value) CULI_WEAKLY_FROM_LIBC(pthread_setspecific);
void *culi_pthread_getspecific(unsigned key) CULI_WEAKLY_FROM_LIBC(pthread_getspecific);
unsigned long culi_pthread_self(void) CULI_FROM_LIBC(pthread_self);
int culi_usleep(unsigned microseconds) CULI_FROM_LIBC(usleep);
long culi_syscall(long number, ...) CULI_FROM_LIBC(syscall);
int culi_backtrace(void **frames, int most) CULI_FROM_LIBC(backtrace);
char **culi_backtrace_symbols(void *const *frames, int count) CULI_FROM_LIBC(backtrace_symbols);
#endif
