/* The table of cudart's functions that a batch sees.
 *
 * wrapper.h says what a row means, and call.h says how to choose the statement in it. The table also gives
 * the linker's flags: cmake/BatchFlags.cmake writes one for each name here into cuda_launch_batch.flags. It
 * finds only rows that start a line, and takes no notice of any #if, so that the flags serve all toolkits.
 *
 * A test compares the table with the toolkit's header. It fails unless each function there is wrapped, or is
 * listed in tests/batch/unwrapped.txt with the reason why it need not be. */
#pragma once
#include "batch/other_wrappers.h"

/* Some of the functions are deprecated, and programs call them all the same. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444
#endif

/* ---- Launches, memsets and copies, which a step may hold ---- */

CULI_WRAP_TWINS(cudaLaunchKernel, _ptsz, culi_as_launch(&call, p1, p2, p3, p4, p5, &p6), const void *, dim3,
                dim3, void **, size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaLaunchCooperativeKernel, _ptsz,
                culi_as_cooperative_launch(&call, p1, p2, p3, p4, p5, &p6), const void *, dim3, dim3, void **,
                size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaLaunchKernelExC, _ptsz, culi_as_launch_with_config(&call, &p1, p2, p3),
                const cudaLaunchConfig_t *, const void *, void **)
CULI_WRAP_TWINS(cudaMemsetAsync, _ptsz, culi_as_memset(&call, p1, p2, p3, &p4), void *, int, size_t,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemset, _ptds, culi_as_memset(&call, p1, p2, p3, NULL), void *, int, size_t)
CULI_WRAP_TWINS(cudaMemcpyAsync, _ptsz, culi_as_copy(&call, p1, p2, p3, p4, &p5), void *, const void *,
                size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy, _ptds, culi_as_copy(&call, p1, p2, p3, p4, NULL), void *, const void *, size_t,
                enum cudaMemcpyKind)

/* ---- Memsets and copies that only a turn holds ---- */

CULI_WRAP_TWINS(cudaMemcpy3DAsync, _ptsz, culi_as_capturable(&call, &p2), const struct cudaMemcpy3DParms *,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DPeerAsync, _ptsz, culi_as_capturable(&call, &p2),
                const struct cudaMemcpy3DPeerParms *, cudaStream_t)
CULI_WRAP(cudaMemcpyPeerAsync, culi_as_capturable(&call, &p6), void *, int, const void *, int, size_t,
          cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy2DAsync, _ptsz, culi_as_capturable(&call, &p8), void *, size_t, const void *,
                size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy2DToArrayAsync, _ptsz, culi_as_capturable(&call, &p9), cudaArray_t, size_t, size_t,
                const void *, size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy2DFromArrayAsync, _ptsz, culi_as_capturable(&call, &p9), void *, size_t,
                cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyToSymbolAsync, _ptsz, culi_as_capturable(&call, &p6), const void *, const void *,
                size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyFromSymbolAsync, _ptsz, culi_as_capturable(&call, &p6), void *, const void *,
                size_t, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemset2DAsync, _ptsz, culi_as_capturable(&call, &p6), void *, size_t, int, size_t, size_t,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemset3DAsync, _ptsz, culi_as_capturable(&call, &p4), struct cudaPitchedPtr, int,
                struct cudaExtent, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyToArrayAsync, _ptsz, culi_as_capturable(&call, &p7), cudaArray_t, size_t, size_t,
                const void *, size_t, enum cudaMemcpyKind, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyFromArrayAsync, _ptsz, culi_as_capturable(&call, &p7), void *, cudaArray_const_t,
                size_t, size_t, size_t, enum cudaMemcpyKind, cudaStream_t)

/* ---- Calls that need not end a hold, or that tell a batch something ---- */

CULI_WRAP(cudaSetDevice, culi_sets_device(&call, p1), int)
CULI_WRAP(cudaFuncSetAttribute, culi_sets_attribute(&call, p1, p2, p3), const void *, enum cudaFuncAttribute,
          int)
