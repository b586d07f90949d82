# The headers are made of the parts in src/.
add_test(NAME parts.joined COMMAND "${CMAKE_COMMAND}" -DCHECK=ON -P "${PROJECT_SOURCE_DIR}/cmake/Join.cmake")

add_check(parts STANDIN SOURCES layout.c)
math(EXPR number "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
target_compile_definitions(parts_objects PRIVATE PROJECT_VERSION=${number})

if(NOT Python3_FOUND)
  add_skipped_test(parts.alone "it needs Python 3")
  return()
endif()
add_test(NAME parts.interface COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/interface.py" "${PROJECT_SOURCE_DIR}/src")

# The `system_header` pragma ends with core/api.h here, so gcc's warnings count too.
file(GLOB parts RELATIVE "${PROJECT_SOURCE_DIR}/src" CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*/*.h")
if(CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET cuda_launch::inline)
  list(FILTER parts EXCLUDE REGEX "^(module|inline)/")
endif()
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
set(flags -fsyntax-only ${CUDA_LAUNCH_WARNINGS} -Wpedantic -Werror -Wno-unused-function # an api.h only declares
          "-I${PROJECT_SOURCE_DIR}/src" -isystem "${toolkit}")
add_test(NAME parts.alone.c COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/alone.sh" "${parts}"
                                    "${CMAKE_C_COMPILER}" -x c -std=c99 ${flags})
add_test(NAME parts.alone.cxx COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/alone.sh" "${parts}"
                                      "${CMAKE_CXX_COMPILER}" -x c++ -std=c++11 ${flags})
set_tests_properties(parts.alone.c parts.alone.cxx PROPERTIES LABELS slow)
