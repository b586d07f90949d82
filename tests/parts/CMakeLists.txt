# The headers are made of the parts in src/.
add_test(NAME parts.joined COMMAND "${CMAKE_COMMAND}" -DCHECK=ON -P "${PROJECT_SOURCE_DIR}/cmake/Join.cmake")

if(NOT CUDA_LAUNCH_SANITIZE) # sanitizers need large stacks
  add_check(parts STANDIN SOURCES footprint.c LIBRARIES cuda_launch::batch)
  math(EXPR number "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
  target_compile_definitions(parts_objects PRIVATE PROJECT_VERSION=${number})
endif()

list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
if(NOT Python3_FOUND OR CUDA_LAUNCH_SANITIZE OR NOT TARGET cuda_launch::inline)
  add_skipped_test(parts.names "it needs Python 3, every header, and a build without sanitizers")
else()
  set(names Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/names.py" "${PROJECT_SOURCE_DIR}/include")
  add_test(NAME parts.names.c COMMAND ${names} c "${CMAKE_C_COMPILER}" -isystem "${toolkit}")
  add_test(NAME parts.names.cxx COMMAND ${names} c++ "${CMAKE_CXX_COMPILER}" -std=c++17 -isystem "${toolkit}")
  add_test(NAME parts.names.cuda COMMAND ${names} cuda ${cuda_compiler} -std=c++17)
  set(macros Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/macros.py" "${PROJECT_SOURCE_DIR}/include")
  add_test(NAME parts.macros.c COMMAND ${macros} c "${CMAKE_C_COMPILER}" -isystem "${toolkit}")
  add_test(NAME parts.macros.cxx COMMAND ${macros} c++ "${CMAKE_CXX_COMPILER}" -isystem "${toolkit}")
  add_test(NAME parts.macros.cuda COMMAND ${macros} cuda ${cuda_compiler})
  add_test(NAME parts.interface COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/interface.py" "${PROJECT_SOURCE_DIR}/src")
  add_test(NAME parts.objects
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/objects.py" "${PROJECT_SOURCE_DIR}/include" "${toolkit}"
                   $<TARGET_FILE:standin> "${CMAKE_C_COMPILER}" "${CMAKE_CXX_COMPILER}" ${cuda_compiler})
  set_tests_properties(parts.names.c parts.names.cxx parts.names.cuda parts.macros.cuda parts.objects
                       PROPERTIES LABELS "compile;slow")
endif()

# The `system_header` pragma ends with core/api.h here, so gcc's warnings count too.
file(GLOB parts RELATIVE "${PROJECT_SOURCE_DIR}/src" CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*/*.h"
     "${PROJECT_SOURCE_DIR}/src/*/*/*.h")
if(CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET cuda_launch::inline)
  list(FILTER parts EXCLUDE REGEX "^(module|inline)/")
endif()
set(flags -fsyntax-only ${CUDA_LAUNCH_WARNINGS} -Wpedantic -Werror -Wno-unused-function # an api.h only declares
          "-I${PROJECT_SOURCE_DIR}/src" -isystem "${toolkit}")
add_test(NAME parts.alone.c COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/alone.sh" "${parts}"
                                    "${CMAKE_C_COMPILER}" -x c -std=c99 ${flags})
add_test(NAME parts.alone.cxx COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/alone.sh" "${parts}"
                                      "${CMAKE_CXX_COMPILER}" -x c++ -std=c++11 ${flags})
set_tests_properties(parts.alone.c parts.alone.cxx PROPERTIES LABELS slow)
