add_check(launch STANDIN GPU SOURCES kernels.cu arguments.c config.c hygiene.c other_types.c policy.c LIBRARIES m)
target_sources(launch.standin PRIVATE cost.c)
