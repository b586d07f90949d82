# What was written or built against a release still works with today's headers.
set(release 6d9db7f)
set(released "${CMAKE_CURRENT_BINARY_DIR}/${release}")
find_package(Git QUIET)
execute_process(COMMAND "${GIT_EXECUTABLE}" archive -o "${released}.tar" ${release} examples include
                WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" RESULT_VARIABLE no_history ERROR_QUIET)
if(no_history)
  add_skipped_test(release "it needs git, and the history that holds commit ${release}")
  return()
elseif(CUDA_LAUNCH_SANITIZE)
  return()
endif()
file(ARCHIVE_EXTRACT INPUT "${released}.tar" DESTINATION "${released}")

# A project of its own, since its targets have the names of today's examples.
add_test(NAME release.examples
         COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/examples" examples
                 --build-generator "${CMAKE_GENERATOR}" --build-options "-DRELEASED=${released}" "-DTODAY=${PROJECT_SOURCE_DIR}"
                 "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}" "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}"
                 "-DCUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/.." -DCMAKE_CUDA_ARCHITECTURES=75)
set_tests_properties(release.examples PROPERTIES LABELS slow)

foreach(age IN ITEMS old new)
  add_library(release_${age} OBJECT handles.c)
  add_library(release_${age}_kernels OBJECT "${released}/examples/answer/kernels.cu")
  add_library(release_${age}_main OBJECT "${released}/examples/answer/main.c")
  foreach(target IN ITEMS release_${age} release_${age}_kernels release_${age}_main)
    target_include_directories(${target} PRIVATE "$<IF:$<STREQUAL:${age},old>,${released},${PROJECT_SOURCE_DIR}>/include")
    target_link_libraries(${target} PRIVATE CUDA::toolkit)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endforeach()
  target_compile_definitions(release_${age} PRIVATE AGE=${age}_version)
  add_library(release_${age}_library SHARED $<TARGET_OBJECTS:release_${age}>)
endforeach()

add_test(NAME release.links COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/links.sh" "${CMAKE_CXX_COMPILER}" $<TARGET_FILE:standin>
         $<TARGET_OBJECTS:release_old_main> $<TARGET_OBJECTS:release_old_kernels> $<TARGET_OBJECTS:release_old>
         $<TARGET_OBJECTS:release_new_main> $<TARGET_OBJECTS:release_new_kernels> $<TARGET_OBJECTS:release_new>)

add_check(release STANDIN SOURCES across.c)
target_link_libraries(release.standin PRIVATE release_old_library release_new_library standin)
