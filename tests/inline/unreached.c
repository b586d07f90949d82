/* cuda_launch_inline_prepare() finds the bad loops of its own executable or shared library, with no GPU. This
 * file is in both, as C and as C++, and nothing calls its loops. */
#include <cuda_launch_inline.h>

#ifdef __cplusplus
#ifndef NAME
#define NAME(name) name##_in_cpp
#endif
template<class T> void clear(T *y) {
    CUDA_FOR_ALL((i), (1), (y), { y[i] = zero_in_a_template; });
}
inline void clear_later(int *y) {
    [=] { CUDA_FOR_ALL((i), (1), (y), { y[i] = zero_in_a_lambda; }); }();
}
void (*NAME(unused)[])(int *) = {clear<int>, clear_later};
#else
#define NAME(name) name##_in_c
#endif

#ifndef ONLY_INLINE_FUNCTIONS

CUDA_DEVICE_ONLY_CODE(twice, static int doubled(int v) { return 2 * v; });

void NAME(never_called)(int *y, int n) {
    CUDA_FOR_ALL((i), (n), (y, twice, CUDA_REDUCE(max, n)), { n = doubled(y[i]); });
#ifdef __cplusplus
    CUDA_FOR_ALL((i), (n), (y), { y[i] = []() mutable { return 1; }(); });
#else
    CUDA_FOR_ALL((i), (n), ((int *, new, y)), { new[i] = 1; });
#endif
    if (0)
#line 500 "bad.c"
#ifdef IN_LIBRARY
        CUDA_DO_ALL((b, t), (1, n), (y), { y[t] = zero_in_the_library; });
#else
        CUDA_DO_ALL((b, t), (1, n), (y), { y[t] = zero_in_the_program; });
#endif
}

#endif
#ifndef __cplusplus

static int count(const char *words) {
    int found = 0;
    for (const char *at = cuda_launch_last_message(); (at = strstr(at, words)) != NULL; at++)
        found++;
    return found;
}

static bool finds(const char *place, const char *own) {
    const cudaError_t status = cuda_launch_inline_prepare();
    puts(cuda_launch_last_message());
    return status == cudaErrorInvalidSource && count("cause: 4 loops do not compile:\n") == 1 &&
           count(place) == 2 && count(own) == 2 && count("\"zero_in_a_template\"") == 1 &&
           count("\"zero_in_a_lambda\"") == 1;
}

__attribute__((visibility("default"))) bool library_finds_its_own(void);

#ifdef IN_LIBRARY
bool library_finds_its_own(void) { return finds("\n    bad.c:501", "\"zero_in_the_library\""); }
#else
int main(void) { return !finds("\n    bad.c:503", "\"zero_in_the_program\"") || !library_finds_its_own(); }
#endif

#endif
