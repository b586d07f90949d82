# Each example checks its own answer, and exits with a failure if it is wrong.
add_executable(has_gpu has_gpu.c)

add_executable(answer answer/main.c answer/kernels.cu)
add_executable(saxpy saxpy/main.c saxpy/kernels.cu)

foreach(program IN ITEMS has_gpu answer saxpy)
  target_link_libraries(${program} PRIVATE cuda_launch::cuda_launch)
endforeach()

add_subdirectory(decode)
add_subdirectory(mandelbrot)
add_subdirectory(heat)
add_subdirectory(kmeans)
add_subdirectory(mistakes)
add_subdirectory(poisson)

set(mandelbrot_gpu "")
if(TARGET mandelbrot)
  set(mandelbrot_gpu "$<TARGET_FILE:mandelbrot>")
endif()
set(decode "")
if(TARGET decode)
  set(decode ";$<TARGET_FILE:decode>")
endif()
add_custom_target(demo USES_TERMINAL VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DHAS_GPU=$<TARGET_FILE:has_gpu>"
          "-DPROGRAMS=$<TARGET_FILE:answer>;$<TARGET_FILE:saxpy>${decode}"
          "-DMANDELBROT_GPU=${mandelbrot_gpu}" "-DMANDELBROT_CPU=$<TARGET_FILE:mandelbrot_cpu>"
          "-DPICTURE=${PROJECT_BINARY_DIR}/mandelbrot.ppm" -P "${CMAKE_CURRENT_SOURCE_DIR}/demo.cmake")