CULI_WRAP_TWINS(cudaStreamIsCapturing, _ptsz, culi_asks_if_capturing(&call, p1, p2), cudaStream_t,
                enum cudaStreamCaptureStatus *)
CULI_WRAP(cudaStreamCreate, culi_creates_stream(&call, cudaStreamDefault), cudaStream_t *)
CULI_WRAP(cudaStreamCreateWithFlags, culi_creates_stream(&call, p2), cudaStream_t *, unsigned)
CULI_WRAP(cudaStreamCreateWithPriority, culi_creates_stream(&call, p2), cudaStream_t *, unsigned, int)
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaExecutionCtxStreamCreate, culi_creates_stream(&call, p3), cudaStream_t *,
          cudaExecutionContext_t, unsigned, int)
#endif

/* ---- Other calls on one stream ---- */

CULI_WRAP_TWINS(cudaStreamGetPriority, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, int *)
CULI_WRAP_TWINS(cudaStreamGetFlags, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, unsigned *)
CULI_WRAP_TWINS(cudaStreamGetId, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, unsigned long long *)
CULI_WRAP_TWINS(cudaStreamGetAttribute, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaLaunchAttributeID, cudaLaunchAttributeValue *)
CULI_WRAP_TWINS(cudaStreamSetAttribute, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaLaunchAttributeID, const cudaLaunchAttributeValue *)
CULI_WRAP(cudaStreamDestroy, culi_on_stream(&call, &p1), cudaStream_t)
CULI_WRAP_TWINS(cudaStreamWaitEvent, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaEvent_t, unsigned)
CULI_WRAP_TWINS(cudaStreamAddCallback, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaStreamCallback_t,
                void *, unsigned)
CULI_WRAP_TWINS(cudaStreamSynchronize, _ptsz, culi_on_stream(&call, &p1), cudaStream_t)
CULI_WRAP_TWINS(cudaStreamQuery, _ptsz, culi_on_stream(&call, &p1), cudaStream_t)
CULI_WRAP_TWINS(cudaStreamAttachMemAsync, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, void *, size_t,
                unsigned)
CULI_WRAP_TWINS(cudaStreamBeginCapture, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureMode)
CULI_WRAP_TWINS(cudaStreamEndCapture, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaGraph_t *)
CULI_WRAP_TWINS(cudaEventRecord, _ptsz, culi_on_stream(&call, &p2), cudaEvent_t, cudaStream_t)
CULI_WRAP_TWINS(cudaEventRecordWithFlags, _ptsz, culi_on_stream(&call, &p2), cudaEvent_t, cudaStream_t,
                unsigned)
CULI_WRAP_TWINS(cudaLaunchHostFunc, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaHostFn_t, void *)
CULI_WRAP_TWINS(cudaMallocAsync, _ptsz, culi_on_stream(&call, &p3), void **, size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaFreeAsync, _ptsz, culi_on_stream(&call, &p2), void *, cudaStream_t)
CULI_WRAP_TWINS(cudaMallocFromPoolAsync, _ptsz, culi_on_stream(&call, &p4), void **, size_t, cudaMemPool_t,
                cudaStream_t)
CULI_WRAP(cudaGraphicsMapResources, culi_on_stream(&call, &p3), int, cudaGraphicsResource_t *, cudaStream_t)
CULI_WRAP(cudaGraphicsUnmapResources, culi_on_stream(&call, &p3), int, cudaGraphicsResource_t *, cudaStream_t)
CULI_WRAP_TWINS(cudaGraphUpload, _ptsz, culi_on_stream(&call, &p2), cudaGraphExec_t, cudaStream_t)
CULI_WRAP_TWINS(cudaGraphLaunch, _ptsz, culi_on_stream(&call, &p2), cudaGraphExec_t, cudaStream_t)
#if CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaStreamGetCaptureInfo_v2, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **,
                size_t *)
