add_executable(heat main.c kernels.cu)
target_link_libraries(heat PRIVATE cuda_launch::batch m)
