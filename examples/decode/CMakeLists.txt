if(CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET cuda_launch::inline OR NOT TARGET CUDA::cublas)
  message(STATUS "decode is not built: it needs CUDA 12.8 or later, with NVRTC and cuBLAS")
  return()
endif()

add_library(decode_model STATIC model.c kernels.cu)
target_include_directories(decode_model INTERFACE .)
target_link_libraries(decode_model PUBLIC cuda_launch::inline CUDA::cublas m)

add_executable(decode main.c)
target_link_libraries(decode PRIVATE decode_model cuda_launch::batch)
