# Kernels in libraries and plug-ins, with cudart linked statically and shared. Each test is named
# linking.FLAVOUR.PLACE.RUNTIME.BACKEND.
if(CUDA_LAUNCH_SANITIZE) # a stand-in that is unloaded with its plug-in would leak
  return()
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}") # CMake leaves it out when nvcc searches it by itself

# Like the real ones, the static stand-in hides its symbols, so that each library has a copy of its own.
add_library(standin_Static INTERFACE)
target_link_libraries(standin_Static INTERFACE standin)
target_link_options(standin_Static INTERFACE "$<HOST_LINK:LINKER:--exclude-libs=libstandin.a>")
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
add_library(standin_Shared SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
target_link_libraries(standin_Shared PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,standin>")
target_link_options(standin_Shared PRIVATE LINKER:--default-symver) # the real one's symbols have a version too
file(CONFIGURE OUTPUT batch.c CONTENT "#include <cuda_launch_batch.h>\n")

# With -rdc=true, a global function registers a file's kernels, and nvcc names it after the file and its first
# symbol. Twins are plug-ins in which both are the same, so that the second's kernels may never be registered.
file(CONFIGURE OUTPUT other.cu CONTENT "#define IDENTITY 2\n#include <kernels.cu>\n")

# The helpers below read `flavour`, `base`, `runtime` and `backend` from add_flavour.
function(add_objects name source)
  add_library(${name} OBJECT ${source})
  target_include_directories(${name} PRIVATE . ../support)
  target_link_libraries(${name} PRIVATE cuda_launch::cuda_launch linking.${flavour})
endfunction()

function(link_runtime target)
  target_link_libraries(${target} PRIVATE linking.${flavour} ${ARGN})
  if(backend STREQUAL "gpu")
    set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY ${runtime})
    target_link_libraries(${target} PRIVATE cuda_launch::cuda_launch)
  else()
    set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(${target} PRIVATE standin_${runtime})
  endif()
endfunction()

# Lets a batch see a library's launches. Two copies of the stand-in share no streams, so they could not hold them.
function(link_batch library)
  if(backend STREQUAL "gpu" OR runtime STREQUAL "Shared")
    target_link_libraries(${library} PRIVATE ${base}.batch cuda_launch::batch)
  endif()
endfunction()

function(add_program name environment)
  string(COMPARE EQUAL ${backend} "gpu" on_gpu)
  add_executable(${name})
  link_runtime(${name} ${ARGN} check_${on_gpu} cuda_launch::batch)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

function(add_plugins name second environment)
  add_library(${name}.1 MODULE)
  add_library(${name}.2 MODULE)
  link_runtime(${name}.1 ${base}.plugin ${base}.kernels_1)
  link_runtime(${name}.2 ${base}.plugin ${base}.${second})
  link_batch(${name}.1)
  link_batch(${name}.2)
  list(APPEND environment "PLUGIN_1=$<TARGET_FILE:${name}.1>" "PLUGIN_2=$<TARGET_FILE:${name}.2>")
  if(runtime STREQUAL "Shared")
    list(APPEND environment ONE_RUNTIME=1)
  endif()
  add_program(${name} "${environment}" ${base}.loader ${CMAKE_DL_LIBS})
endfunction()

# add_flavour(NAME [COMPILE options...] [LINK options...] [SET variables...]): all the tests, built one way.
function(add_flavour flavour)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMPILE;LINK;SET")
  foreach(variable IN LISTS arg_SET)
    set(${variable} ON)
  endforeach()
  set(base linking.${flavour})
  add_library(${base} INTERFACE)
  target_compile_options(${base} INTERFACE ${arg_COMPILE})
  target_link_options(${base} INTERFACE ${arg_LINK})

  foreach(part IN ITEMS library plugin loader)
    add_objects(${base}.${part} ${part}.c)
  endforeach()
  add_objects(${base}.batch "${CMAKE_CURRENT_BINARY_DIR}/batch.c")
  add_objects(${base}.kernels_1 kernels.cu)
  add_objects(${base}.kernels_2 "${CMAKE_CURRENT_BINARY_DIR}/other.cu")
  add_objects(${base}.kernels_hidden kernels.cu)
  set_target_properties(${base}.kernels_hidden PROPERTIES CUDA_VISIBILITY_PRESET hidden)
  if(flavour STREQUAL "rdc")
    add_objects(${base}.managed managed.cu)
    add_objects(${base}.kernels_twin kernels.cu)
    target_compile_definitions(${base}.kernels_twin PRIVATE IDENTITY=2)
  endif()
  add_library(${base}.archive STATIC)
  target_link_libraries(${base}.archive PRIVATE ${base}.kernels_1)

  foreach(backend IN ITEMS standin gpu)
    foreach(runtime IN ITEMS Static Shared)
      string(TOLOWER ${runtime}_cudart.${backend} tail)
      add_program(${base}.static.${tail} RUNTIMES=1 ${base}.library ${base}.archive)

      set(copies $<IF:$<STREQUAL:${runtime},Static>,2,1>)
      set(places shared hidden)
      set(objects kernels_1 kernels_hidden)
      foreach(place kernels IN ZIP_LISTS places objects)
        add_library(${base}.${place}.${tail}.kernels SHARED)
        link_runtime(${base}.${place}.${tail}.kernels ${base}.${kernels})
        add_program(${base}.${place}.${tail} RUNTIMES=${copies} ${base}.library ${base}.${place}.${tail}.kernels)
      endforeach()
      link_batch(${base}.hidden.${tail}.kernels)
      set_property(TEST ${base}.shared.${tail} APPEND PROPERTY ENVIRONMENT LIBRARY_HAS_NO_FLAGS=1)

      add_plugins(${base}.plugins.${tail} kernels_2 "")
      if(flavour STREQUAL "rdc")
        add_plugins(${base}.twins.${tail} kernels_twin TWINS=1)
        add_plugins(${base}.symbolic_twins.${tail} kernels_twin "")
        target_link_options(${base}.symbolic_twins.${tail}.2 PRIVATE "$<HOST_LINK:LINKER:-Bsymbolic>")
      endif()
    endforeach()
  endforeach()
endfunction()

add_flavour(plain)

if(CUDA_LAUNCH_TEST_MATRIX)
  set(host "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>")
  add_flavour(gc_sections COMPILE ${host}-ffunction-sections ${host}-fdata-sections
                          LINK "$<HOST_LINK:LINKER:--gc-sections>")
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    add_flavour(rdc SET CMAKE_CUDA_SEPARABLE_COMPILATION)
    cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH bin_dir)
    if(EXISTS "${bin_dir}/../nvvm/lib64/libnvvm.so")
      add_flavour(device_lto SET CMAKE_CUDA_SEPARABLE_COMPILATION CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    else()
      add_skipped_test(linking.device_lto "nvlink needs the toolkit's nvvm/lib64/libnvvm.so")
    endif()
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU") # the same compiler as nvcc's, so that launches meet their exports
      # The parameter has gcc split these small programs as it does large ones. A library of one .cu file is left whole.
      set(splits "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>>:--param=lto-min-partition=1000>")
      add_flavour(host_lto COMPILE ${host}-flto LINK "$<HOST_LINK:-flto=1>" "$<HOST_LINK:${splits}>")
    endif()
  endif()
endif()
