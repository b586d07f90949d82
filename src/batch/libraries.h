/* Finds out whether the process has code that can call CUDA unseen.
 *
 * During a hold, CUDA records unseen work on the step's stream, and the order is kept. It cannot record work
 * on stream 0, so there it fails the library's call. A step on stream 0 must therefore be plain if any
 * library could make such a call. The loader's list of shared libraries is searched for three signs of that:
 * the name of one of NVIDIA's libraries, a link to the driver or to the shared cudart, and an import of
 * dlvsym, which the static cudart uses and little else does. The search is repeated when another
 * library has been loaded. */
#pragma once
#include "batch/loader.h"

struct culi_libraries {
    unsigned long long loads, unloads; /* the loader's counts at the last search */
    int may_call_cuda;                 /* some library can call CUDA unseen */

    /* One of NVIDIA's libraries is linked statically, so its calls of cudart pass our wrappers and look like
     * the program's own. */
    int are_static;

    /* cuSPARSE or NCCL is among them, and neither is safe in a stream capture that it does not expect.
     * cuSPARSE's analysis succeeds in one, and the solve that follows crashes. NCCL needs all ranks to agree
     * on whether a call is captured. */
    int are_fragile;
};

/* A static library is in no such list, so it is known by one of its functions. A weak reference is NULL
 * unless the link has that function anyway. */
#define CULI_WEAK_REFERENCE(name) static void culi_weak_##name(void) __attribute__((weakref(#name)))
CULI_WEAK_REFERENCE(cublasCreate_v2);
CULI_WEAK_REFERENCE(cublasLtCreate);
CULI_WEAK_REFERENCE(cudnnCreate);
CULI_WEAK_REFERENCE(cufftDestroy);
CULI_WEAK_REFERENCE(curandCreateGenerator);
CULI_WEAK_REFERENCE(cusparseCreate);
CULI_WEAK_REFERENCE(ncclCommDestroy);
CULI_WEAK_REFERENCE(cuInit);

/* Looks for the libraries that this binary was linked with. One whose function lies in `own` is static. */
CULI_FUNCTION void culi_examine_own_file(struct culi_libraries *libraries,
                                         const struct culi_loaded_file *own) {
    void (*const functions[])(void) = {culi_weak_cublasCreate_v2,       culi_weak_cublasLtCreate,
                                       culi_weak_cudnnCreate,           culi_weak_cufftDestroy,
                                       culi_weak_curandCreateGenerator, culi_weak_cusparseCreate,
                                       culi_weak_ncclCommDestroy,       culi_weak_cuInit};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const uintptr_t address = (uintptr_t)functions[i];
        if (address)
            libraries->may_call_cuda = 1;
        if (address && culi_file_has(own, address))
            libraries->are_static = 1;
    }
    if (culi_weak_cusparseCreate || culi_weak_ncclCommDestroy)
        libraries->are_fragile = 1;
}

/* `prefixes` ends with NULL. */
CULI_FUNCTION int culi_starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return 1;
    return 0;
}

/* Whether a file links to the driver or to cudart, or imports dlvsym. Its dynamic table leads to one list of
 * strings, which names both the libraries that the file needs and all its symbols. */
CULI_FUNCTION int culi_imports_cuda(const struct culi_loaded_file *file,
                                    const struct culi_dynamic_entry *table) {
    static const char *const signs[] = {"libcuda.so", "libcudart.so", "dlvsym", NULL};
    uintptr_t start = 0;
    size_t size = 0;
    for (; table->tag != CULI_DT_NULL; table++) {
        if (table->tag == CULI_DT_STRTAB)
            start = table->value;
        if (table->tag == CULI_DT_STRSZ)
            size = table->value;
    }
    if (start < file->base) /* the loader leaves the addresses in a read-only table relative */
        start += file->base;
    const char *names = (const char *)start; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t at = 0; names && at < size; at += strlen(names + at) + 1)
        if (culi_starts_with_any(names + at, signs))
            return 1;
    return 0;
}

/* Examines one loaded file. `data` is the culi_libraries. It returns 0 so that the visit goes on. */
CULI_FUNCTION int culi_examine_file(const struct culi_loaded_file *file, size_t size, void *data) {
    static const char *const fragile[] = {"libcusparse", "libnccl", NULL};
    static const char *const of_toolkit[] = {"libcublas",   "libcudnn", "libcufft", "libcurand",
                                             "libcusparse", "libnccl",  "libnpp",   NULL};
    static const char *const harmless[] = {"libcuda.so", "libcudart.so", "libnvidia-",   "libnvrtc",
                                           "libc.so",    "libdl.so",     "libstdc++.so", "libasan.so",
                                           "libtsan.so", "libubsan.so",  "liblsan.so",   NULL};
    struct culi_libraries *libraries = (struct culi_libraries *)data;
    const char *slash = strrchr(file->path, '/');
    const char *name = slash ? slash + 1 : file->path;
    const struct culi_dynamic_entry *table = culi_dynamic_table(file);
    const int has_our_wrappers = culi_file_has(file, (uintptr_t)culi_examine_file);
    (void)size;
    if (has_our_wrappers)
        culi_examine_own_file(libraries, file);
    if (culi_starts_with_any(name, fragile))
        libraries->are_fragile = 1;
    if (libraries->may_call_cuda || !table || has_our_wrappers || culi_starts_with_any(name, harmless))
        return 0;
    libraries->may_call_cuda = culi_starts_with_any(name, of_toolkit) || culi_imports_cuda(file, table);
    return 0;
}

/* Each file carries the same counts, so the visit stops at the first. */
CULI_FUNCTION int culi_read_loader_counts(const struct culi_loaded_file *file, size_t size, void *data) {
    struct culi_libraries *libraries = (struct culi_libraries *)data;
    (void)size;
    libraries->loads = file->loads;
    libraries->unloads = file->unloads;
    return 1;
}

/* Searches the loaded files again, if one has been loaded since the last search. What has been found once
 * stays found, even if the library is unloaded. */
CULI_FUNCTION void culi_update_libraries(struct culi_libraries *libraries) {
    const unsigned long long loads_before = libraries->loads;
    (void)culi_visit_loaded_files(culi_read_loader_counts, libraries);
    if (libraries->loads == loads_before)
        return;
    (void)culi_visit_loaded_files(culi_examine_file, libraries);
}
