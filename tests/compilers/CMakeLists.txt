# Host compilers that CMake does not drive here: tcc, and cross compilers that only compile.
if(NOT CUDA_LAUNCH_TEST_MATRIX OR CUDA_LAUNCH_SANITIZE)
  return()
endif()
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_include)
set(includes "-I${PROJECT_SOURCE_DIR}/include" "-I${toolkit_include}")
set(every_header "${PROJECT_SOURCE_DIR}/tests/hosts/beside.c")
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

# tcc can link neither nvcc's objects nor the static cudart, so the kernels go in a shared library.
find_program(TCC tcc)
if(TCC)
  add_library(tcc_kernels SHARED kernels.cu)
  set_target_properties(tcc_kernels PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  target_compile_definitions(tcc_kernels PRIVATE STANDIN_OPTIONAL)
  target_include_directories(tcc_kernels PRIVATE ../support)
  target_link_libraries(tcc_kernels PRIVATE cuda_launch::cuda_launch)
  file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
  add_library(tcc_standin SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
  target_link_libraries(tcc_standin PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,standin>")

  add_test(NAME compilers.tcc.build COMMAND "${TCC}" -Wall -Werror ${includes} "${here}/host.c" -o tcc_host
           -L. -ltcc_kernels "-L${CUDAToolkit_LIBRARY_DIR}" -lcudart)
  add_test(NAME compilers.tcc.standin COMMAND env LD_PRELOAD=$<TARGET_FILE:tcc_standin> ./tcc_host)
  add_gpu_test(compilers.tcc.gpu ./tcc_host)
  set_tests_properties(compilers.tcc.build PROPERTIES FIXTURES_SETUP tcc)
  set_tests_properties(compilers.tcc.standin PROPERTIES LABELS standin)
  set_tests_properties(compilers.tcc.standin compilers.tcc.gpu PROPERTIES FIXTURES_REQUIRED tcc
    ENVIRONMENT_MODIFICATION
    "LD_LIBRARY_PATH=path_list_prepend:${CUDAToolkit_LIBRARY_DIR};LD_LIBRARY_PATH=path_list_prepend:.")
  add_test(NAME compilers.tcc.misuse COMMAND sh "${here}/tcc_misuse.sh" "${TCC}" ${includes})
  add_test(NAME compilers.tcc.every_header COMMAND "${TCC}" -Wall -Werror ${includes} -c "${every_header}")
else()
  add_skipped_test(compilers.tcc "it needs tcc")
endif()

# add_compile_test(NAME compiler options...): compiles every header.
function(add_compile_test name compiler)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME compilers.${name} COMMAND ${compiler} "-I${PROJECT_SOURCE_DIR}/include" -c ${ARGN} "${every_header}"
           WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endfunction()

# Ubuntu's gcc does this by default. The C library's checks then rely on an optimiser to remove their warnings.
add_compile_test(fortified "${CMAKE_C_COMPILER}" -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 ${CUDA_LAUNCH_WARNINGS}
                 -Werror -isystem "${toolkit_include}")

find_program(AARCH64_CC aarch64-linux-gnu-gcc)
find_program(AARCH64_CXX aarch64-linux-gnu-g++)
if(AARCH64_CC AND AARCH64_CXX)
  set(options -O2 -fPIC ${CUDA_LAUNCH_WARNINGS} -Wpedantic -Werror -isystem "${toolkit_include}")
  add_compile_test(aarch64.c "${AARCH64_CC}" -std=c99 ${options})
  add_compile_test(aarch64.cxx "${AARCH64_CXX}" -std=c++11 ${options})
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    add_test(NAME compilers.aarch64.managed
             COMMAND ${cuda_compiler} -ccbin "${AARCH64_CXX}" --target-directory x86_64-linux -rdc=true ${includes}
                     -c "${PROJECT_SOURCE_DIR}/tests/linking/managed.cu" -o managed.o)
  endif()
else()
  add_skipped_test(compilers.aarch64 "it needs aarch64-linux-gnu-gcc and aarch64-linux-gnu-g++")
endif()

# MSVC's dialect and ABI, as Clang imitates them. Without __clang__, the headers take the branches meant for MSVC.
find_program(CLANG NAMES clang-22 clang)
find_path(MINGW_INCLUDE_DIR _mingw.h PATHS /usr/share/mingw-w64/include NO_DEFAULT_PATH)
if(CLANG AND MINGW_INCLUDE_DIR)
  execute_process(COMMAND "${CLANG}" -print-resource-dir OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(cl "${CLANG}" --driver-mode=cl --target=x86_64-pc-windows-msvc /W4 /WX /X "/FI${here}/mingw_for_cl.h"
         "/imsvc${toolkit_include}" "/imsvc${resources}/include" "/imsvc${MINGW_INCLUDE_DIR}")
  set(libstdcxx ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}) # for <type_traits>
  list(FILTER libstdcxx INCLUDE REGEX "/c\\+\\+/")
  list(TRANSFORM libstdcxx PREPEND /imsvc)
  set(c /TC /std:c11)
  set(cxx /TP /EHsc /D__STRICT_ANSI__ /D_GLIBCXX_OS_DEFINES ${libstdcxx})
  foreach(language IN ITEMS c cxx)
    add_compile_test(clang_cl.${language} ${cl} ${${language}} --) # or a path could pass for an option
    # MSVC does not warn of an unused inline function, and has no attribute to say so.
    add_compile_test(clang_cl.${language}_as_msvc ${cl} ${${language}} /U__clang__ /U_MSVC_TRADITIONAL
                     -Wno-builtin-macro-redefined -Wno-missing-braces -Wno-unused-function --)
  endforeach()
else()
  add_skipped_test(compilers.clang_cl "it needs Clang and MinGW-w64's headers")
endif()
