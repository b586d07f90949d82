cmake_minimum_required(VERSION 3.25)
project(app VERSION 7 LANGUAGES C CUDA)
enable_testing()

add_subdirectory(cuda-launch)
add_executable(app main.c kernels.cu)
target_link_libraries(app PRIVATE cuda_launch::cuda_launch)

get_directory_property(targets DIRECTORY cuda-launch BUILDSYSTEM_TARGETS)
get_directory_property(subdirectories DIRECTORY cuda-launch SUBDIRECTORIES)
list(REMOVE_ITEM targets cuda_launch cuda_launch_inline)
if(targets OR subdirectories)
  message(FATAL_ERROR "cuda-launch brought along: ${targets} ${subdirectories}")
endif()
