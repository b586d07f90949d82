/* What the stand-in's files share. There is a section below for each file, which says what the file is for.
 *
 * One lock guards the stand-in. Most functions of cudart take it through STANDIN_CALL, and the functions here
 * expect it to be held. If a fixed table is full, or the stand-in has no answer to a call, it aborts or
 * returns an error. */
#ifndef STANDIN_INTERNAL_H
#define STANDIN_INTERNAL_H

#include "standin.h"

#include <stdlib.h>
#include <string.h>

/* ---- standin_device.c: the lock, errors and devices ---- */

/* A function of cudart is `return STANDIN_CALL(expression)`, where the expression does the work and gives the
 * status. It may be a list with commas, whose last item is the status. The macro counts the call, and
 * evaluates the expression under the lock, unless the call is set up to fail. A failure sets the
 * last error. */
#define STANDIN_CALL(...) \
    standin_leave(standin_enter(__func__) ? standin_refusal() : (cudaError_t)(__VA_ARGS__))

/* This is the same for a function of the driver's, which leaves the last error alone. */
#define STANDIN_DRIVER_CALL(...) \
    standin_leave_driver(standin_enter(__func__) ? standin_refusal() : (cudaError_t)(__VA_ARGS__))

/* standin_enter takes the lock, counts the call, and returns whether it is set up to fail. standin_refusal
 * then says with what. The other two give the lock back, and return `status`. */
int standin_enter(const char *function);
cudaError_t standin_refusal(void);
cudaError_t standin_leave(cudaError_t status);
cudaError_t standin_leave_driver(cudaError_t status);

void standin_clear_last_error(void);

/* Returns the fault that a kernel has raised, if any, and makes all later calls fail with it. Each wait for a
 * stream, an event or the device ends with this. */
cudaError_t standin_find_fault(void);

/* Returns its argument, or ends the program if that is NULL. */
void *standin_must(void *allocated);

/* These are about the calling thread's current device. An attribute that the stand-in does not know is 0. */
int standin_device(void);
void standin_set_device(int device);
int standin_limit(enum cudaDeviceAttr attribute);

/* Returns the id of a device's context, which a reset changes. */
unsigned long long standin_context(int device);

/* ---- standin_kernel.c: kernels, their attributes and occupancy ---- */

struct standin_kernel *standin_register(const void *handle, const char *name);
cudaError_t standin_kernel_attributes(struct cudaFuncAttributes *attributes, const void *handle);
cudaError_t standin_set_attribute(const void *handle, enum cudaFuncAttribute attribute, int value);

/* Takes back each kernel's opt-in to more shared memory on the current device, as a reset does. */
void standin_forget_opt_ins(void);

/* Returns the status that CUDA would give a launch on the current device. */
cudaError_t standin_check(const struct standin_launch *launch);

/* ---- standin_launch.c: launches, and the calls that compilers generate ---- */

/* standin_prepare fills in a launch that borrows the arguments, and checks it. standin_copy makes one that
 * owns them, until standin_release. */
cudaError_t standin_prepare(struct standin_launch *launch, const cudaLaunchConfig_t *config,
                            const void *handle, void **arguments);
void standin_copy(struct standin_launch *to, const struct standin_launch *from);
void standin_release(struct standin_launch *launch);

/* Records a launch as this thread's last, and runs its kernel's body. */
void standin_run(const struct standin_launch *launch, cudaStream_t stream);

/* ---- standin_memory.c: allocations, copies and memsets ---- */

struct standin_allocation {
    const char *start; /* NULL if the address is in none */
    size_t bytes;
    enum cudaMemoryType type;
    int device;
    unsigned long long id; /* is never used again */
};
struct standin_allocation standin_allocation_at(const void *pointer);
cudaError_t standin_free(void *pointer);

/* ---- standin_queue.c: the order in which work runs, and the clock ---- */

enum standin_kind {
    STANDIN_KERNEL,
    STANDIN_COPY,
    STANDIN_MEMSET,
    STANDIN_CHILD, /* a whole graph, which is launched or is a node of another */
    STANDIN_ALLOCATE,
    STANDIN_FREE,
    STANDIN_CALLBACK,
    STANDIN_NOTHING /* has no effect, and serves to join the work that it follows */
};

