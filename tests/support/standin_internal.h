/* What the stand-in's files share. */
#ifndef STANDIN_INTERNAL_H
#define STANDIN_INTERNAL_H

#include "standin.h"

#include <stdlib.h>
#include <string.h>

/* Every runtime function is `return STANDIN_CALL(status expression)`. It counts the call, and evaluates the
 * expression under the stand-in's lock unless the call is set up to fail. A failure sets the last error. */
#define STANDIN_CALL(...) \
    standin_leave(standin_enter(__func__) ? standin_refusal() : (cudaError_t)(__VA_ARGS__))
int standin_enter(const char *function);
cudaError_t standin_refusal(void);
cudaError_t standin_leave(cudaError_t status);

int standin_device(void);
int standin_limit(enum cudaDeviceAttr attribute);
cudaError_t standin_wait(void);

struct standin_kernel *standin_register(const void *handle, const char *name);
void standin_forget_opt_ins(void);

/* standin_prepare fills in a launch that borrows the arguments, and checks it. standin_copy makes one that
 * owns them, until standin_release. */
cudaError_t standin_prepare(struct standin_launch *launch, const cudaLaunchConfig_t *config,
                            const void *handle, void **arguments);
cudaError_t standin_check(const struct standin_launch *launch);
void standin_copy(struct standin_launch *to, const struct standin_launch *from);
void standin_release(struct standin_launch *launch);
void standin_run(const struct standin_launch *launch, cudaStream_t stream);

/* A kernel, a copy or the like, on a stream or in a graph. */
struct standin_work {
    enum { STANDIN_KERNEL, STANDIN_COPY, STANDIN_MEMSET, STANDIN_CHILD, STANDIN_ALLOCATE, STANDIN_FREE } kind;
    cudaGraph_t child;
    struct standin_launch launch;
    void *to;
    const void *from;
    int value;
    size_t bytes;
};
void standin_perform(const struct standin_work *work, cudaStream_t stream);
cudaError_t standin_check_memory(const struct standin_work *work);
enum { STANDIN_EDGES = 32 }; /* into one node */
cudaGraphNode_t standin_append(cudaGraph_t graph, const struct standin_work *work,
                               const cudaGraphNode_t *after, size_t count);
int standin_ends_with(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count); /* no other is a leaf */
cudaGraph_t standin_new_graph(void);
cudaError_t standin_destroy_graph(cudaGraph_t graph);
unsigned long long standin_context(int device); /* its id, which a reset changes */
int standin_is_allocated(const void *pointer);

/* The driver's functions for kernel nodes. Its handles of kernels are the runtime's. */
struct standin_kernel_node {
    const void *function;
    dim3 grid, block;
    unsigned shared;
    void **values, *extra, *kernel, *context;
};
cudaError_t standin_parameter(const void *function, size_t index, size_t *offset, size_t *size);
cudaError_t standin_get_kernel_node(cudaGraphNode_t node, struct standin_kernel_node *values);
cudaError_t standin_set_kernel_node(cudaGraphExec_t exec, cudaGraphNode_t node,
                                    const struct standin_kernel_node *values);

/* The driver's functions for libraries, or NULL. It needs CUDA 12.8. */
typedef void standin_function(void);
standin_function *standin_library_function(const char *symbol);

/* Performs work that passed its checks, or captures it. A failure invalidates the stream's capture. */
cudaError_t standin_enqueue(cudaStream_t stream, const struct standin_work *work, cudaError_t checked);

/* For calls that a capture anywhere forbids, unless the thread's capture mode is relaxed. */
cudaError_t standin_unsafe(void);

#endif
