find_package(Git)
if(NOT GIT_FOUND OR NOT TARGET cuda-launch-port)
  add_skipped_test(port "it needs a POSIX system, and git to apply diffs")
  return()
endif()

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
set(port $<TARGET_FILE:cuda-launch-port>)

function(add_script name script)
  add_test(NAME port.${name} COMMAND sh "${here}/${script}" ${port} "${CMAKE_CURRENT_BINARY_DIR}/scratch/${name}" ${ARGN})
endfunction()

foreach(case IN ITEMS aligned by_hand c_types calls declared dim3 handled header header_left included
                     included_left includes layout left own_macro walkthrough)
  add_script(${case} run_case.sh "${here}/cases/${case}.case")
endforeach()
add_script(bytes bytes.sh)
add_script(page page.sh "${PROJECT_SOURCE_DIR}/docs/porting.md")
add_script(errors errors.sh ${PROJECT_VERSION})

add_library(port_in_memory STATIC in_memory.c)
target_link_libraries(port_in_memory PUBLIC port_stages)
add_check(port_lexer STANDIN SOURCES lexer.c LIBRARIES port_in_memory)
add_check(port_properties STANDIN SOURCES properties.c LIBRARIES port_in_memory)

# convert(CASE files...): has the program convert a case at build time, and names the files that are then used.
function(convert case)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_BINARY_DIR}/${case}/" OUTPUT_VARIABLE outputs)
  add_custom_command(OUTPUT ${outputs} VERBATIM
    COMMAND sh "${here}/convert_case.sh" ${port} "${CMAKE_CURRENT_BINARY_DIR}/${case}" "${here}/cases/${case}.case"
    DEPENDS cuda-launch-port cases/${case}.case convert_case.sh common.sh unpack.awk)
  add_custom_target(port_convert_${case} DEPENDS ${outputs})
endfunction()

# add_case_objects(TARGET CASE files...): the cases are odd on purpose, so they are built without warnings.
function(add_case_objects target case)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_BINARY_DIR}/${case}/")
  add_library(${target} STATIC ${ARGN})
  add_dependencies(${target} port_convert_${case})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)
  target_compile_features(${target} PRIVATE cuda_std_17)
  target_compile_options(${target} PRIVATE -w)
  target_include_directories(${target} PRIVATE . "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${target} SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/${case}/ported")
  target_link_libraries(${target} PRIVATE CUDA::toolkit)
endfunction()

add_library(port_observe OBJECT observe.c)
target_link_libraries(port_observe PUBLIC standin)

# compare_launches(CASE): the same launches reach the stand-in before and after the conversion.
function(compare_launches case)
  convert(${case} before/${case}.cu ported/${case}.cu)
  foreach(side IN ITEMS before ported)
    add_case_objects(port_${case}_${side}_objects ${case} ${side}/${case}.cu)
    add_executable(port_${case}_${side})
    set_target_properties(port_${case}_${side} PROPERTIES CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(port_${case}_${side} PRIVATE port_${case}_${side}_objects port_observe)
  endforeach()
  add_test(NAME port.${case}.same_launches
           COMMAND sh "${here}/same_launches.sh" $<TARGET_FILE:port_${case}_before> $<TARGET_FILE:port_${case}_ported>)
endfunction()
compare_launches(layout)
compare_launches(calls)

convert(header ported/signatures.cu)
add_case_objects(port_signatures header ported/signatures.cu)
add_check(port_from_c STANDIN SOURCES from_c.c LIBRARIES port_signatures)

convert(by_hand ported/left.cu)
add_case_objects(port_left by_hand ported/left.cu)
add_check(port_advice STANDIN SOURCES advice.c LIBRARIES port_left)

convert(walkthrough ported/scale.cu ported/sum.cu ported/main.c)
add_case_objects(port_walkthrough_kernels walkthrough ported/scale.cu ported/sum.cu)
add_check(port_by_hand STANDIN SOURCES by_hand.c LIBRARIES port_walkthrough_kernels)
add_case_objects(port_walkthrough_main walkthrough ported/main.c)
add_executable(port_walkthrough $<TARGET_OBJECTS:port_walkthrough_main>)
target_link_libraries(port_walkthrough PRIVATE port_walkthrough_kernels cuda_launch::cuda_launch)
add_gpu_test(port.walkthrough.gpu $<TARGET_FILE:port_walkthrough>)

# The host file links and launches as it was converted, and again as C beside the files that it included.
convert(included ported/host.cu ported/host.c ported/k.cu ported/nested/outer.cu ported/apart.cu)
add_case_objects(port_included_cuda included ported/host.cu)
add_case_objects(port_included_c included ported/host.c ported/k.cu ported/nested/outer.cu ported/apart.cu)
foreach(language IN ITEMS cuda c)
  add_check(port_included_as_${language} STANDIN SOURCES included.c LIBRARIES port_included_${language})
endforeach()

add_custom_target(port_bench USES_TERMINAL VERBATIM
  COMMAND sh "${here}/bench.sh" ${port} "${CMAKE_CURRENT_BINARY_DIR}/scratch/bench")

# The stages are compiled again, for the coverage that guides the fuzzer.
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  get_target_property(stages port_stages SOURCES)
  list(TRANSFORM stages PREPEND "${PROJECT_SOURCE_DIR}/tools/port/")
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(port_fuzz EXCLUDE_FROM_ALL fuzz.c in_memory.c ${stages})
  target_compile_options(port_fuzz PRIVATE ${sanitizers} -O1 -g)
  target_link_options(port_fuzz PRIVATE ${sanitizers})
else() # so that the target keeps compiling
  add_library(port_fuzz OBJECT fuzz.c)
endif()
target_link_libraries(port_fuzz PRIVATE port_stages)
