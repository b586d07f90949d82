/* The library's copies of the driver's types and numbers are those of <cuda.h>, and the loader's are those of
 * <link.h>. */
#define _GNU_SOURCE
#include "check.h"

#include "batch/driver.h"
#include "batch/loader.h"

#include <cuda.h>
#include <link.h>

#define CHECK_SAME_PLACE(ours, our_member, theirs, their_member) \
    CHECK_EQUAL(offsetof(struct ours, our_member), offsetof(theirs, their_member))

TEST(a_kernel_node) {
    CHECK_EQUAL(sizeof(struct culi_node_parameters), sizeof(CUDA_KERNEL_NODE_PARAMS));
    CHECK_SAME_PLACE(culi_node_parameters, function, CUDA_KERNEL_NODE_PARAMS, func);
    CHECK_SAME_PLACE(culi_node_parameters, sizes.grid, CUDA_KERNEL_NODE_PARAMS, gridDimX);
    CHECK_SAME_PLACE(culi_node_parameters, sizes.block, CUDA_KERNEL_NODE_PARAMS, blockDimX);
    CHECK_SAME_PLACE(culi_node_parameters, sizes.shared, CUDA_KERNEL_NODE_PARAMS, sharedMemBytes);
    CHECK_SAME_PLACE(culi_node_parameters, addresses, CUDA_KERNEL_NODE_PARAMS, kernelParams);
    CHECK_SAME_PLACE(culi_node_parameters, extra, CUDA_KERNEL_NODE_PARAMS, extra);
    CHECK_SAME_PLACE(culi_node_parameters, kernel, CUDA_KERNEL_NODE_PARAMS, kern);
    CHECK_SAME_PLACE(culi_node_parameters, context, CUDA_KERNEL_NODE_PARAMS, ctx);
}

TEST(a_launch) {
    CHECK_EQUAL(sizeof(struct culi_driver_config), sizeof(CUlaunchConfig));
    CHECK_SAME_PLACE(culi_driver_config, sizes.shared, CUlaunchConfig, sharedMemBytes);
    CHECK_SAME_PLACE(culi_driver_config, stream, CUlaunchConfig, hStream);
    CHECK_SAME_PLACE(culi_driver_config, attributes, CUlaunchConfig, attrs);
    CHECK_SAME_PLACE(culi_driver_config, attribute_count, CUlaunchConfig, numAttrs);
    CHECK_EQUAL(sizeof(cudaLaunchAttribute), sizeof(CUlaunchAttribute));
    CHECK_EQUAL(offsetof(cudaLaunchAttribute, val), offsetof(CUlaunchAttribute, value));
}

TEST(the_numbers) {
    CHECK_EQUAL(CULI_EXTRA_END, CU_LAUNCH_PARAM_END_AS_INT);
    CHECK_EQUAL(CULI_EXTRA_BUFFER, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
    CHECK_EQUAL(CULI_EXTRA_BUFFER_SIZE, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
    CHECK_EQUAL(CULI_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    CHECK_EQUAL(CULI_CLUSTER_SIZE_MUST_BE_SET, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
    CHECK_EQUAL(CULI_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    CHECK_EQUAL(cudaLaunchAttributeClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    CHECK_EQUAL(cudaLaunchAttributeCooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    CHECK_EQUAL(cudaLaunchAttributePriority, CU_LAUNCH_ATTRIBUTE_PRIORITY);
    CHECK_EQUAL(cudaLaunchAttributeProgrammaticStreamSerialization,
                CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    CHECK_EQUAL(cudaGraphNodeTypeKernel, CU_GRAPH_NODE_TYPE_KERNEL);
    CHECK_EQUAL(cudaGraphNodeTypeMemcpy, CU_GRAPH_NODE_TYPE_MEMCPY);
    CHECK_EQUAL(cudaGraphNodeTypeMemset, CU_GRAPH_NODE_TYPE_MEMSET);
    CHECK_EQUAL(cudaGraphNodeTypeEmpty, CU_GRAPH_NODE_TYPE_EMPTY);
    CHECK_EQUAL(cudaGraphNodeTypeMemAlloc, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    CHECK_EQUAL(cudaGraphNodeTypeMemFree, CU_GRAPH_NODE_TYPE_MEM_FREE);
}

TEST(the_loader) {
    CHECK_EQUAL(sizeof(struct culi_segment), sizeof(ElfW(Phdr)));
    CHECK_SAME_PLACE(culi_segment, type, ElfW(Phdr), p_type);
    CHECK_SAME_PLACE(culi_segment, address, ElfW(Phdr), p_vaddr);
    CHECK_EQUAL(sizeof(struct culi_dynamic_entry), sizeof(ElfW(Dyn)));
    CHECK_SAME_PLACE(culi_loaded_file, path, struct dl_phdr_info, dlpi_name);
    CHECK_SAME_PLACE(culi_loaded_file, segments, struct dl_phdr_info, dlpi_phdr);
    CHECK_SAME_PLACE(culi_loaded_file, segment_count, struct dl_phdr_info, dlpi_phnum);
    CHECK_SAME_PLACE(culi_loaded_file, loads, struct dl_phdr_info, dlpi_adds);
    CHECK_SAME_PLACE(culi_loaded_file, unloads, struct dl_phdr_info, dlpi_subs);
    CHECK_SAME_PLACE(culi_segment, memory_size, ElfW(Phdr), p_memsz);
    CHECK(CULI_PT_LOAD == PT_LOAD && CULI_PT_DYNAMIC == PT_DYNAMIC && CULI_DT_NULL == DT_NULL);
    CHECK(CULI_DT_STRTAB == DT_STRTAB && CULI_DT_STRSZ == DT_STRSZ);
}
