# Enables C++ and CUDA for this project's own examples and tests, with a compiler and architectures that need
# no options. CMAKE_CUDA_COMPILER, CMAKE_CUDA_ARCHITECTURES, CUDACXX and CUDAARCHS still win.
if(NOT CUDA_LAUNCH_BUILD_EXAMPLES AND NOT CUDA_LAUNCH_BUILD_TESTS)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc REQUIRED
               HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME
               PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
endif()

# Without a GPU to ask: the oldest architecture that CUDA 12 and 13 share, whose PTX runs on any later one.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE failed OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  string(REPLACE "." "" architectures "${architectures}")
  list(REMOVE_DUPLICATES architectures)
  if(failed OR NOT architectures)
    set(architectures 75)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endif()

enable_language(CXX)
enable_language(CUDA)