CULI_WRAP_TWINS(cudaStreamUpdateCaptureDependencies, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaGraphNode_t *, size_t, unsigned)
CULI_WRAP_TWINS(cudaSignalExternalSemaphoresAsync_v2, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreSignalParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaWaitExternalSemaphoresAsync_v2, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreWaitParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemPrefetchAsync, _ptsz, culi_on_stream(&call, &p4), const void *, size_t, int,
                cudaStream_t)
#endif
#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaMemPrefetchAsync_v2, _ptsz, culi_on_stream(&call, &p5), const void *, size_t,
                struct cudaMemLocation, unsigned, cudaStream_t)
#endif
#if CUDART_VERSION >= 12030
CULI_WRAP_TWINS(cudaStreamBeginCaptureToGraph, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaGraph_t,
                const cudaGraphNode_t *, const cudaGraphEdgeData *, size_t, enum cudaStreamCaptureMode)
#endif
#if CUDART_VERSION >= 12030 && CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaStreamGetCaptureInfo_v3, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **,
                const cudaGraphEdgeData **, size_t *)
CULI_WRAP_TWINS(cudaStreamUpdateCaptureDependencies_v2, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaGraphNode_t *, const cudaGraphEdgeData *, size_t, unsigned)
#endif
#if CUDART_VERSION >= 12080
CULI_WRAP_TWINS(cudaStreamGetDevice, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, int *)
#endif
#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
CULI_WRAP_TWINS(cudaMemcpyBatchAsync, _ptsz, culi_on_stream(&call, &p9), void **, void **, size_t *, size_t,
                struct cudaMemcpyAttributes *, size_t *, size_t, size_t *, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DBatchAsync, _ptsz, culi_on_stream(&call, &p5), size_t,
                struct cudaMemcpy3DBatchOp *, size_t *, unsigned long long, cudaStream_t)
#endif
#if CUDART_VERSION >= 13000
CULI_WRAP_TWINS(cudaStreamUpdateCaptureDependencies, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                cudaGraphNode_t *, const cudaGraphEdgeData *, size_t, unsigned)
CULI_WRAP_TWINS(cudaMemPrefetchAsync, _ptsz, culi_on_stream(&call, &p5), const void *, size_t,
                struct cudaMemLocation, unsigned, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpyBatchAsync, _ptsz, culi_on_stream(&call, &p8), void *const *, const void *const *,
                const size_t *, size_t, struct cudaMemcpyAttributes *, size_t *, size_t, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DBatchAsync, _ptsz, culi_on_stream(&call, &p4), size_t,
                struct cudaMemcpy3DBatchOp *, unsigned long long, cudaStream_t)
CULI_WRAP_TWINS(cudaStreamGetCaptureInfo, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureStatus *, unsigned long long *, cudaGraph_t *, const cudaGraphNode_t **,
                const cudaGraphEdgeData **, size_t *)
CULI_WRAP_TWINS(cudaSignalExternalSemaphoresAsync, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreSignalParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaWaitExternalSemaphoresAsync, _ptsz, culi_on_stream(&call, &p4),
                const cudaExternalSemaphore_t *, const struct cudaExternalSemaphoreWaitParams *, unsigned,
                cudaStream_t)
CULI_WRAP_TWINS(cudaMemPrefetchBatchAsync, _ptsz, culi_on_stream(&call, &p8), void **, size_t *, size_t,
                struct cudaMemLocation *, size_t *, size_t, unsigned long long, cudaStream_t)
CULI_WRAP_TWINS(cudaMemDiscardBatchAsync, _ptsz, culi_on_stream(&call, &p5), void **, size_t *, size_t,
                unsigned long long, cudaStream_t)
