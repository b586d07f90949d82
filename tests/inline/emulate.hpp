/* Enough of CUDA for a host compiler to build a loop's source, and to run its threads one after another. */
#define __global__
#define __device__
#define __forceinline__ inline

using size_t = decltype(sizeof 0);
extern "C" int printf(const char *, ...);
extern "C" double tan(double), rint(double); /* "constant" and "printf" bring in their overloads */

static struct {
    unsigned x, y, z;
} gridDim, blockDim, blockIdx, threadIdx;

template <class T, class U> T atomicAdd(T *to, U value) {
    const T before = *to;
    *to += value;
    return before;
}

template <class Axes, class Function> void each_index(Axes &index, Axes size, Function function) {
    for (index.z = 0; index.z < size.z; index.z++)
        for (index.y = 0; index.y < size.y; index.y++)
            for (index.x = 0; index.x < size.x; index.x++)
                function();
}

template <size_t... I, class... P>
void emulate(void (*kernel)(P...), const unsigned *sizes, void *const *values) {
    if constexpr (sizeof...(I) < sizeof...(P)) {
        emulate<I..., sizeof...(I)>(kernel, sizes, values);
    } else {
        gridDim = {sizes[0], sizes[1], sizes[2]};
        blockDim = {sizes[3], sizes[4], sizes[5]};
        each_index(blockIdx, gridDim, [&] {
            each_index(threadIdx, blockDim, [&] { kernel(*static_cast<P *>(values[I])...); });
        });
    }
}
