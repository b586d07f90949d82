/* The driver's functions that a batch needs beside cudart's.
 *
 * cudart knows only the kernels that were registered with it, and a process may have several copies of
 * cudart. The driver knows every kernel, so tasks are launched and patched through it. It also answers a
 * question about a stream or a node in a third of cudart's time. As in the core's driver.h, the types that
 * are needed are copies of the driver's. */
#pragma once
#include "batch/api.h"

/* The driver's CUlaunchConfig. */
struct culi_driver_config {
    struct culi_sizes sizes;
    cudaStream_t stream;
    cudaLaunchAttribute *attributes;
    unsigned attribute_count;
};

/* The driver's CU_LAUNCH_PARAM_*. In `extra`, each of these tags is followed by its value. */
enum culi_extra_tag { CULI_EXTRA_END, CULI_EXTRA_BUFFER, CULI_EXTRA_BUFFER_SIZE };

/* Each member has the driver's name for the function, without its `cu`. */
struct culi_batch_driver {
    struct culi_driver_calls common;
    cudaError_t (*CtxSetCurrent)(void *context);
    cudaError_t (*FuncGetParamInfo)(void *function, size_t index, size_t *offset, size_t *size); /* or NULL */
    cudaError_t (*LaunchKernelEx)(const struct culi_driver_config *, void *function, void **addresses,
                                  void **extra);
    cudaError_t (*StreamGetCaptureInfo)(cudaStream_t, enum cudaStreamCaptureStatus *, unsigned long long *id,
                                        cudaGraph_t *, const cudaGraphNode_t **ends, size_t *end_count);
    cudaError_t (*GraphNodeGetType)(cudaGraphNode_t, enum cudaGraphNodeType *);
    cudaError_t (*GraphKernelNodeGetAttribute)(cudaGraphNode_t, cudaLaunchAttributeID,
                                               cudaLaunchAttributeValue *);
    cudaError_t (*GraphKernelNodeGetParams)(cudaGraphNode_t, struct culi_node_parameters *);
    cudaError_t (*GraphExecKernelNodeSetParams)(cudaGraphExec_t, cudaGraphNode_t,
                                                const struct culi_node_parameters *);
};

/* Finds the driver's functions. The last one must stay last; see culi_has_batch_driver. */
CULI_FUNCTION cudaError_t culi_find_batch_driver(struct culi_batch_driver *driver) {
    CULI_PASS(culi_find_driver(&driver->common));
    (void)culi_from_driver((void *)&driver->FuncGetParamInfo, "cuFuncGetParamInfo", 12040);
    CULI_PASS(CULI_FROM_DRIVER(driver, CtxSetCurrent));
    CULI_PASS(CULI_FROM_DRIVER(driver, LaunchKernelEx));
    CULI_PASS(CULI_FROM_DRIVER(driver, StreamGetCaptureInfo));
    CULI_PASS(CULI_FROM_DRIVER(driver, GraphNodeGetType));
    CULI_PASS(CULI_FROM_DRIVER(driver, GraphKernelNodeGetAttribute));
    CULI_PASS(CULI_FROM_DRIVER(driver, GraphKernelNodeGetParams));
    return CULI_FROM_DRIVER(driver, GraphExecKernelNodeSetParams);
}

/* Whether culi_find_batch_driver has succeeded. It sets this function only after all the others. */
CULI_FUNCTION int culi_has_batch_driver(const struct culi_batch_driver *driver) {
    return driver->GraphExecKernelNodeSetParams != NULL;
}

/* What a stream's capture looks like now. */
struct culi_capture_info {
    enum cudaStreamCaptureStatus status;
    unsigned long long id;
    cudaGraph_t graph;
    const cudaGraphNode_t *ends; /* the nodes that the stream's next work would follow */
    size_t end_count;
    int has_work; /* CUDA has recorded something */
};

CULI_FUNCTION struct culi_capture_info culi_capture_info_of(const struct culi_batch_driver *driver,
                                                            cudaStream_t stream) {
    struct culi_capture_info info = {cudaStreamCaptureStatusNone, 0, NULL, NULL, 0, 0};
    if (driver->StreamGetCaptureInfo(stream, &info.status, &info.id, &info.graph, &info.ends,
                                     &info.end_count) != cudaSuccess)
        info.status = cudaStreamCaptureStatusInvalidated;
    info.has_work = info.end_count > 0;
    return info;
}

/* CUDA 13 gave several of cudart's functions one more parameter, for data about a graph's edges. */
#if CUDART_VERSION >= 13000
#define CULI_DEPENDENCIES(nodes, count) nodes, NULL, count
#else
#define CULI_DEPENDENCIES(nodes, count) nodes, count
#endif

enum culi_memory_kind { CULI_PAGEABLE_MEMORY, CULI_PINNED_MEMORY, CULI_DEVICE_MEMORY, CULI_MANAGED_MEMORY };

/* The allocation that an address lies in. */
struct culi_allocation_info {
    enum culi_memory_kind kind;
    int device;
    int is_virtual;    /* it is from a pool or has been mapped by the program, and so belongs to no context */
    size_t bytes_left; /* from the address to the allocation's end */
    unsigned long long id; /* differs between two allocations, even if they had the same address */
};

/* An address that the driver does not know counts as pageable memory, with no bytes left. */
CULI_FUNCTION struct culi_allocation_info culi_allocation_at(const struct culi_batch_driver *driver,
                                                             const void *address) {
    /* These are the driver's CU_POINTER_ATTRIBUTE_* and CU_MEMORYTYPE_*. */
    enum {
        CONTEXT = 1,
        MEMORY_TYPE = 2,
        BUFFER_ID = 7,
        IS_MANAGED = 8,
        DEVICE_ORDINAL = 9,
        RANGE_START_ADDR = 11,
        RANGE_SIZE = 12
    };
    enum { TYPE_HOST = 1, TYPE_DEVICE = 2 };
    static const int questions[] = {CONTEXT,   MEMORY_TYPE,      IS_MANAGED, DEVICE_ORDINAL,
                                    BUFFER_ID, RANGE_START_ADDR, RANGE_SIZE};
    struct culi_allocation_info info = {CULI_PAGEABLE_MEMORY, 0, 0, 0, 0};
    void *context = NULL;
    unsigned type = 0;
    unsigned is_managed = 0;
    uintptr_t start = 0;
    size_t size = 0;
    void *answers[] = {(void *)&context, &type, &is_managed, &info.device, &info.id, &start, &size};
    (void)driver->common.PointerGetAttributes(7, questions, answers, address);
    info.is_virtual = !context;
    if (is_managed)
        info.kind = CULI_MANAGED_MEMORY;
    else if (type == TYPE_HOST)
        info.kind = CULI_PINNED_MEMORY;
    else if (type == TYPE_DEVICE)
        info.kind = CULI_DEVICE_MEMORY;
    if ((uintptr_t)address - start < size)
        info.bytes_left = size - ((uintptr_t)address - start);
    return info;
}