CULI_WRAP_TWINS(cudaMemDiscardAndPrefetchBatchAsync, _ptsz, culi_on_stream(&call, &p8), void **, size_t *,
                size_t, struct cudaMemLocation *, size_t *, size_t, unsigned long long, cudaStream_t)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP_TWINS(cudaStreamGetDevResource, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaDevResource *,
                enum cudaDevResourceType)
#endif
#if CUDART_VERSION >= 13020
CULI_WRAP_TWINS(cudaLaunchHostFunc_v2, _ptsz, culi_on_stream(&call, &p1), cudaStream_t, cudaHostFn_t, void *,
                unsigned)
CULI_WRAP_TWINS(cudaMemcpyWithAttributesAsync, _ptsz, culi_on_stream(&call, &p5), void *, const void *,
                size_t, struct cudaMemcpyAttributes *, cudaStream_t)
CULI_WRAP_TWINS(cudaMemcpy3DWithAttributesAsync, _ptsz, culi_on_stream(&call, &p3),
                struct cudaMemcpy3DBatchOp *, unsigned long long, cudaStream_t)
#endif
#if CUDART_VERSION >= 13030
CULI_WRAP_TWINS(cudaStreamBeginRecaptureToGraph, _ptsz, culi_on_stream(&call, &p1), cudaStream_t,
                enum cudaStreamCaptureMode, cudaGraph_t, struct cudaGraphRecaptureCallbackData *)
#endif

/* ---- Other calls on the default stream ---- */

CULI_WRAP_TWINS(cudaMemcpy3D, _ptds, culi_on_default_stream(&call), const struct cudaMemcpy3DParms *)
CULI_WRAP_TWINS(cudaMemcpy2D, _ptds, culi_on_default_stream(&call), void *, size_t, const void *, size_t,
                size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpy2DToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                const void *, size_t, size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpy2DFromArray, _ptds, culi_on_default_stream(&call), void *, size_t,
                cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpy2DArrayToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                cudaArray_const_t, size_t, size_t, size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyToSymbol, _ptds, culi_on_default_stream(&call), const void *, const void *, size_t,
                size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyFromSymbol, _ptds, culi_on_default_stream(&call), void *, const void *, size_t,
                size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemset2D, _ptds, culi_on_default_stream(&call), void *, size_t, int, size_t, size_t)
CULI_WRAP_TWINS(cudaMemset3D, _ptds, culi_on_default_stream(&call), struct cudaPitchedPtr, int,
                struct cudaExtent)
CULI_WRAP_TWINS(cudaMemcpyToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                const void *, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyFromArray, _ptds, culi_on_default_stream(&call), void *, cudaArray_const_t, size_t,
                size_t, size_t, enum cudaMemcpyKind)
CULI_WRAP_TWINS(cudaMemcpyArrayToArray, _ptds, culi_on_default_stream(&call), cudaArray_t, size_t, size_t,
                cudaArray_const_t, size_t, size_t, size_t, enum cudaMemcpyKind)

/* ---- Calls that change how kernels run ---- */

CULI_WRAP(cudaDeviceSetLimit, culi_changes_kernels(&call), enum cudaLimit, size_t)
CULI_WRAP(cudaDeviceSetCacheConfig, culi_changes_kernels(&call), enum cudaFuncCache)
CULI_WRAP(cudaDeviceSetSharedMemConfig, culi_changes_kernels(&call), enum cudaSharedMemConfig)
CULI_WRAP(cudaSetDeviceFlags, culi_changes_kernels(&call), unsigned)
CULI_WRAP(cudaFuncSetCacheConfig, culi_changes_kernels(&call), const void *, enum cudaFuncCache)
CULI_WRAP(cudaFuncSetSharedMemConfig, culi_changes_kernels(&call), const void *, enum cudaSharedMemConfig)
CULI_WRAP(cudaDeviceEnablePeerAccess, culi_changes_kernels(&call), int, unsigned)
CULI_WRAP(cudaDeviceDisablePeerAccess, culi_changes_kernels(&call), int)
#if CUDART_VERSION < 13000
CULI_WRAP(cudaThreadSetLimit, culi_changes_kernels(&call), enum cudaLimit, size_t)
CULI_WRAP(cudaThreadSetCacheConfig, culi_changes_kernels(&call), enum cudaFuncCache)
#endif
#if CUDART_VERSION >= 12080
CULI_WRAP(cudaLibraryUnload, culi_changes_kernels(&call), cudaLibrary_t)
CULI_WRAP(cudaKernelSetAttributeForDevice, culi_changes_kernels(&call), cudaKernel_t, enum cudaFuncAttribute,
          int, int)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaExecutionCtxDestroy, culi_changes_kernels(&call), cudaExecutionContext_t)
