# One source, built twice. The CPU's build needs no toolkit, only the header.
add_executable(mandelbrot_cpu mandelbrot.c)
target_include_directories(mandelbrot_cpu PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(mandelbrot_cpu PRIVATE CUDA_LAUNCH_ON_HOST)
find_package(OpenMP QUIET COMPONENTS C)
target_link_libraries(mandelbrot_cpu PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C> m)

if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8 AND TARGET cuda_launch::inline)
  add_executable(mandelbrot mandelbrot.c)
  target_link_libraries(mandelbrot PRIVATE cuda_launch::inline m)
else()
  message(STATUS "mandelbrot is built for the CPU alone: the GPU's build needs CUDA 12.8 or later, with NVRTC")
endif()
