add_check(launch STANDIN GPU LIBRARIES cuda_launch::batch m
          SOURCES kernels.cu arguments.c config.c hygiene.c other_numbers.c other_types.c policy.c values.c values.cpp values.cu)
target_sources(launch.standin PRIVATE cost.c)

add_check(forms STANDIN GPU SOURCES forms.cu LIBRARIES cuda_launch::batch)
target_compile_options(forms_objects PRIVATE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

add_check(halves STANDIN GPU SOURCES halves.c halves.cu)
add_check(names STANDIN GPU SOURCES names.cu)
