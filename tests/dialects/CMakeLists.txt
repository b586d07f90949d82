# Builds use.c in every dialect with warnings as errors, and links the objects into one program. The toolkit's
# headers are named by -I, so that they are not excused either.
list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
list(APPEND includes "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/tests/support")
file(GLOB headers "${PROJECT_SOURCE_DIR}/include/*.h")

# add_dialect(NAME compiler flags...); every other one is optimised.
function(add_dialect name)
  string(MAKE_C_IDENTIFIER "${name}" name)
  list(LENGTH objects count)
  math(EXPR level "${count} % 2 * 2")
  add_custom_command(OUTPUT ${name}.o DEPENDS use.c kernels.h ${headers} VERBATIM
    COMMAND ${ARGN} -O${level} ${includes} -DDIALECT=${name} -c "${CMAKE_CURRENT_SOURCE_DIR}/use.c" -o ${name}.o)
  set(objects ${objects} ${name}.o PARENT_SCOPE)
endfunction()

set(strict ${CUDA_LAUNCH_WARNINGS} -Wpedantic -Werror -fPIC)
foreach(compiler IN LISTS host_compilers)
  cmake_path(GET compiler FILENAME name)
  foreach(standard IN ITEMS c99 c11 c17 c2x)
    add_dialect(${name}_${standard} "${compiler}" -x c -std=${standard} ${strict})
  endforeach()
  foreach(standard IN ITEMS 11 14 17 20 2b)
    add_dialect(${name}_cxx${standard} "${compiler}" -x c++ -std=c++${standard} ${strict})
  endforeach()
endforeach()

list(JOIN CUDA_LAUNCH_WARNINGS "," forwarded)
foreach(standard IN ITEMS 11 17 20)
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    add_dialect(cuda${standard} ${cuda_compiler} -std=c++${standard} -Werror all-warnings -Xcompiler=${forwarded},-Werror)
  else()
    add_dialect(cuda${standard} ${cuda_compiler} -std=c++${standard} ${strict})
  endif()
endforeach()

add_check(dialects STANDIN SOURCES kernels.cu)
target_sources(dialects.standin PRIVATE ${objects})
