# The targets bench (on a GPU) and bench_host build the benchmarks and run them. Nothing here is a test.
add_subdirectory(inline)
find_package(Threads REQUIRED)

add_library(measure STATIC measure.c)
target_link_libraries(measure PUBLIC cuda_launch::cuda_launch)

add_executable(bench_batch batch.cu)
target_link_libraries(bench_batch PRIVATE measure cuda_launch::batch Threads::Threads)

if(TARGET decode_model)
  add_executable(bench_loops loops.cu)
  target_link_libraries(bench_loops PRIVATE measure decode_model cuda_launch::batch)
  set(loops bench_loops)
endif()

if(TARGET CUDA::cuda_driver AND Python3_FOUND)
  add_executable(bench_launch launch.c saxpy.cu)
  target_link_libraries(bench_launch PRIVATE measure CUDA::cuda_driver)
  add_custom_target(bench USES_TERMINAL VERBATIM
    COMMAND bench_launch
    COMMAND bench_batch
    COMMAND ${loops}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/heat.py" $<TARGET_FILE:heat>)

  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
  add_custom_target(bench_host USES_TERMINAL VERBATIM
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/host_cost.py" "${CUDAToolkit_NVCC_EXECUTABLE}" "${toolkit}"
            ${host_compilers}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/cu_cost.py" "${CUDAToolkit_NVCC_EXECUTABLE}")
endif()
