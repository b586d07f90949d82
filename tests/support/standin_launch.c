/* The stand-in's launches, and the entry points that nvcc's and Clang's generated code calls.
 *
 * Each of the runtime's ways to launch ends in cudaLaunchKernelExC, which checks the launch and gives it to
 * its stream. When its turn comes, standin_run records it and runs the kernel's body. */
#include "standin_internal.h"

#include <pthread.h>

static long launches;
static _Thread_local cudaLaunchConfig_t chevrons; /* what stood between the last <<< and >>> */

/* A thread's last launch is on the heap, so that a thread with the smallest stack can start. */
struct last {
    struct standin_launch launch;
    _Alignas(64) char bytes[32768 + 64 * STANDIN_PARAMETERS]; /* the arguments, each aligned to 64 bytes */
};
static pthread_key_t last_key;
static void create_last_key(void) { (void)pthread_key_create(&last_key, free); }

static struct last *last_of_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, create_last_key);
    struct last *last = pthread_getspecific(last_key);
    if (!last) {
        last = standin_must(aligned_alloc(_Alignof(struct last), sizeof *last));
        memset(last, 0, sizeof *last);
        (void)pthread_setspecific(last_key, last);
    }
    return last;
}

const struct standin_launch *standin_last(void) { return &last_of_thread()->launch; }
long standin_launches(void) { return launches; }

void standin_copy(struct standin_launch *to, const struct standin_launch *from) {
    const struct standin_kernel *kernel = standin_kernel(from->handle);
    *to = *from;
    for (size_t i = 0; kernel && i < kernel->parameter_count; i++) {
        to->arguments[i] = standin_must(malloc(kernel->sizes[i]));
        memcpy(to->arguments[i], from->arguments[i], kernel->sizes[i]);
    }
}

void standin_release(struct standin_launch *launch) {
    for (size_t i = 0; i < STANDIN_PARAMETERS; i++)
        free(launch->arguments[i]);
}

cudaError_t standin_prepare(struct standin_launch *launch, const cudaLaunchConfig_t *config,
                            const void *handle, void **arguments) {
    const struct standin_kernel *kernel = standin_kernel(handle);
    if (config->numAttrs > STANDIN_ATTRIBUTES)
        abort();
    *launch = (struct standin_launch){.handle = handle,
                                      .grid = config->gridDim,
                                      .block = config->blockDim,
                                      .shared = config->dynamicSmemBytes,
                                      .device = standin_device(),
                                      .attribute_count = config->numAttrs};
    for (unsigned i = 0; i < config->numAttrs; i++)
        launch->attributes[i] = config->attrs[i];
    for (size_t i = 0; kernel && i < kernel->parameter_count; i++)
        launch->arguments[i] = arguments[i];
    return standin_check(launch);
}

void standin_run(const struct standin_launch *launch, cudaStream_t stream) {
    const struct standin_kernel *kernel = standin_kernel(launch->handle);
    struct standin_launch *last = &last_of_thread()->launch;
    char *at = last_of_thread()->bytes;
    *last = *launch;
    last->stream = stream;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        last->arguments[i] = memcpy(at, launch->arguments[i], kernel->sizes[i]);
        at += (kernel->sizes[i] + 63) / 64 * 64;
    }
    launches++;
    standin_raise(kernel->fault);
    if (kernel->body)
        kernel->body(last);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
    struct standin_work work = {.kind = STANDIN_KERNEL};
    return STANDIN_CALL(
        standin_enqueue(config->stream, &work, standin_prepare(&work.launch, config, func, args)));
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream) {
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){gridDim, blockDim, sharedMem, stream, NULL, 0}, func,
                               args);
}

/* The compilers choose these names and parameters. */
/* NOLINTBEGIN(bugprone-reserved-identifier, misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void **__cudaRegisterFatBinary(void *image) {
    static void *module;
    return &module;
}
void __cudaRegisterFatBinaryEnd(void **module) {}
void __cudaUnregisterFatBinary(void **module) {}
char __cudaInitModule(void **module) { return 1; }
void __cudaRegisterVar(void **module, char *host, char *device, const char *name, int external, size_t size,
                       int constant, int global) {}

void __cudaRegisterFunction(void **module, const char *host, char *device, const char *name, int limit,
                            void *thread, void *block, void *block_size, void *grid_size, int *warp_size) {
    standin_register(host, name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    chevrons = (cudaLaunchConfig_t){grid, block, shared, stream, NULL, 0};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, cudaStream_t *stream) {
    *grid = chevrons.gridDim;
    *block = chevrons.blockDim;
    *shared = chevrons.dynamicSmemBytes;
    *stream = chevrons.stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **kernel, const void *host) {
    *kernel = host;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args, size_t shared,
                               cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, args, shared, stream);
}
/* NOLINTEND(bugprone-reserved-identifier, misc-unused-parameters) */
