add_library(mixer_kernels STATIC mixers.cu support.c)
target_include_directories(mixer_kernels PRIVATE ../support)
target_compile_definitions(mixer_kernels PRIVATE STANDIN_OPTIONAL)
target_link_libraries(mixer_kernels PUBLIC cuda_launch::cuda_launch ${CMAKE_DL_LIBS})

add_check(batch STANDIN GPU SOURCES loops.c once.c programs.c refusals.c steps.c LIBRARIES option_kernels mixer_kernels)
target_sources(batch.standin PRIVATE bookkeeping.c)
add_check(batch_device GPU SOURCES device.cu per_thread.c LIBRARIES mixer_kernels)
# Some of their kernels wait for each other, so they need the GPU to themselves.
set_tests_properties(batch.gpu batch_device.gpu PROPERTIES RUN_SERIAL ON)

if(TARGET CUDA::cublas AND TARGET CUDA::cufft AND TARGET CUDA::curand AND TARGET CUDA::cusparse
   AND TARGET cuda_launch::inline AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_library(batch_elsewhere SHARED EXCLUDE_FROM_ALL elsewhere.cu)
  target_link_libraries(batch_elsewhere PRIVATE cuda_launch::cuda_launch)
  add_check(batch_libraries GPU SOURCES foreign.c libraries.c programs.c
            LIBRARIES mixer_kernels batch_elsewhere cuda_launch::inline CUDA::cublas CUDA::cufft CUDA::curand CUDA::cusparse)
  target_compile_definitions(batch_libraries_objects PRIVATE WITH_LIBRARIES)
else()
  add_skipped_test(batch_libraries.gpu "it needs CUDA 12.8 or later, with NVRTC, cuBLAS, cuFFT, cuRAND and cuSPARSE")
  set_tests_properties(batch_libraries.gpu PROPERTIES LABELS gpu)
endif()
