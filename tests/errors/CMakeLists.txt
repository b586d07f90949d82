add_check(errors STANDIN GPU SOURCES debug.c elsewhere.cpp limits.c process.c LIBRARIES option_kernels)
target_sources(errors.standin PRIVATE profile_bounds.c text.c)

add_check(unloadable GPU SOURCES unloadable.cu)
set_target_properties(unloadable_objects PROPERTIES CUDA_ARCHITECTURES 75-real)

add_check(profile STANDIN GPU SOURCES profile.cu LIBRARIES cuda_launch::batch)
set_tests_properties(profile.gpu PROPERTIES RUN_SERIAL ON)

add_library(exit_elsewhere SHARED exit_elsewhere.cpp)
target_link_libraries(exit_elsewhere PRIVATE cuda_launch::cuda_launch)
add_check(exit STANDIN SOURCES exit.c LIBRARIES exit_elsewhere)
