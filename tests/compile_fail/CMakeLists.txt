if(NOT Python3_FOUND OR NOT host_compilers)
  add_skipped_test(compile_fail "it needs Python 3, and gcc or clang")
  return()
endif()

file(GLOB cases CONFIGURE_DEPENDS cases/*)
foreach(case IN LISTS cases)
  cmake_path(GET case STEM name)
  add_test(NAME compile_fail.${name}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/run.py" "${case}" "${PROJECT_SOURCE_DIR}/include"
                   "${CUDAToolkit_INCLUDE_DIRS}" "${host_compilers}" "${cuda_compiler}" ${name}.json)
  set_tests_properties(compile_fail.${name} PROPERTIES LABELS compile FIXTURES_SETUP lengths)
  list(APPEND lengths ${name}.json)
endforeach()
add_test(NAME compile_fail.median COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/median.py" ${lengths})
set_tests_properties(compile_fail.median PROPERTIES LABELS compile FIXTURES_REQUIRED lengths)

# Only a failed link prints this, and every example is a twin that links.
add_executable(forgotten_export EXCLUDE_FROM_ALL forgotten_export.c)
target_link_libraries(forgotten_export PRIVATE cuda_launch::cuda_launch)
add_test(NAME compile_fail.forgotten_export
         COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target forgotten_export)
set_tests_properties(compile_fail.forgotten_export PROPERTIES LABELS compile
                     PASS_REGULAR_EXPRESSION "undefined (reference to|symbol:) [^\n]*export_of_never_exported")
