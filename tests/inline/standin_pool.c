/* Gives the stand-in the one variable that loops ask cudart for: the pool in which reductions meet. */
#include "standin_internal.h"

static _Alignas(128) char pool[18 << 20];

static cudaError_t find_pool(void **address, const char *name) {
    *address = pool;
    return strcmp(name, "culi_the_pool") == 0 ? cudaSuccess : cudaErrorSymbolNotFound;
}

cudaError_t cudaLibraryGetGlobal(void **dptr, size_t *bytes, cudaLibrary_t library, const char *name) {
    return STANDIN_CALL(library && !bytes ? find_pool(dptr, name) : cudaErrorInvalidValue);
}
