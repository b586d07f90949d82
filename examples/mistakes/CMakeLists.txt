add_executable(mistakes main.c ../saxpy/kernels.cu)
target_link_libraries(mistakes PRIVATE cuda_launch::cuda_launch)
target_compile_options(mistakes PRIVATE "$<$<COMPILE_LANGUAGE:C>:-fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=>")
