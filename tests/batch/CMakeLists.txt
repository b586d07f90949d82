add_check(batch STANDIN GPU SOURCES mixers.cu blocks.c programs.c promises.c support.c LIBRARIES option_kernels)
target_sources(batch.standin PRIVATE bookkeeping.c)
add_check(batch_device GPU SOURCES device.cu mixers.cu support.c)
target_compile_definitions(batch_device_objects PRIVATE STANDIN_OPTIONAL)
# Some of their kernels wait for each other, so they need the GPU to themselves.
set_tests_properties(batch.gpu batch_device.gpu PROPERTIES RUN_SERIAL ON)

if(TARGET CUDA::cublas AND TARGET CUDA::cufft AND TARGET CUDA::cusparse AND TARGET cuda_launch::inline
   AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_check(batch_libraries GPU SOURCES libraries.c LIBRARIES cuda_launch::inline CUDA::cublas CUDA::cufft CUDA::cusparse)
else()
  add_skipped_test(batch_libraries.gpu "it needs CUDA 12.8 or later, with NVRTC, cuBLAS, cuFFT and cuSPARSE")
  set_tests_properties(batch_libraries.gpu PROPERTIES LABELS gpu)
endif()
