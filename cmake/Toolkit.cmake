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

enable_language(CXX)
if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  enable_language(CUDA)
  return()
endif()

# The oldest architecture that CUDA 12 and 13 share. Its PTX runs on any later GPU.
set(CMAKE_CUDA_ARCHITECTURES 75)
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)
unset(CMAKE_CUDA_ARCHITECTURES)

# Each of the machine's GPUs gets the newest architecture that it can run and that the toolkit knows.
block()
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE gpus ERROR_QUIET)
  execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" gpus "${gpus}")
  list(FILTER gpus INCLUDE REGEX "^[0-9]+\\.[0-9]$") # a failure is printed here too
  list(TRANSFORM gpus REPLACE "\\." "")
  string(REGEX MATCHALL "[0-9]+" known "${known}")

  set(architectures "")
  foreach(gpu IN LISTS gpus)
    set(best 0)
    foreach(architecture IN LISTS known)
      if(architecture GREATER best AND architecture LESS_EQUAL gpu)
        set(best ${architecture})
      endif()
    endforeach()
    if(best)
      list(APPEND architectures ${best})
    else()
      message(WARNING "CUDA ${CUDAToolkit_VERSION} is too new for this machine's sm_${gpu} GPU, which will not run "
                      "the examples and the tests.")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  if(NOT architectures)
    set(architectures 75)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endblock()
