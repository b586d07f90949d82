add_check(batch STANDIN GPU SOURCES mixers.cu programs.c promises.c support.c LIBRARIES option_kernels)
target_sources(batch.standin PRIVATE bookkeeping.c)
# Some of its kernels wait for each other, so they need the GPU to themselves.
set_tests_properties(batch.gpu PROPERTIES RUN_SERIAL ON)
