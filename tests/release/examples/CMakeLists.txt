# Builds the examples in RELEASED against the library in TODAY.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES C CXX CUDA)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
add_subdirectory("${TODAY}" cuda-launch)
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24) # see the top CMakeLists.txt
find_package(CUDAToolkit REQUIRED)
set(PROJECT_SOURCE_DIR "${TODAY}") # where they look for include/
add_subdirectory("${RELEASED}/examples" examples)

# The hosts have builds of their own, so here their sources are only compiled.
set(hosts "${RELEASED}/examples/hosts")
add_library(hosts OBJECT "${hosts}/perl/kernels.cu")
target_link_libraries(hosts PRIVATE cuda_launch::cuda_launch)
if("cxx_std_23" IN_LIST CMAKE_CXX_COMPILE_FEATURES AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  target_sources(hosts PRIVATE "${hosts}/cxx/main.cpp")
  set_target_properties(hosts PROPERTIES CXX_STANDARD 23 CXX_SCAN_FOR_MODULES OFF)
endif()
find_package(Python3 COMPONENTS Development.Module)
if(Python3_FOUND)
  target_sources(hosts PRIVATE "${hosts}/python/gpu_scale.c")
  target_link_libraries(hosts PRIVATE Python3::Module)
endif()
find_package(MPI COMPONENTS C)
if(MPI_FOUND)
  target_sources(hosts PRIVATE "${hosts}/mpi/main.c")
  target_link_libraries(hosts PRIVATE MPI::MPI_C)
endif()
