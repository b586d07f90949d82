cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES C CUDA)

include(FetchContent)
FetchContent_Declare(cuda_launch GIT_REPOSITORY "${url}" GIT_TAG main)
FetchContent_MakeAvailable(cuda_launch)

add_executable(app main.c kernels.cu)
target_link_libraries(app PRIVATE cuda_launch::cuda_launch)
set_target_properties(app PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