#endif

/* ---- Calls that wait for the device, or take away something that held work may use ---- */

CULI_WRAP(cudaIpcCloseMemHandle, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaDeviceFlushGPUDirectRDMAWrites, culi_on_all_streams(&call),
          enum cudaFlushGPUDirectRDMAWritesTarget, enum cudaFlushGPUDirectRDMAWritesScope)
CULI_WRAP_TWINS(cudaStreamCopyAttributes, _ptsz, culi_on_all_streams(&call), cudaStream_t, cudaStream_t)
CULI_WRAP(cudaDestroyExternalMemory, culi_on_all_streams(&call), cudaExternalMemory_t)
CULI_WRAP(cudaDestroyExternalSemaphore, culi_on_all_streams(&call), cudaExternalSemaphore_t)
CULI_WRAP(cudaFree, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaFreeHost, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaFreeArray, culi_on_all_streams(&call), cudaArray_t)
CULI_WRAP(cudaFreeMipmappedArray, culi_on_all_streams(&call), cudaMipmappedArray_t)
CULI_WRAP(cudaHostUnregister, culi_on_all_streams(&call), void *)
CULI_WRAP(cudaMemPoolSetAccess, culi_on_all_streams(&call), cudaMemPool_t, const struct cudaMemAccessDesc *,
          size_t)
CULI_WRAP_TWINS(cudaMemcpy3DPeer, _ptds, culi_on_all_streams(&call), const struct cudaMemcpy3DPeerParms *)
CULI_WRAP(cudaMemcpyPeer, culi_on_all_streams(&call), void *, int, const void *, int, size_t)
CULI_WRAP(cudaMemPoolDestroy, culi_on_all_streams(&call), cudaMemPool_t)
CULI_WRAP(cudaGraphicsResourceSetMapFlags, culi_on_all_streams(&call), cudaGraphicsResource_t, unsigned)
CULI_WRAP(cudaGraphicsUnregisterResource, culi_on_all_streams(&call), cudaGraphicsResource_t)
CULI_WRAP(cudaDestroyTextureObject, culi_on_all_streams(&call), cudaTextureObject_t)
CULI_WRAP(cudaDestroySurfaceObject, culi_on_all_streams(&call), cudaSurfaceObject_t)
#if CUDART_VERSION < 13000
CULI_WRAP(cudaLaunchCooperativeKernelMultiDevice, culi_on_all_streams(&call), struct cudaLaunchParams *,
          unsigned, unsigned)
CULI_WRAP(cudaMemAdvise, culi_on_all_streams(&call), const void *, size_t, enum cudaMemoryAdvise, int)
#endif
#if CUDART_VERSION >= 12020 && CUDART_VERSION < 13000
CULI_WRAP(cudaMemAdvise_v2, culi_on_all_streams(&call), const void *, size_t, enum cudaMemoryAdvise,
          struct cudaMemLocation)
#endif
#if CUDART_VERSION >= 13000
CULI_WRAP(cudaMemAdvise, culi_on_all_streams(&call), const void *, size_t, enum cudaMemoryAdvise,
          struct cudaMemLocation)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaExecutionCtxSynchronize, culi_on_all_streams(&call), cudaExecutionContext_t)
