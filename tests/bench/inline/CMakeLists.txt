# The target bench_inline builds the benchmarks of inline kernels.
find_package(OpenMP QUIET COMPONENTS C)
add_custom_target(bench_inline)

# The same instructions run up to half as long again where a loop happens to straddle two cache lines.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-falign-loops=64>)

function(add_inline_bench name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  add_dependencies(bench_inline ${name})
endfunction()

add_inline_bench(bench_inline_host on_host.c)
target_compile_definitions(bench_inline_host PRIVATE CUDA_LAUNCH_ON_HOST)
if(TARGET OpenMP::OpenMP_C)
  add_inline_bench(bench_inline_openmp on_host.c)
  target_compile_definitions(bench_inline_openmp PRIVATE CUDA_LAUNCH_ON_HOST)
  target_link_libraries(bench_inline_openmp PRIVATE OpenMP::OpenMP_C)
endif()
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8 AND TARGET cuda_launch::inline AND TARGET CUDA::cublas)
  add_library(inline_peers STATIC peers.cu)
  set_target_properties(inline_peers PROPERTIES CUDA_STANDARD 17) # for CUB
  target_link_libraries(inline_peers PUBLIC cuda_launch::inline CUDA::cublas m)
  add_inline_bench(bench_inline_gpu on_gpu.c)
  add_inline_bench(bench_inline_numerical numerical.c)
  add_inline_bench(bench_inline_start start.c) # start.py runs it
  target_link_libraries(bench_inline_gpu PRIVATE inline_peers)
  target_link_libraries(bench_inline_numerical PRIVATE inline_peers)
  target_link_libraries(bench_inline_start PRIVATE cuda_launch::inline)
endif()
