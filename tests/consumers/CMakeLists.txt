# Each folder here is a user's project: see run.sh. The sanitizers' options would reach none of them.
if(NOT CUDA_LAUNCH_TEST_MATRIX OR CUDA_LAUNCH_SANITIZE)
  return()
endif()
include(CudaHome.cmake)
cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_bin)

# add_consumer(NAME tools...), whose tests also get the `labels`.
function(add_consumer name)
  foreach(tool IN ITEMS bash ${ARGN})
    find_program(path_of_${tool} ${tool} NO_CACHE)
    if(NOT path_of_${tool})
      add_skipped_test(consumers.${name} "it needs ${tool}")
      return()
    endif()
  endforeach()
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME consumers.${name}.build
           COMMAND env "CHECKOUT=${PROJECT_SOURCE_DIR}" "CUDA_HOME=${cuda_home}" "CC=${CMAKE_C_COMPILER}"
                   "CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE}" "CUDAToolkit_ROOT=${CUDAToolkit_TARGET_DIR}"
                   bash "${CMAKE_CURRENT_SOURCE_DIR}/run.sh" ${name} "${program}")
  set_tests_properties(consumers.${name}.build PROPERTIES FIXTURES_SETUP consumers.${name}
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${cuda_home}/bin;PATH=path_list_prepend:${cmake_bin}")
  add_gpu_test(consumers.${name}.gpu "${program}")
  set_tests_properties(consumers.${name}.gpu PROPERTIES FIXTURES_REQUIRED consumers.${name})
  set_property(TEST consumers.${name}.build consumers.${name}.gpu APPEND PROPERTY LABELS ${labels})
endfunction()

set(labels slow)
add_consumer(add_subdirectory)
add_consumer(c_only)
add_consumer(find_package readelf)
add_consumer(name_clash)
add_consumer(pkg_config make pkg-config)

# Variations on those, which .ci/run leaves to .ci/matrix.
set(labels slow on_demand)
add_consumer(cpack)
add_consumer(debian_cmake)
add_consumer(fetch_content git readelf)
add_consumer(unknown_gpu)

execute_process(COMMAND meson --version OUTPUT_VARIABLE meson_version ERROR_QUIET)
if(meson_version VERSION_GREATER_EQUAL 1.4)
  add_consumer(meson ninja pkg-config)
else()
  add_skipped_test(consumers.meson "it needs Meson 1.4 or later")
  set_tests_properties(consumers.meson PROPERTIES LABELS "${labels}")
endif()
