/* Gives the stand-in a body for each loop: the source that NVRTC was given, built by the host's C++ compiler.
 */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include "compiles.h"
#include "standin.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct loop {
    const void *handle;
    char *source;
    void (*run)(const unsigned *sizes, void *const *values);
} loops[64];
static int count;

static void build(struct loop *loop) {
    char source[] = "./loop_XXXXXX", library[32];
    const int descriptor = mkstemp(source);
    CHECK(descriptor >= 0);
    FILE *file = fdopen(descriptor, "w");
    CHECK(file);
    fprintf(file,
            "%s\nextern \"C\" void run(const unsigned *s, void *const *v) { "
            "emulate(culi_dialect::culi_user::%s, %d, s, "
            "v); }\n",
            loop->source, standin_kernel(loop->handle)->name,
            strstr(loop->source, "culi_run_reductions") != NULL);
    fclose(file);
    snprintf(library, sizeof library, "%s.so", source);
    int status = 0;
    const pid_t compiler = fork();
    if (compiler == 0)
        _exit(execl(CXX, CXX, "-std=c++20", "-w", "-shared", "-fPIC", "-include", EMULATE_H, "-xc++", source,
                    "-o", library, NULL));
    CHECK(waitpid(compiler, &status, 0) == compiler && status == 0);
    void *loaded = dlopen(library, RTLD_NOW);
    CHECK(loaded && remove(source) == 0 && remove(library) == 0);
    void *run = dlsym(loaded, "run");
    memcpy((void *)&loop->run, (const void *)&run, sizeof run);
}

static void run(const struct standin_launch *launch) {
    const dim3 grid = launch->grid, block = launch->block;
    struct loop *loop = &loops[count - 1];
    while (loop->handle != launch->handle)
        loop--;
    if (!loop->run)
        build(loop);
    loop->run((unsigned[]){grid.x, grid.y, grid.z, block.x, block.y, block.z}, launch->arguments);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
__typeof__(cudaLibraryEnumerateKernels) __real_cudaLibraryEnumerateKernels;
cudaError_t __wrap_cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned most, cudaLibrary_t library) {
    const cudaError_t status = __real_cudaLibraryEnumerateKernels(kernels, most, library);
    if (status == cudaSuccess && !check_needs_gpu) {
        CHECK(count < 64);
        loops[count].source = strdup(last_source());
        loops[count++].handle = kernels[0];
        standin_kernel(kernels[0])->body = run;
    }
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier) */
