# CMake knows of no C++ here, and so links with the C driver.
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES C)

add_subdirectory(cuda-launch)
add_executable(app main.c kernels.o)
target_link_libraries(app PRIVATE cuda_launch::cuda_launch)