/* This is one piece of work, on a stream or in a graph. The fields that its kind does not use are zero. */
struct standin_work {
    enum standin_kind kind;
    cudaGraph_t child;
    struct standin_launch launch;
    void *to;         /* the memory that is written, allocated or freed; or a callback's argument */
    const void *from; /* of a copy */
    int value;        /* of a memset */
    size_t bytes;
    cudaHostFn_t callback;
};

/* Each piece of work that has been queued has a number, from 1 on. 0 stands for work that is done. */
typedef size_t standin_ticket;

/* Queues work to run after the `count` tickets in `after`, or with no `order_seed` runs it at once. */
standin_ticket standin_queue(const struct standin_work *work, cudaStream_t stream,
                             const standin_ticket *after, size_t count);

/* Returns a ticket that is done when all of the `count` tickets in `after` are. */
standin_ticket standin_join(const standin_ticket *after, size_t count);

/* These run queued work until that ticket is done, or until all are. They do not move the clock. */
void standin_finish(standin_ticket ticket);
void standin_finish_all(void);

/* The first says whether the clock has yet to reach the end of the last kernel. The second moves it there. */
int standin_is_busy(void);
void standin_wait_until_idle(void);

/* ---- standin_stream.c: streams, stream captures and events ---- */

/* Queues work on a stream, or adds it to the stream's capture. `checked` is the outcome of the caller's own
 * checks of the work. If that is a failure, it is returned, and the stream's capture is invalidated. */
cudaError_t standin_enqueue(cudaStream_t stream, const struct standin_work *work, cudaError_t checked);
cudaError_t standin_synchronize(cudaStream_t stream);
int standin_is_capturing(cudaStream_t stream);
cudaError_t standin_capture_info(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                 unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **last,
                                 size_t *count);

/* A function calls this first if it is one that CUDA's manual calls "potentially unsafe" during a stream
 * capture. Each capture that forbids such a call is invalidated, and if there is one, this returns
 * an error. */
cudaError_t standin_unsafe(void);

/* ---- standin_graph.c: graphs and user objects ---- */

enum {
    STANDIN_EDGES = 32,      /* the most that may lead into one node */
    STANDIN_USER_OBJECTS = 8 /* the most that one graph may retain */
};

cudaGraph_t standin_new_graph(void);
cudaError_t standin_destroy_graph(cudaGraph_t graph);

/* Adds a node with a copy of `work`, which follows the `count` nodes in `after`. */
cudaGraphNode_t standin_append(cudaGraph_t graph, const struct standin_work *work,
                               const cudaGraphNode_t *after, size_t count);

/* Does the same if `checked`, the outcome of the caller's own checks, is success. It returns `checked`. */
cudaError_t standin_add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             size_t count, const struct standin_work *work, cudaError_t checked);

/* Gives other work to an executable graph's copy of `node`, if `checked` is success. */
cudaError_t standin_patch(cudaGraphExec_t exec, cudaGraphNode_t node, struct standin_work *work,
                          cudaError_t checked);

const struct standin_work *standin_work_of(cudaGraphNode_t node);
enum cudaGraphNodeType standin_node_type(cudaGraphNode_t node);

/* Returns whether each node of the graph that no other follows is among `nodes`. */
int standin_ends_with(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count);

/* Queues a graph's nodes after `start`, and returns a ticket that follows them all. */
standin_ticket standin_queue_graph(cudaGraph_t graph, cudaStream_t stream, standin_ticket start);

/* A new user object has one reference. Its destructor runs as soon as the last has gone. */
cudaUserObject_t standin_new_user_object(void *data, cudaHostFn_t destroy);
cudaError_t standin_retain_user_object(cudaGraph_t graph, cudaUserObject_t object);
void standin_release_user_object(cudaUserObject_t object);

/* ---- standin_driver.c: the driver's functions, which are found by name ---- */

typedef void standin_function(void);

/* ---- tests/module/standin_library.c: libraries, from CUDA 12.8 on ---- */

/* Returns one of the driver's functions for libraries and user objects, or NULL. */
standin_function *standin_library_function(const char *symbol);

#endif
