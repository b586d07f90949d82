/* Unloads a module, once no graph has its kernels.
 *
 * A graph that has captured a kernel does not keep the kernel's library loaded. So a launch into a capture
 * gives that graph a reference to a CUDA user object of the module's. CUDA copies the reference into each
 * executable graph and clone, and tells when the last one has gone.
 *
 * A module that is destroyed before that is retired: it stays loaded, in a list. The user object's destructor
 * may not call CUDA, so it only posts a semaphore, and the next load or destroy of any module does the
 * unloading. The destructor is the C library's sem_post itself, which is still there if the module came from
 * a plug-in that has been unloaded.
 *
 * A batch needs none of this. It drops its graphs when the count of binds changes. */
#pragma once
#include "module/records.h"

/* Each binary has one list of retired modules, linked by their `next_retired`. */
struct culi_retired_modules {
    culi_mutex lock;
    cuda_launch_module *first;
};
#define CULI_RETIRED_MODULES CULI_VERSIONED(retired_modules)
CULI_ONE_COPY(struct culi_retired_modules CULI_RETIRED_MODULES);

/* ---- Counting the graphs ----
 *
 * The driver is called, and not cudart, so that a failure leaves the program's last error alone. */

/* Gives a graph a reference to the module's user object, which is made at the first call. The caller holds
 * the module's lock. */
CULI_COLD cudaError_t culi_add_graph_user(struct culi_graph_users *users, cudaGraph_t graph) {
    cudaError_t(CUDARTAPI * create)(cudaUserObject_t *, void *, cudaHostFn_t, unsigned references,
                                    unsigned flags);
    cudaError_t(CUDARTAPI * retain)(cudaGraph_t, cudaUserObject_t, unsigned references, unsigned flags);
    if (!users->object) {
        CULI_PASS(culi_from_driver((void *)&create, "cuUserObjectCreate", 12000));
        (void)culi_sem_init(&users->gone, 0, 0);
        CULI_PASS(create(&users->object, &users->gone, culi_sem_post, 1, cudaUserObjectNoDestructorSync));
    }
    CULI_PASS(culi_from_driver((void *)&retain, "cuGraphRetainUserObject", 12000));
    return retain(graph, users->object, 1, 0);
}

/* If `stream` is being captured, keeps the module loaded for that graph. Call this after each launch of one
 * of the module's kernels. The legacy stream cannot be captured, and a launch that a batch holds has not
 * reached the stream. */
CULI_FUNCTION void culi_keep_for_capture(cuda_launch_module *module, cudaStream_t stream) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = NULL;
    const int is_held_by_batch = CULI_OPEN_STEP && CULI_OPEN_STEP->holds_work;
    if (stream == cudaStreamLegacy || is_held_by_batch)
        return;
    if (module->graphs.get_capture(stream, &capture, NULL, &graph, NULL, NULL) != cudaSuccess ||
        capture != cudaStreamCaptureStatusActive)
        return;
    cudaError_t status = cudaSuccess;
    culi_lock(&module->lock);
    CULI_RELAXED(status = culi_add_graph_user(&module->graphs, graph));
    if (status != cudaSuccess)
        module->graphs.is_uncounted = 1;
    culi_unlock(&module->lock);
}

/* ---- Unloading ---- */

/* Unloads a module and frees it. The driver waits for running kernels first. It may give this module's
 * handles to the next one, so the count of binds is raised. */
CULI_COLD cudaError_t culi_unload(cuda_launch_module *module) {
    cudaError_t status = cudaSuccess;
    CULI_INVARIANT(!module->bindings);
    culi_count_bind();
    if (module->library)
        CULI_RELAXED(status = cudaLibraryUnload(module->library));
    for (size_t i = 0; i < module->entry_count; i++)
        free(module->entries[i].parameters);
    free(module->entries);
    free(module->names);
    free(module->name_texts.bytes);
    free(module);
    return status;
}

/* Finds a retired module whose graphs have all gone, takes it off the list, and returns it; or returns
 * NULL. */
CULI_COLD cuda_launch_module *culi_take_unused_module(void) {
    culi_lock(&CULI_RETIRED_MODULES.lock);
    cuda_launch_module **link = &CULI_RETIRED_MODULES.first;
    while (*link && ((*link)->graphs.is_uncounted || culi_sem_trywait(&(*link)->graphs.gone) != 0))
        link = &(*link)->next_retired;
    cuda_launch_module *module = *link;
    if (module)
        *link = module->next_retired;
    culi_unlock(&CULI_RETIRED_MODULES.lock);
    return module;
}

CULI_COLD void culi_unload_retired(void) {
    for (cuda_launch_module *module = culi_take_unused_module(); module; module = culi_take_unused_module())
        (void)culi_unload(module);
}

/* Waits for running kernels, as an unload would. cudaDeviceSynchronize would break a capture that is under
 * way, and freeing pinned memory waits without that. */
CULI_COLD cudaError_t culi_wait_for_kernels(void) {
    void *pinned = NULL;
    CULI_PASS(cudaMallocHost(&pinned, 1));
    return cudaFreeHost(pinned);
}

/* Gives up the module's own reference to its user object, and puts the module on the list of retired ones. */
CULI_COLD cudaError_t culi_retire_module(cuda_launch_module *module) {
    cudaError_t(CUDARTAPI * release)(cudaUserObject_t, unsigned references);
    cudaError_t status = cudaSuccess;
    culi_count_bind();
    CULI_RELAXED(status = culi_wait_for_kernels());
    if (module->graphs.object &&
        culi_from_driver((void *)&release, "cuUserObjectRelease", 12000) == cudaSuccess)
        (void)release(module->graphs.object, 1);
    culi_lock(&CULI_RETIRED_MODULES.lock);
    module->next_retired = CULI_RETIRED_MODULES.first;
    CULI_RETIRED_MODULES.first = module;
    culi_unlock(&CULI_RETIRED_MODULES.lock);
    return status;
}

/* Unloads a module now if it was never captured, and otherwise once its graphs have gone. */
CULI_COLD cudaError_t culi_release_module(cuda_launch_module *module) {
    const int was_captured = module->graphs.object || module->graphs.is_uncounted;
    const cudaError_t status = was_captured ? culi_retire_module(module) : culi_unload(module);
    culi_unload_retired();
    return status;
}
