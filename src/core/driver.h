/* The few things that only the driver can be asked. */
#pragma once
#include "core/runtime.h"

/* Sets a pointer to a function of the driver's, as it was in that version. Its codes are the runtime's. */
CULI_COLD cudaError_t culi_from_driver(void *function, const char *name, unsigned version) {
    void *address = NULL;
#if CUDART_VERSION >= 12050
    CULI_PASS(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, NULL));
#else
    if (version <= CUDART_VERSION)
        CULI_PASS(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, NULL));
#endif
    memcpy(function, &address, sizeof address);
    return address ? cudaSuccess : cudaErrorInsufficientDriver;
}

/* The runtime has no way to ask which context a stream is in, or whether a context is gone. */
struct culi_context_calls {
    cudaError_t(CUDARTAPI *of_stream)(cudaStream_t, void **);
    cudaError_t(CUDARTAPI *id)(void *, unsigned long long *);
    cudaError_t(CUDARTAPI *push)(void *);
    cudaError_t(CUDARTAPI *pop)(void **);
    cudaError_t(CUDARTAPI *of_pointer)(unsigned, int *, void **, const void *);
};

CULI_COLD cudaError_t culi_find_context_calls(struct culi_context_calls *calls) {
    CULI_PASS(culi_from_driver(&calls->id, "cuCtxGetId", 12000));
    CULI_PASS(culi_from_driver(&calls->push, "cuCtxPushCurrent", 12000));
    CULI_PASS(culi_from_driver(&calls->pop, "cuCtxPopCurrent", 12000));
    CULI_PASS(culi_from_driver(&calls->of_pointer, "cuPointerGetAttributes", 12000));
    return culi_from_driver(&calls->of_stream, "cuStreamGetCtx", 12000); /* last: it vouches for the rest */
}

/* A context. After cudaDeviceReset its handle comes back, with another id. */
struct culi_home {
    void *context;
    unsigned long long id;
};

/* The graphs and events of a context that is gone went with it, and touching one crashes. */
CULI_FUNCTION int culi_is_gone(const struct culi_context_calls *calls, struct culi_home home) {
    unsigned long long id = home.id;
    return home.context && (calls->id(home.context, &id) == cudaErrorContextIsDestroyed || id != home.id);
}

CULI_FUNCTION cudaError_t culi_find_home(struct culi_context_calls *calls, cudaStream_t stream,
                                         struct culi_home *home) {
    if (!calls->of_stream)
        CULI_PASS(culi_find_context_calls(calls));
    CULI_PASS(calls->of_stream(stream, &home->context));
    return calls->id(home->context, &home->id);
}