CULI_WRAP(cudaExecutionCtxRecordEvent, culi_on_all_streams(&call), cudaExecutionContext_t, cudaEvent_t)
CULI_WRAP(cudaExecutionCtxWaitEvent, culi_on_all_streams(&call), cudaExecutionContext_t, cudaEvent_t)
#endif

/* ---- Calls that follow no stream's work, but that a thread may not make while it captures ---- */

CULI_WRAP(cudaIpcGetEventHandle, culi_on_no_stream(&call), cudaIpcEventHandle_t *, cudaEvent_t)
CULI_WRAP(cudaIpcOpenEventHandle, culi_on_no_stream(&call), cudaEvent_t *, cudaIpcEventHandle_t)
CULI_WRAP(cudaIpcGetMemHandle, culi_on_no_stream(&call), cudaIpcMemHandle_t *, void *)
CULI_WRAP(cudaIpcOpenMemHandle, culi_on_no_stream(&call), void **, cudaIpcMemHandle_t, unsigned)
CULI_WRAP(cudaInitDevice, culi_on_no_stream(&call), int, unsigned, unsigned)
CULI_WRAP(cudaEventQuery, culi_on_no_stream(&call), cudaEvent_t)
CULI_WRAP(cudaEventSynchronize, culi_on_no_stream(&call), cudaEvent_t)
CULI_WRAP(cudaEventElapsedTime, culi_on_no_stream(&call), float *, cudaEvent_t, cudaEvent_t)
CULI_WRAP(cudaImportExternalMemory, culi_on_no_stream(&call), cudaExternalMemory_t *,
          const struct cudaExternalMemoryHandleDesc *)
CULI_WRAP(cudaExternalMemoryGetMappedBuffer, culi_on_no_stream(&call), void **, cudaExternalMemory_t,
          const struct cudaExternalMemoryBufferDesc *)
CULI_WRAP(cudaExternalMemoryGetMappedMipmappedArray, culi_on_no_stream(&call), cudaMipmappedArray_t *,
          cudaExternalMemory_t, const struct cudaExternalMemoryMipmappedArrayDesc *)
CULI_WRAP(cudaImportExternalSemaphore, culi_on_no_stream(&call), cudaExternalSemaphore_t *,
          const struct cudaExternalSemaphoreHandleDesc *)
CULI_WRAP(cudaMallocManaged, culi_on_no_stream(&call), void **, size_t, unsigned)
CULI_WRAP(cudaMalloc, culi_on_no_stream(&call), void **, size_t)
CULI_WRAP(cudaMallocHost, culi_on_no_stream(&call), void **, size_t)
CULI_WRAP(cudaMallocPitch, culi_on_no_stream(&call), void **, size_t *, size_t, size_t)
CULI_WRAP(cudaMallocArray, culi_on_no_stream(&call), cudaArray_t *, const struct cudaChannelFormatDesc *,
          size_t, size_t, unsigned)
CULI_WRAP(cudaHostAlloc, culi_on_no_stream(&call), void **, size_t, unsigned)
CULI_WRAP(cudaHostRegister, culi_on_no_stream(&call), void *, size_t, unsigned)
CULI_WRAP(cudaMalloc3D, culi_on_no_stream(&call), struct cudaPitchedPtr *, struct cudaExtent)
CULI_WRAP(cudaMalloc3DArray, culi_on_no_stream(&call), cudaArray_t *, const struct cudaChannelFormatDesc *,
          struct cudaExtent, unsigned)
CULI_WRAP(cudaMallocMipmappedArray, culi_on_no_stream(&call), cudaMipmappedArray_t *,
          const struct cudaChannelFormatDesc *, struct cudaExtent, unsigned, unsigned)
CULI_WRAP(cudaMemGetInfo, culi_on_no_stream(&call), size_t *, size_t *)
CULI_WRAP(cudaDeviceSetMemPool, culi_on_no_stream(&call), int, cudaMemPool_t)
CULI_WRAP(cudaMemPoolGetAccess, culi_on_no_stream(&call), enum cudaMemAccessFlags *, cudaMemPool_t,
          struct cudaMemLocation *)
