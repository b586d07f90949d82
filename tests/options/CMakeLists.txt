# tests/errors and tests/batch use these kernels too.
add_library(option_kernels STATIC kernels.cu prepare.c)
target_compile_definitions(option_kernels PRIVATE STANDIN_OPTIONAL)
target_include_directories(option_kernels PUBLIC . PRIVATE ../support)
target_link_libraries(option_kernels PUBLIC cuda_launch::cuda_launch)

add_check(options STANDIN GPU SOURCES capture.c pending.c per_thread.c threads.c LIBRARIES option_kernels)
target_sources(options.standin PRIVATE resolve.c)
add_check(attributes GPU SOURCES attributes.cu LIBRARIES cuda_launch::batch)
add_check(effects GPU SOURCES effects.c LIBRARIES option_kernels)
# Its kernels time each other, so they need the GPU to themselves.
set_tests_properties(effects.gpu PROPERTIES RUN_SERIAL ON)
