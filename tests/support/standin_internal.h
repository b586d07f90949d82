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
void standin_clear_last_error(void);

/* The same for a function of the driver's, which leaves the last error alone. */
#define STANDIN_DRIVER_CALL(...) \
    standin_leave_driver(standin_enter(__func__) ? standin_refusal() : (cudaError_t)(__VA_ARGS__))
cudaError_t standin_leave_driver(cudaError_t status);

/* Declares the twin that a file which is built for the per-thread default stream calls in a function's place.
 * It serves where the caller never passes stream 0. */
#define STANDIN_TWIN(name) extern __typeof__(name) name##_ptsz __attribute__((alias(#name)))

/* Ends the program if there was no memory. */
void *standin_must(void *allocated);

int standin_device(void);
int standin_limit(enum cudaDeviceAttr attribute);
void standin_set_device(int device);
cudaError_t standin_find_fault(void); /* what a wait returns */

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
enum standin_kind {
    STANDIN_KERNEL,
    STANDIN_COPY,
    STANDIN_MEMSET,
    STANDIN_CHILD,
    STANDIN_ALLOCATE,
    STANDIN_FREE,
    STANDIN_CALLBACK,
    STANDIN_NOTHING
};

struct standin_work {
    enum standin_kind kind;
    cudaGraph_t child;
    struct standin_launch launch;
    void *to; /* or a callback's argument */
    const void *from;
    int value;
    size_t bytes;
    cudaHostFn_t callback;
};

/* ---- standin_memory.c ---- */

struct standin_allocation {
    const char *start; /* NULL if the address is in none */
    size_t bytes;
    enum cudaMemoryType type;
    int device;
    unsigned long long id;
};
struct standin_allocation standin_allocation_at(const void *pointer);
cudaError_t standin_free(void *pointer);

/* ---- standin_queue.c ---- */

/* Each piece of work that has been queued has a number, from 1 on. 0 stands for work that is done. */
typedef size_t standin_ticket;
standin_ticket standin_queue(const struct standin_work *work, cudaStream_t stream,
                             const standin_ticket *after, size_t count);
void standin_finish(standin_ticket ticket);
void standin_finish_all(void);
int standin_is_busy(void); /* whether the clock has yet to reach the end of the devices' work */
void standin_wait_until_idle(void);

/* ---- standin_stream.c ---- */

/* Queues work that passed its checks, or captures it. A failure invalidates the stream's capture. */
cudaError_t standin_enqueue(cudaStream_t stream, const struct standin_work *work, cudaError_t checked);
cudaError_t standin_synchronize(cudaStream_t stream);
int standin_is_capturing(cudaStream_t stream);
cudaError_t standin_capture_info(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                 unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                 size_t *count);

/* For calls that a capture anywhere forbids, unless the thread's capture mode is relaxed. */
cudaError_t standin_unsafe(void);

/* ---- standin_graph.c ---- */

enum { STANDIN_EDGES = 32 }; /* into one node */
cudaGraphNode_t standin_append(cudaGraph_t graph, const struct standin_work *work,
                               const cudaGraphNode_t *after, size_t count);
int standin_ends_with(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count); /* no other is a leaf */
cudaGraph_t standin_new_graph(void);
cudaError_t standin_destroy_graph(cudaGraph_t graph);

/* A new user object has one reference. Its destructor runs as soon as the last has gone. */
enum { STANDIN_USER_OBJECTS = 8 }; /* in one graph */
cudaUserObject_t standin_new_user_object(void *data, cudaHostFn_t destroy);
cudaError_t standin_retain_user_object(cudaGraph_t graph, cudaUserObject_t object);
void standin_release_user_object(cudaUserObject_t object);

/* Queues a graph's nodes after `start`, and returns a ticket that follows them all. */
standin_ticket standin_queue_graph(cudaGraph_t graph, cudaStream_t stream, standin_ticket start);

const struct standin_work *standin_work_of(cudaGraphNode_t node);
enum cudaGraphNodeType standin_node_type(cudaGraphNode_t node);
cudaError_t standin_add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             size_t count, const struct standin_work *work, cudaError_t checked);
cudaError_t standin_patch(cudaGraphExec_t exec, cudaGraphNode_t node, struct standin_work *work,
                          cudaError_t checked);

/* ---- The others ---- */

unsigned long long standin_context(int device); /* its id, which a reset changes */
cudaError_t standin_set_attribute(const void *handle, enum cudaFuncAttribute attribute, int value);
cudaError_t standin_kernel_attributes(struct cudaFuncAttributes *attributes, const void *handle);

/* The driver's functions for libraries, or NULL. It needs CUDA 12.8. */
typedef void standin_function(void);
standin_function *standin_library_function(const char *symbol);

#endif
