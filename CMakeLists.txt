cmake_minimum_required(VERSION 3.25...4.2)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/include/cuda_launch.h" cuda_launch_number REGEX "^#define CUDA_LAUNCH_VERSION ")
string(REGEX MATCH "[0-9]+" cuda_launch_number "${cuda_launch_number}")
math(EXPR cuda_launch_major "${cuda_launch_number} / 10000")
math(EXPR cuda_launch_minor "${cuda_launch_number} / 100 % 100")
math(EXPR cuda_launch_patch "${cuda_launch_number} % 100")
project(cuda_launch VERSION ${cuda_launch_major}.${cuda_launch_minor}.${cuda_launch_patch} LANGUAGES C
        DESCRIPTION "Typed and checked CUDA kernel launches from C and C++")

# If this says 3.25, CMake 3.25.1, which is Debian 12's, fails to find a toolkit that has no nvToolsExt, such as CUDA 13.
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)

if(PROJECT_IS_TOP_LEVEL)
  option(CUDA_LAUNCH_BUILD_EXAMPLES "Build the examples" ON)
  option(CUDA_LAUNCH_BUILD_TESTS "Build the tests, and offer the benchmarks" ON)
  option(CUDA_LAUNCH_REQUIRE_GPU "Make a missing GPU a failure of the tests, not a reason to skip" OFF)
  include(cmake/Toolkit.cmake)
endif()
find_package(CUDAToolkit 12.0 REQUIRED)

# The runtime follows the CUDA_RUNTIME_LIBRARY property of the target that links to us, as CMake's own does:
# Static (the default), Shared or None.
set(runtime "$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>")
add_library(cuda_launch INTERFACE)
add_library(cuda_launch::cuda_launch ALIAS cuda_launch)
target_include_directories(cuda_launch INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(cuda_launch INTERFACE
  CUDA::toolkit
  "$<$<STREQUAL:${runtime},SHARED>:CUDA::cudart>"
  "$<$<NOT:$<OR:$<STREQUAL:${runtime},SHARED>,$<STREQUAL:${runtime},NONE>>>:CUDA::cudart_static>")

# nvcc's objects need __cxa_guard_acquire and its kin, which the C driver does not link by itself.
target_link_libraries(cuda_launch INTERFACE "$<$<AND:$<LINK_LANGUAGE:C>,$<PLATFORM_ID:Linux>>:stdc++>")

# A batch sees the program's calls of cudart through the linker's --wrap.
add_library(cuda_launch_batch INTERFACE)
add_library(cuda_launch::batch ALIAS cuda_launch_batch)
target_link_libraries(cuda_launch_batch INTERFACE cuda_launch::cuda_launch)
target_link_options(cuda_launch_batch INTERFACE
  "$<BUILD_INTERFACE:$<HOST_LINK:@${PROJECT_SOURCE_DIR}/include/cuda_launch_batch.flags>>")

# Some CMakes' CUDA::nvrtc also links the driver, without which the program would not even start. So only its
# file is taken.
if(TARGET CUDA::nvrtc)
  get_target_property(cuda_launch_nvrtc CUDA::nvrtc IMPORTED_IMPLIB)
  if(NOT cuda_launch_nvrtc)
    get_target_property(cuda_launch_nvrtc CUDA::nvrtc IMPORTED_LOCATION)
  endif()
  add_library(cuda_launch_inline INTERFACE)
  add_library(cuda_launch::inline ALIAS cuda_launch_inline)
  target_link_libraries(cuda_launch_inline INTERFACE cuda_launch::cuda_launch "${cuda_launch_nvrtc}")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# For the tests that run nvcc themselves. It finds its parts only from its real path, and conda's layout links to it.
if(CUDAToolkit_NVCC_EXECUTABLE)
  file(REAL_PATH "${CUDAToolkit_NVCC_EXECUTABLE}" CUDAToolkit_NVCC_EXECUTABLE)
endif()

include(cmake/Install.cmake)
include(cmake/Warnings.cmake)
enable_testing()
if(UNIX)
  add_subdirectory(tools/port)
endif()
if(CUDA_LAUNCH_BUILD_EXAMPLES OR CUDA_LAUNCH_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(CUDA_LAUNCH_BUILD_TESTS)
  add_subdirectory(tests)
endif()
