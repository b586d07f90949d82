option(CUDA_LAUNCH_TEST_MATRIX "Add the tests of other build systems, linkers and compilers" OFF)
option(CUDA_LAUNCH_TEST_OPTIMISED "Optimise the tests of a Release build, which then take longer to compile" OFF)
set(CUDA_LAUNCH_TEST_OMIT "^$" CACHE STRING "A regular expression for test targets to leave unbuilt")
set(CUDA_LAUNCH_SANITIZE "" CACHE STRING "Sanitizers for the tests, as a list: address;undefined or thread")

foreach(sanitizer IN LISTS CUDA_LAUNCH_SANITIZE)
  set(via "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>")
  add_compile_options(${via}-fsanitize=${sanitizer} ${via}-fno-sanitize-recover=all ${via}-g1)
  add_link_options(-fsanitize=${sanitizer} LINKER:-z,text) # their data must not end up in the code section
endforeach()

find_package(Python3 3.9 COMPONENTS Interpreter)

# For tests that run compilers themselves: gcc and clang, with the kind that this build uses first, and a command that
# compiles a file as CUDA.
function(has_every_dialect result compiler)
  execute_process(COMMAND "${compiler}" -x c++ -std=c++2b -include type_traits -E /dev/null
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(CUDA_LAUNCH_GCC gcc VALIDATOR has_every_dialect)
find_program(CUDA_LAUNCH_CLANG NAMES clang-22 clang VALIDATOR has_every_dialect)
set(host_compilers ${CUDA_LAUNCH_GCC} ${CUDA_LAUNCH_CLANG})
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  list(REVERSE host_compilers)
endif()
list(FILTER host_compilers EXCLUDE REGEX "-NOTFOUND$")
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
  set(cuda_compiler "${CMAKE_CUDA_COMPILER}" -x cu -arch=sm_75)
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND cuda_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
else()
  set(cuda_compiler "${CMAKE_CUDA_COMPILER}" -x cuda --cuda-gpu-arch=sm_75 -Wno-unknown-cuda-version
                    "--cuda-path=${CUDAToolkit_LIBRARY_ROOT}")
endif()

add_subdirectory(bench EXCLUDE_FROM_ALL)

# The benchmarks compare the compilers. Nearly all of a build's tests use one.
set(all_host_compilers ${host_compilers})
list(SUBLIST host_compilers 0 1 host_compilers)
if(NOT CUDA_LAUNCH_TEST_OPTIMISED)
  foreach(language IN ITEMS C CXX CUDA)
    string(REPLACE -O3 -O0 CMAKE_${language}_FLAGS_RELEASE "${CMAKE_${language}_FLAGS_RELEASE}")
  endforeach()
endif()

add_compile_definitions(CULI_CHECK_INVARIANTS)

# No test reads or writes the user's cache of compiled kernels. Those of the cache choose a folder of their own.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/no_cache.cmake" "set(ENV{CUDA_LAUNCH_CACHE} 0)\n")

add_subdirectory(support)
foreach(subject IN ITEMS launch layouts oracle options errors dialects compile_fail examples batch module inline hosts
                         linking consumers compilers parts docs port)
  add_subdirectory(${subject})
  set_property(DIRECTORY ${subject} PROPERTY LABELS ${subject})
  set_property(DIRECTORY ${subject} APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/no_cache.cmake")

  get_directory_property(omitted DIRECTORY ${subject} BUILDSYSTEM_TARGETS)
  list(FILTER omitted INCLUDE REGEX "${CUDA_LAUNCH_TEST_OMIT}")
  set_property(TARGET ${omitted} PROPERTY EXCLUDE_FROM_ALL ON)
endforeach()
