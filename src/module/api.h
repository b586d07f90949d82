/* The public names of modules. The top of cuda_launch_module.h shows them in use. */
#pragma once
#include "core/base/records.h"

#ifdef __has_include
#if !__has_include(<nvrtc.h>)
#define CULI_NO_NVRTC
#endif
#endif
#ifndef CULI_NO_NVRTC
#include <nvrtc.h>
#endif

/* Each function returns a status, and on failure leaves its cause in cuda_launch_last_message(). Any number
 * of threads may make modules, bind, launch and call at once. Only a destroy must not overlap another
 * thread's use of that module, or of a slot that is bound to it. */
typedef struct cuda_launch_module cuda_launch_module;

/* How to compile. Zero means default, and each list ends with NULL. */
typedef struct cuda_launch_module_options {
    /* This is what the compiler's log calls the source. `#include "x.h"` looks in its folder first. */
    const char *file_name;

    /* These are NVRTC's options, as "-DTILE=16". Without an "-arch=", the code is for the current device. */
    const char *const *flags;

    /* These are the folders in which to look for headers. */
    const char *const *include_paths;

    /* These are the instances of template kernels to compile, as "ops::sum<float, 256>". */
    const char *const *instances;
} cuda_launch_module_options;

/* These make a module from source text, from an image in memory, or from an image in a file. The module keeps
 * none of the arguments. On failure, `*module` is NULL. `options` may be NULL. */
#ifndef CULI_NO_NVRTC
CULI_FUNCTION cudaError_t cuda_launch_module_compile(cuda_launch_module **module, const char *source,
                                                     const cuda_launch_module_options *options);
#else
#define cuda_launch_module_compile(...) culi_compiling_needs_nvrtc_h_which_was_not_found
#endif
CULI_FUNCTION cudaError_t cuda_launch_module_load(cuda_launch_module **module, const void *image,
                                                  size_t size);
CULI_FUNCTION cudaError_t cuda_launch_module_open(cuda_launch_module **module, const char *path);

/* Empties the module's slots, waits for its running kernels and unloads it. A graph that has captured its
 * kernels keeps them for as long as it lasts. A NULL module is ignored. */
CULI_FUNCTION cudaError_t cuda_launch_module_destroy(cuda_launch_module *module);

/* CUDA_KERNEL_SLOT(name), at global scope in one host file, takes the place of a declared kernel's export. */
#define CUDA_KERNEL_SLOT(name) CULI_SLOT_OF(name)

/* CUDA_KERNEL_BIND(name, module, "kernel") checks a kernel's parameters against the declaration, and puts it
 * in the slot. A failure leaves the slot as it was. The kernel is named as in its source ("saxpy",
 * "ops::scale", one of the options' instances), or by its symbol. */
#define CUDA_KERNEL_BIND(name, module, kernel) culi_bind(CULI_KERNEL(name), #name, module, kernel)

/* Gives the address, on the current device, and the size of a __device__, __constant__ or __managed__
 * variable, which is named as a kernel is. Either of `address` and `size` may be NULL. */
CULI_FUNCTION cudaError_t cuda_launch_module_symbol(const cuda_launch_module *module, const char *name,
                                                    void **address, size_t *size);

/* Launches a kernel whose signature is known only at run time. Each of the `count` arguments is given by its
 * address and its size, which are checked against the compiled kernel. */
CULI_FUNCTION cudaError_t cuda_launch_module_call(const cuda_launch_module *module, const char *name,
                                                  cuda_launch_config config, size_t count,
                                                  void *const *addresses, const size_t *sizes);
