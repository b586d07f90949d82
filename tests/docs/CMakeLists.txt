# The recipes of docs/recipes.md.
set(recipes "${PROJECT_SOURCE_DIR}/examples/recipes")
set(CMAKE_BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}") # CMake leaves it out when nvcc searches it by itself
add_library(recipe_kernels STATIC "${recipes}/kernels.cu")
target_include_directories(recipe_kernels PUBLIC "${recipes}")
target_link_libraries(recipe_kernels PUBLIC cuda_launch::cuda_launch)

add_check(recipe_fallback STANDIN GPU SOURCES fallback.c "${recipes}/fallback.c"
          LIBRARIES recipe_kernels)

if(TARGET CUDA::cublas)
  add_executable(recipe_blas "${recipes}/blas.c")
  target_link_libraries(recipe_blas PRIVATE recipe_kernels cuda_launch::batch CUDA::cublas)
  add_gpu_test(recipe_blas.gpu $<TARGET_FILE:recipe_blas>)
else()
  add_skipped_test(recipe_blas.gpu "it needs cuBLAS")
  set_tests_properties(recipe_blas.gpu PROPERTIES LABELS gpu)
endif()

if(NOT Python3_FOUND)
  add_skipped_test(docs "it needs Python 3")
  return()
endif()
add_test(NAME docs.chart COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/chart.py"
                                 "${PROJECT_SOURCE_DIR}/tests/bench/chart.py")

include(../consumers/CudaHome.cmake)

# For a test that types a page's commands.
function(use_this_toolkit test)
  cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH cuda_bin)
  cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_bin)
  set_tests_properties(${test} PROPERTIES
    ENVIRONMENT "CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE};CUDAToolkit_ROOT=${CUDAToolkit_TARGET_DIR};CUDA_HOME=${cuda_home}"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${cmake_bin};PATH=path_list_prepend:${cuda_bin}")
endfunction()

set(readme "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/readme.py")
set(folders "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/readme")
add_test(NAME docs.readme.build COMMAND ${readme} build ${folders})
set_tests_properties(docs.readme.build PROPERTIES FIXTURES_SETUP readme)
use_this_toolkit(docs.readme.build)
add_gpu_test(docs.readme.gpu ${readme} run ${folders})
set_tests_properties(docs.readme.gpu PROPERTIES FIXTURES_REQUIRED readme)

if(CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET CUDA::nvrtc OR NOT TARGET CUDA::cublas)
  add_skipped_test(docs.page "it needs CUDA 12.8 or later, with NVRTC and cuBLAS")
  return()
endif()
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE toolkit_headers)
set(headers "-I${PROJECT_SOURCE_DIR}/include")
set(host_flags -fsyntax-only -Wall -Wextra -Wpedantic -Wno-unused-function -Werror ${headers} ${toolkit_headers})
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/*.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_test(NAME docs.page.${name}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/page.py" "${page}" "${CMAKE_CURRENT_BINARY_DIR}/pages/${name}"
            "${CMAKE_C_COMPILER};-std=c11;${host_flags}" "${CMAKE_CXX_COMPILER};-std=c++17;${host_flags}"
            "${cuda_compiler};${headers};-c")
  use_this_toolkit(docs.page.${name})
endforeach()
set_tests_properties(docs.page.building docs.page.recipes PROPERTIES LABELS slow) # they build whole programs
