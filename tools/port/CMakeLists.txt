# cuda-launch-port is optional, and the only part of the project that needs libclang.
file(GLOB llvm_roots /usr/lib/llvm-*) # where Debian keeps each version
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${llvm_roots} PATH_SUFFIXES include)
find_library(LIBCLANG_LIBRARY clang HINTS "${LIBCLANG_INCLUDE_DIR}/../lib")
if(NOT LIBCLANG_INCLUDE_DIR OR NOT LIBCLANG_LIBRARY)
  message(STATUS "cuda-launch-port will not be built: libclang was not found")
  return()
endif()

add_library(port_stages STATIC
  c_spelling.c deduce.c diff.c directives.c disk.c edits.c flags.c header.c judge.c kernels.c lex.c
  macros.c match.c outline.c parameters.c parse.c paths.c pool.c project.c report.c rewrite.c symbols.c
  tokens.c type_spelling.c types.c)
target_compile_features(port_stages PUBLIC c_std_11)
target_compile_definitions(port_stages PUBLIC _GNU_SOURCE)
target_compile_options(port_stages PRIVATE $<$<CONFIG:>:-O2>)
target_include_directories(port_stages PUBLIC .)
target_include_directories(port_stages SYSTEM PUBLIC "${LIBCLANG_INCLUDE_DIR}")
target_link_libraries(port_stages PUBLIC "${LIBCLANG_LIBRARY}")

add_executable(cuda-launch-port main.c)
target_compile_definitions(cuda-launch-port PRIVATE PORT_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuda-launch-port PRIVATE port_stages)
set_target_properties(cuda-launch-port PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
install(TARGETS cuda-launch-port)
