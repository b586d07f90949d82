/* Enough of CUDA for a host compiler to build a loop's source, and to run its threads one after another. */
/* The C++ library's <math.h> would take longer to compile than all the rest, so this gets the C library's. */
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#undef isfinite
#undef isinf
#undef isnan
#undef signbit

/* A loop's source turns the builtins that these expand to back into their names. */
#undef INFINITY
#undef NAN
#undef HUGE_VAL
#define INFINITY __builtin_bit_cast(float, 0x7F800000)
#define NAN __builtin_bit_cast(float, 0x7FC00000)
#define HUGE_VAL double(INFINITY)

#define __global__
#define __launch_bounds__(...)
#define __device__
#define __forceinline__ inline
#define __shared__ thread_local
#define asm(...)
#define volatile(...) ("")

thread_local unsigned long culi_shared_bins[48 << 7];

inline void __assertfail(const char *words, const char *file, unsigned line, const char *function, size_t) {
    fprintf(stderr, "%s:%u: %s: Assertion `%s` failed.\n", file, line, function, words);
    exit(EXIT_FAILURE);
}

inline unsigned umin(unsigned a, unsigned b) { return a < b ? a : b; }
template <class T> bool isfinite(T x) { return __builtin_isfinite(double(x)); }
template <class T> bool isinf(T x) { return __builtin_isinf(double(x)); }
template <class T> bool signbit(T x) { return __builtin_signbit(double(x)); }
template <class T> bool isnan(T x) { return __builtin_isnan(double(x)); }
template <class T> T __ldg(const T *at) { return *at; }

static struct {
    unsigned x, y, z;
} gridDim, blockDim, blockIdx, threadIdx;

template <class T, class U> T atomicAdd(T *to, U value) {
    const T before = *to;
    *to += value;
    return before;
}

template <class T, class U, class V> T atomicCAS(T *at, U expected, V value) {
    const T before = *at;
    *at = before == expected ? value : before;
    return before;
}
template <class T, class U> T atomicExch(T *at, U value) { return atomicCAS(at, *at, value); }
inline unsigned atomicInc(unsigned *at, unsigned most) { return atomicExch(at, *at >= most ? 0 : *at + 1); }
inline void __threadfence() {}

/* With barriers, a block's threads take turns, each on a stack of its own. The last goes first, so that a
 * shuffle finds the higher lanes' values ready. */
static ucontext_t scheduler, contexts[256];
static unsigned current, shuffles, votes, outcome;

static bool __syncthreads_or(bool vote) {
    votes |= vote;
    swapcontext(&contexts[current], &scheduler);
    return outcome;
}
static void __syncthreads() { __syncthreads_or(false); }

template <class T> static T __shfl_down_sync(unsigned, T value, unsigned gap) {
    static T values[256][1024];
    values[current][shuffles] = value;
    return values[current % 32 + gap < 32 ? current + gap : current][shuffles++];
}

template <class Axes, class Function> void each_index(Axes &index, Axes size, Function function) {
    for (index.z = 0; index.z < size.z; index.z++)
        for (index.y = 0; index.y < size.y; index.y++)
            for (index.x = 0; index.x < size.x; index.x++)
                function();
}

template <class Function> void take_turns(Function function) {
    static char stacks[256][1 << 15];
    static Function *thread;
    static unsigned running;
    thread = &function;
    for (running = 0; running < 256; running++) {
        getcontext(&contexts[running]);
        contexts[running].uc_stack = {.ss_sp = stacks[running], .ss_size = sizeof *stacks};
        contexts[running].uc_link = &scheduler;
        makecontext(&contexts[running], [] { (*thread)(), running--; }, 0);
    }
    while (running) {
        for (votes = 0, current = 256; current-- > 0; shuffles = 0) {
            threadIdx = {current % blockDim.x, current / blockDim.x % blockDim.y,
                         current / blockDim.x / blockDim.y};
            swapcontext(&scheduler, &contexts[current]);
        }
        outcome = votes;
    }
}

template <size_t... I, class... P>
void emulate(void (*kernel)(P...), bool barriers, const unsigned *sizes, void *const *values) {
    if constexpr (sizeof...(I) < sizeof...(P)) {
        emulate<I..., sizeof...(I)>(kernel, barriers, sizes, values);
    } else {
        gridDim = {sizes[0], sizes[1], sizes[2]};
        blockDim = {sizes[3], sizes[4], sizes[5]};
        const auto thread = [&] { kernel(*static_cast<P *>(values[I])...); };
        each_index(blockIdx, gridDim,
                   [&] { barriers ? take_turns(thread) : each_index(threadIdx, blockDim, thread); });
    }
}
