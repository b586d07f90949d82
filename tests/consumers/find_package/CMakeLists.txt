cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES C CUDA)

find_package(cuda_launch 0.1 REQUIRED)
add_executable(app main.c kernels.cu)
target_link_libraries(app PRIVATE cuda_launch::cuda_launch)
add_executable(batch batch.c)
target_link_libraries(batch PRIVATE cuda_launch::batch)

find_package(cuda_launch REQUIRED) # a second time does no harm
if(TARGET CUDA::nvrtc AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_executable(compiles compiles.c)
  target_link_libraries(compiles PRIVATE cuda_launch::inline)
  target_link_options(compiles PRIVATE LINKER:--no-as-needed)
endif()
