# Each example checks its own answer, and exits with a failure if it is wrong.
add_executable(has_gpu has_gpu.c)

add_executable(answer answer/main.c answer/kernels.cu)
add_executable(saxpy saxpy/main.c saxpy/kernels.cu)

foreach(program IN ITEMS has_gpu answer saxpy)
  target_link_libraries(${program} PRIVATE cuda_launch::cuda_launch)
endforeach()

add_custom_target(demo USES_TERMINAL VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DHAS_GPU=$<TARGET_FILE:has_gpu>"
          "-DPROGRAMS=$<TARGET_FILE:answer>;$<TARGET_FILE:saxpy>" -P "${CMAKE_CURRENT_SOURCE_DIR}/demo.cmake")
add_dependencies(demo has_gpu answer saxpy)