CULI_WRAP(cudaMemPoolGetAttribute, culi_on_no_stream(&call), cudaMemPool_t, enum cudaMemPoolAttr, void *)
CULI_WRAP(cudaMemPoolSetAttribute, culi_on_no_stream(&call), cudaMemPool_t, enum cudaMemPoolAttr, void *)
CULI_WRAP(cudaMemPoolTrimTo, culi_on_no_stream(&call), cudaMemPool_t, size_t)
CULI_WRAP(cudaMemPoolCreate, culi_on_no_stream(&call), cudaMemPool_t *, const struct cudaMemPoolProps *)
CULI_WRAP(cudaMemPoolExportToShareableHandle, culi_on_no_stream(&call), void *, cudaMemPool_t,
          enum cudaMemAllocationHandleType, unsigned)
CULI_WRAP(cudaMemPoolImportFromShareableHandle, culi_on_no_stream(&call), cudaMemPool_t *, void *,
          enum cudaMemAllocationHandleType, unsigned)
CULI_WRAP(cudaMemPoolExportPointer, culi_on_no_stream(&call), struct cudaMemPoolPtrExportData *, void *)
CULI_WRAP(cudaMemPoolImportPointer, culi_on_no_stream(&call), void **, cudaMemPool_t,
          struct cudaMemPoolPtrExportData *)
CULI_WRAP(cudaCreateTextureObject, culi_on_no_stream(&call), cudaTextureObject_t *,
          const struct cudaResourceDesc *, const struct cudaTextureDesc *,
          const struct cudaResourceViewDesc *)
CULI_WRAP(cudaCreateSurfaceObject, culi_on_no_stream(&call), cudaSurfaceObject_t *,
          const struct cudaResourceDesc *)
CULI_WRAP(cudaGraphAddMemAllocNode, culi_on_no_stream(&call), cudaGraphNode_t *, cudaGraph_t,
          const cudaGraphNode_t *, size_t, struct cudaMemAllocNodeParams *)
CULI_WRAP(cudaGraphAddMemFreeNode, culi_on_no_stream(&call), cudaGraphNode_t *, cudaGraph_t,
          const cudaGraphNode_t *, size_t, void *)
CULI_WRAP(cudaDeviceGraphMemTrim, culi_on_no_stream(&call), int)
CULI_WRAP(cudaGraphInstantiate, culi_on_no_stream(&call), cudaGraphExec_t *, cudaGraph_t, unsigned long long)
CULI_WRAP(cudaGraphInstantiateWithFlags, culi_on_no_stream(&call), cudaGraphExec_t *, cudaGraph_t,
          unsigned long long)
CULI_WRAP_TWINS(cudaGraphInstantiateWithParams, _ptsz, culi_on_no_stream(&call), cudaGraphExec_t *,
                cudaGraph_t, cudaGraphInstantiateParams *)
CULI_WRAP(cudaGraphExecDestroy, culi_on_no_stream(&call), cudaGraphExec_t)
CULI_WRAP(cudaGraphDestroy, culi_on_no_stream(&call), cudaGraph_t)
#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
CULI_WRAP(cudaEventElapsedTime_v2, culi_on_no_stream(&call), float *, cudaEvent_t, cudaEvent_t)
#endif
#if CUDART_VERSION >= 13000
CULI_WRAP(cudaMemSetMemPool, culi_on_no_stream(&call), struct cudaMemLocation *, enum cudaMemAllocationType,
          cudaMemPool_t)
#endif
#if CUDART_VERSION >= 13010
CULI_WRAP(cudaGreenCtxCreate, culi_on_no_stream(&call), cudaExecutionContext_t *, cudaDevResourceDesc_t, int,
          unsigned)
#endif

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
#pragma GCC diagnostic pop
