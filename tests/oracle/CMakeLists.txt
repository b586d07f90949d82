set(CUDA_LAUNCH_ORACLE_ROUNDS 1 CACHE STRING "Rounds of 50 random signatures to compare with chevrons")
if(NOT Python3_FOUND)
  add_skipped_test(oracle "it needs Python 3")
  return()
endif()

foreach(seed RANGE 1 ${CUDA_LAUNCH_ORACLE_ROUNDS})
  set(generated ${seed}/kernels.cu ${seed}/cases.c)
  add_custom_command(OUTPUT ${generated} ${seed}/kernels.h DEPENDS generate.py VERBATIM
                     COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" ${seed} 50 ${seed})
  add_check(oracle_${seed} STANDIN GPU SOURCES compare.c ${generated})
  target_include_directories(oracle_${seed}_objects PRIVATE .)
  target_compile_definitions(oracle_${seed}_objects PRIVATE ORACLE_CASES=50)
  # The arguments narrow and overflow on purpose.
  set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -w)
endforeach()
