if(CUDAToolkit_VERSION VERSION_LESS 12.8)
  add_skipped_test(module "modules need CUDA 12.8 or later")
  add_test(NAME module_names_the_toolkit_it_needs
           COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/expect_error.sh" "need CUDA 12.8 or later" ${CMAKE_C_COMPILER}
                   -fsyntax-only -x c "-I$<JOIN:${CUDAToolkit_INCLUDE_DIRS},;-I>"
                   "${PROJECT_SOURCE_DIR}/include/cuda_launch_module.h" COMMAND_EXPAND_LISTS)
  return()
endif()

# The images, in the directory where the tests run: for the stand-in's GPU, for the real one, and for neither.
string(REGEX MATCHALL "[0-9]+" architectures "75;90;${CMAKE_CUDA_ARCHITECTURES};${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
list(REMOVE_DUPLICATES architectures)
set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" -allow-unsupported-compiler -diag-suppress 177) # kernels that nothing calls
set(fatbin ${nvcc} -fatbin -Xfatbin -compress=false)
add_custom_command(OUTPUT images.ptx DEPENDS images.cu VERBATIM
                   COMMAND ${nvcc} -ptx -arch=compute_75 "${CMAKE_CURRENT_SOURCE_DIR}/images.cu" -o images.ptx)
foreach(arch IN LISTS architectures)
  add_custom_command(OUTPUT images_${arch}.cubin DEPENDS images.ptx VERBATIM
                     COMMAND ${nvcc} -cubin -arch=sm_${arch} images.ptx -o images_${arch}.cubin)
  list(APPEND cubins images_${arch}.cubin)
  list(APPEND gencodes -gencode arch=compute_75,code=sm_${arch})
endforeach()
add_custom_command(OUTPUT images.fatbin images_75.fatbin images_90.fatbin compressed.fatbin DEPENDS images.ptx VERBATIM
                   COMMAND ${nvcc} -fatbin -Xfatbin -compress-all -arch=sm_75 images.ptx -o compressed.fatbin
                   COMMAND ${fatbin} ${gencodes} images.ptx -o images.fatbin
                   COMMAND ${fatbin} -gencode arch=compute_75,code=sm_75 images.ptx -o images_75.fatbin
                   COMMAND ${fatbin} -gencode arch=compute_75,code=sm_90 images.ptx -o images_90.fatbin)
set(unlinked "${CMAKE_CURRENT_SOURCE_DIR}/unlinked.cu")
add_custom_command(OUTPUT unlinked.ptx unlinked.fatbin lto.fatbin DEPENDS unlinked.cu VERBATIM
                   COMMAND ${nvcc} -rdc=true -ptx -arch=compute_75 "${unlinked}" -o unlinked.ptx
                   COMMAND ${nvcc} -rdc=true -fatbin ${gencodes} unlinked.ptx -o unlinked.fatbin
                   COMMAND ${nvcc} -rdc=true -fatbin -gencode arch=compute_75,code=lto_75 "${unlinked}" -o lto.fatbin)
add_custom_command(OUTPUT exports.fatbin VERBATIM
                   DEPENDS exports.cu include/steps.h "${PROJECT_SOURCE_DIR}/include/cuda_launch.h"
                   COMMAND ${nvcc} -ptx -arch=compute_75 "-I${PROJECT_SOURCE_DIR}/include"
                           "${CMAKE_CURRENT_SOURCE_DIR}/exports.cu" -o exports.ptx
                   COMMAND ${fatbin} ${gencodes} exports.ptx -o exports.fatbin)
add_custom_target(module_images DEPENDS ${cubins} exports.fatbin images.fatbin lto.fatbin)
file(TOUCH "${CMAKE_CURRENT_BINARY_DIR}/empty.cubin")
foreach(header IN ITEMS c99.h kernels.h offset.h own/math.h standard.h steps.h)
  configure_file(include/${header} "my headers/${header}" COPYONLY)
endforeach()
configure_file("${PROJECT_SOURCE_DIR}/include/cuda_launch.h" library/cuda_launch.h COPYONLY)

target_sources(standin PRIVATE standin_library.c)

add_library(module_slots STATIC slots.c)
target_include_directories(module_slots PRIVATE ../support)
target_compile_definitions(module_slots PRIVATE STANDIN_OPTIONAL)
target_link_libraries(module_slots PUBLIC cuda_launch::cuda_launch)
add_dependencies(module_slots module_images)

add_check(module STANDIN GPU SOURCES images.c bind.c batches.c call.c exports.c graphs.c threads.c variables.c languages.cu
          LIBRARIES module_slots cuda_launch::batch)
add_check(module_failures STANDIN SOURCES failures.c system.c LIBRARIES module_slots ${CMAKE_DL_LIBS})
target_link_options(module_failures_objects INTERFACE LINKER:--wrap=dlopen)
add_library(module_plugin MODULE plugin.c)
target_link_libraries(module_plugin PRIVATE cuda_launch::cuda_launch)
target_compile_definitions(module_failures_objects PRIVATE "PLUGIN=\"$<TARGET_FILE:module_plugin>\"")
add_dependencies(module_failures.standin module_plugin)
if(TARGET cuda_launch::inline)
  add_check(module_source STANDIN GPU SOURCES source.c headers.c layouts.c signatures.c LIBRARIES module_slots cuda_launch::inline)
  add_check(module_cache STANDIN GPU SOURCES cache.c traps.c LIBRARIES module_slots cuda_launch::inline m ${CMAKE_DL_LIBS})
  target_link_options(module_cache_objects INTERFACE LINKER:--wrap=nvrtcCompileProgram,--wrap=dladdr,--wrap=geteuid)
  target_link_options(module_source_objects INTERFACE LINKER:--wrap=dladdr)
  target_link_libraries(module_source_objects INTERFACE ${CMAKE_DL_LIBS})
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/bare/lib/nvrtc" "text")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/my wheels/cuda_nvrtc/lib/nvrtc" "text")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/my wheels/cuda_runtime/include/cuda_fp16.h" "enum { runtime = 10 };")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/my wheels/cuda_cccl/include/cub/version.cuh" "enum { cccl = 20 };")
  file(CREATE_LINK "my wheels/cuda_nvrtc/lib/nvrtc" "${CMAKE_CURRENT_BINARY_DIR}/link to nvrtc" SYMBOLIC)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/usr/lib/x86_64-linux-gnu/nvrtc" "text")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/usr/include/cuda_fp16.h" "enum { runtime = 100 };")
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/usr/include/cub/version.cuh" "enum { cccl = 200 };")
  foreach(header IN ITEMS gnu-versions.h stdint.h)
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/usr/include/${header}" "#error this is the host's")
  endforeach()
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_include)
  target_compile_definitions(module_source_objects PRIVATE "TOOLKIT_INCLUDE=\"${toolkit_include}\"")
else()
  add_skipped_test(module_source "this toolkit has no NVRTC")
endif()

# A sanitizer's dlopen ignores NVRTC's own search path, through which it finds its builtins.
if(CUDA_LAUNCH_SANITIZE)
  get_directory_property(tests TESTS)
  set_tests_properties(${tests} PROPERTIES
                       ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${CUDAToolkit_LIBRARY_DIR}")
endif()
