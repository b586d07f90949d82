add_library(port_stages STATIC
  align.c axes.c c_check.c c_spelling.c c_types.c diff.c dim3.c directives.c disk.c edits.c file.c header.c includes.c
  judge.c lex.c match.c outline.c parameters.c paths.c pool.c project.c rewrite.c symbols.c tokens.c traits.c units.c)
target_compile_features(port_stages PUBLIC c_std_11)
target_compile_definitions(port_stages PUBLIC _GNU_SOURCE)
target_compile_options(port_stages PRIVATE $<$<CONFIG:>:-O2>)
target_include_directories(port_stages PUBLIC .)

add_executable(cuda-launch-port main.c)
target_compile_definitions(cuda-launch-port PRIVATE PORT_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuda-launch-port PRIVATE port_stages)

include(GNUInstallDirs)
install(TARGETS cuda-launch-port)
