find_package(Threads REQUIRED)

# The stand-in for cudart (see standin.h). tests/module and tests/inline each add a file to it.
add_library(standin STATIC standin_device.c standin_driver.c standin_graph.c standin_kernel.c standin_launch.c standin_memory.c
                           standin_queue.c standin_stream.c)
set_target_properties(standin PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(standin PUBLIC .)
target_link_libraries(standin PUBLIC CUDA::toolkit Threads::Threads)

# The harness (see check.h): check_0 goes with the stand-in, and check_1 with cudart.
foreach(on_gpu IN ITEMS 0 1)
  add_library(check_${on_gpu} STATIC check.c on_gpu.c)
  target_compile_definitions(check_${on_gpu} PRIVATE CHECK_ON_GPU=${on_gpu}
                                                     CHECK_REQUIRE_GPU=$<BOOL:${CUDA_LAUNCH_REQUIRE_GPU}>)
  target_link_libraries(check_${on_gpu} PUBLIC CUDA::toolkit Threads::Threads)
endforeach()

# add_check(NAME [STANDIN] [GPU] SOURCES files... [LIBRARIES targets...])
#
# Compiles TESTs (see check.h) once, as the target NAME_objects, and links them against the stand-in, as the
# test NAME.standin, or against cudart, as NAME.gpu, or both.
function(add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STANDIN;GPU" "" "SOURCES;LIBRARIES")
  add_library(${name}_objects OBJECT ${arg_SOURCES})
  target_include_directories(${name}_objects PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_link_libraries(${name}_objects PUBLIC cuda_launch::cuda_launch ${arg_LIBRARIES})
  if(arg_STANDIN AND arg_GPU)
    target_compile_definitions(${name}_objects PRIVATE STANDIN_OPTIONAL)
  endif()
  if(arg_STANDIN)
    add_executable(${name}.standin)
    set_target_properties(${name}.standin PROPERTIES CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(${name}.standin PRIVATE ${name}_objects ${arg_LIBRARIES} check_0 standin)
    add_test(NAME ${name}.standin COMMAND ${name}.standin)
    set_tests_properties(${name}.standin PROPERTIES LABELS standin SKIP_RETURN_CODE 77)
  endif()
  if(arg_GPU)
    # The objects are built only for a program, so that CUDA_LAUNCH_TEST_OMIT leaves them out with it.
    set_target_properties(${name}_objects PROPERTIES EXCLUDE_FROM_ALL ON)
    add_executable(${name}.gpu)
    target_link_libraries(${name}.gpu PRIVATE ${name}_objects check_1)
    add_test(NAME ${name}.gpu COMMAND ${name}.gpu)
    set_tests_properties(${name}.gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endif()
endfunction()

# add_gpu_test(NAME command...): runs any command, if there is a GPU. Exit status 77 is a skip.
function(add_gpu_test name)
  add_test(NAME ${name} COMMAND sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/if_gpu.sh" $<TARGET_FILE:has_gpu> ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS gpu)
  if(NOT CUDA_LAUNCH_REQUIRE_GPU)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

# add_skipped_test(NAME why): stands in the place of a test whose tool is missing.
function(add_skipped_test name why)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${why}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
  message(STATUS "The test ${name} will be skipped: ${why}")
endfunction()
