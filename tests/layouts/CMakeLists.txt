add_check(layouts STANDIN GPU SOURCES kernels.cu layouts.c)

if(NOT Python3_FOUND OR NOT all_host_compilers OR CUDA_LAUNCH_SANITIZE)
  add_skipped_test(layouts.random "it needs Python 3, gcc or Clang, and a build without sanitizers")
  return()
endif()
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
add_test(NAME layouts.random
         COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/random_structs.py" "${PROJECT_SOURCE_DIR}/include"
                 "${toolkit}" $<TARGET_FILE:standin> "${CMAKE_CXX_COMPILER}" "${all_host_compilers}" ${cuda_compiler})
set_tests_properties(layouts.random PROPERTIES LABELS "compile;slow")
