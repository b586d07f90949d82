# In each test program, support.c alone compiles the batch's machinery.
add_library(batch_test INTERFACE)
target_include_directories(batch_test INTERFACE ../support)
target_compile_definitions(batch_test INTERFACE CUDA_LAUNCH_NO_IMPLEMENTATION STANDIN_OPTIONAL)
target_link_libraries(batch_test INTERFACE cuda_launch::batch ${CMAKE_DL_LIBS})

add_library(mixer_kernels OBJECT mixers.cu)
add_library(batch_support STATIC support.c $<TARGET_OBJECTS:mixer_kernels>)
target_link_libraries(mixer_kernels PRIVATE batch_test)
target_link_libraries(batch_support PUBLIC batch_test)

add_check(batch STANDIN GPU SOURCES blocks.c calls.c loops.c steps.c threads.c LIBRARIES option_kernels batch_support)
target_sources(batch.standin PRIVATE bookkeeping.c payoff.c)
add_check(batch_programs STANDIN GPU SOURCES programs.c LIBRARIES batch_support)
add_check(batch_device GPU SOURCES device.cu per_thread.c LIBRARIES batch_support)
# Some of their kernels wait for each other, so they need the GPU to themselves.
set_tests_properties(batch.gpu batch_device.gpu PROPERTIES RUN_SERIAL ON)

add_check(batch_driver_types STANDIN SOURCES driver_types.c)
target_include_directories(batch_driver_types_objects PRIVATE "${PROJECT_SOURCE_DIR}/src")
add_check(batch_static_library STANDIN SOURCES static_library.c LIBRARIES option_kernels batch_support)

add_check(batch_loaded STANDIN SOURCES loaded.c LIBRARIES option_kernels batch_support)
file(CONFIGURE OUTPUT uses_cudart.c CONTENT "int cudaDeviceSynchronize(void);\nint wait_for_gpu(void) { return cudaDeviceSynchronize(); }\n")
foreach(runtime IN ITEMS Static Shared)
  string(TOUPPER ${runtime} upper)
  add_library(batch_with_${runtime} MODULE "${CMAKE_CURRENT_BINARY_DIR}/uses_cudart.c")
  set_target_properties(batch_with_${runtime} PROPERTIES CUDA_RUNTIME_LIBRARY ${runtime} BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(batch_with_${runtime} PRIVATE cuda_launch::cuda_launch)
  target_compile_definitions(batch_loaded_objects PRIVATE "WITH_${upper}_CUDART=\"$<TARGET_FILE:batch_with_${runtime}>\"")
  add_dependencies(batch_loaded.standin batch_with_${runtime})
endforeach()
file(CONFIGURE OUTPUT has_flags.c CONTENT "#include <cuda_launch_batch.h>\nint start_cudart(void);\nint start_cudart(void) { int n; return (int)cudaGetDeviceCount(&n); }\n")
add_library(batch_with_flags MODULE "${CMAKE_CURRENT_BINARY_DIR}/has_flags.c")
target_link_libraries(batch_with_flags PRIVATE cuda_launch::batch)
target_compile_definitions(batch_loaded_objects PRIVATE "WITH_FLAGS=\"$<TARGET_FILE:batch_with_flags>\"")
add_dependencies(batch_loaded.standin batch_with_flags)

if(TARGET CUDA::cublas AND TARGET CUDA::cufft AND TARGET CUDA::curand AND TARGET CUDA::cusparse
   AND TARGET cuda_launch::inline AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_library(batch_elsewhere SHARED EXCLUDE_FROM_ALL elsewhere.cu)
  target_link_libraries(batch_elsewhere PRIVATE cuda_launch::cuda_launch)
  add_check(batch_libraries GPU SOURCES foreign.c libraries.c programs.c with_loops.c
            LIBRARIES batch_support batch_elsewhere cuda_launch::inline CUDA::cublas CUDA::cufft CUDA::curand)
  target_compile_definitions(batch_libraries_objects PRIVATE WITH_LIBRARIES)
  add_check(batch_sparse GPU SOURCES sparse.c with_loops.c LIBRARIES batch_support cuda_launch::inline CUDA::cusparse)
else()
  add_skipped_test(batch_libraries.gpu "it needs CUDA 12.8 or later, with NVRTC, cuBLAS, cuFFT, cuRAND and cuSPARSE")
  set_tests_properties(batch_libraries.gpu PROPERTIES LABELS gpu)
endif()

if(CUDA_LAUNCH_SANITIZE) # the rest run compilers themselves
  return()
endif()
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
set(headers "${PROJECT_SOURCE_DIR}/include")
add_test(NAME batch.link COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/link.sh" "${headers}" "${toolkit}"
                                 $<TARGET_FILE:CUDA::cudart_static> "${CMAKE_C_COMPILER}")
if(NOT Python3_FOUND)
  add_skipped_test(batch.table "it needs Python 3")
  return()
endif()
add_test(NAME batch.table COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/table.py" "${headers}" "${toolkit}"
                                  "${CMAKE_C_COMPILER}")
add_test(NAME batch.planted
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/planted.py" "${headers}"
          "${CMAKE_C_COMPILER};${CMAKE_CURRENT_SOURCE_DIR}/support.c;-I${CMAKE_CURRENT_SOURCE_DIR}/../support;-isystem;${toolkit}"
          "${CMAKE_CXX_COMPILER};$<TARGET_OBJECTS:batch_programs_objects>;$<TARGET_OBJECTS:mixer_kernels>;$<TARGET_FILE:check_0>;$<TARGET_FILE:standin>;-pthread;@${headers}/cuda_launch_batch.flags")
set_tests_properties(batch.planted PROPERTIES LABELS slow)
