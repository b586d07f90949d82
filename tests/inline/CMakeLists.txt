find_package(OpenMP QUIET COMPONENTS C)
set(include "-I${PROJECT_SOURCE_DIR}/include")
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit)
set(toolkit "-isystem${toolkit}")
set(as_C ${CMAKE_C_COMPILER} -x c)
set(as_CXX ${CMAKE_CXX_COMPILER} -x c++)

# add_misuse(BUILD LANGUAGES "flags" [CASE WORDS]...): misuse.c compiles, and with each CASE gives its error.
function(add_misuse build languages flags)
  foreach(language IN LISTS languages)
    set(compile ${as_${language}} -fsyntax-only ${include} "${flags}" "${CMAKE_CURRENT_SOURCE_DIR}/misuse.c")
    add_test(NAME inline_misuse.${build}.${language}.corrected COMMAND ${compile} COMMAND_EXPAND_LISTS)
    set(cases ${ARGN})
    while(cases)
      list(POP_FRONT cases case words)
      add_test(NAME inline_misuse.${build}.${language}.${case} COMMAND_EXPAND_LISTS
               COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/../module/expect_error.sh" "${words}" ${compile} -DWRONG_${case})
    endwhile()
  endforeach()
endfunction()

# add_dialects(BUILD flags...): the oldest and the newest C and C++ compile the loops without a warning.
function(add_dialects build)
  foreach(dialect IN ITEMS C:c99 C:c2x CXX:c++11 CXX:c++2b)
    string(REGEX MATCH "(.*):(.*)" dialect ${dialect})
    add_test(NAME inline_dialect.${build}.${CMAKE_MATCH_2} COMMAND_EXPAND_LISTS
             COMMAND ${as_${CMAKE_MATCH_1}} -std=${CMAKE_MATCH_2} ${CUDA_LAUNCH_WARNINGS} -Wpedantic -Werror
                     ${include} "-I${PROJECT_SOURCE_DIR}/tests/support" "${ARGN}" -S -o /dev/null
                     "${CMAKE_CURRENT_SOURCE_DIR}/results.c")
  endforeach()
endfunction()

# Several targets compile the generated cases, and only one may write them.
function(wait_for_cases target)
  if(TARGET inline_differential_cases)
    add_dependencies(${target} inline_differential_cases)
  endif()
endfunction()

# The host build is compiled without the toolkit. Only the harness needs the stand-in.
function(add_host_check name)
  add_library(${name}_objects OBJECT ${ARGN})
  target_include_directories(${name}_objects PRIVATE "${PROJECT_SOURCE_DIR}/include" ../support)
  target_compile_definitions(${name}_objects PRIVATE CUDA_LAUNCH_ON_HOST)
  wait_for_cases(${name}_objects)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}_objects check_0 standin m)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

set_source_files_properties(file_flags.c PROPERTIES COMPILE_OPTIONS "-funsigned-char;-DNDEBUG")
if(Python3_FOUND)
  set(cases "${CMAKE_CURRENT_BINARY_DIR}/differential_cases.c")
  add_custom_command(OUTPUT "${cases}" DEPENDS differential.py
                     COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/differential.py" 1 48 "${cases}")
  add_custom_target(inline_differential_cases DEPENDS "${cases}")
  set_source_files_properties("${cases}" PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}"
                              COMPILE_OPTIONS -w) # random expressions provoke every warning
  set(differential differential.c "${cases}")
else()
  add_skipped_test(inline_differential "it needs Python 3")
endif()

add_host_check(inline_on_host results.c results.cpp host.c file_flags.c ${differential})
if(NOT TARGET OpenMP::OpenMP_C)
  add_skipped_test(inline_on_host_parallel "the C compiler has no OpenMP")
elseif("thread" IN_LIST CUDA_LAUNCH_SANITIZE)
  add_skipped_test(inline_on_host_parallel "ThreadSanitizer cannot see inside OpenMP's runtime")
else()
  add_host_check(inline_on_host_parallel results.c host.c ${differential})
  target_link_libraries(inline_on_host_parallel_objects PUBLIC OpenMP::OpenMP_C)
  set_tests_properties(inline_on_host_parallel PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive")
endif()
add_dialects(host -DCUDA_LAUNCH_ON_HOST)
add_misuse(host "C;CXX" -DCUDA_LAUNCH_ON_HOST
  array table_is_an_array
  value float
  write assign
  member_write assign
  barrier __syncthreads
  shared __shared__
  format format)
add_misuse(reductions C -DCUDA_LAUNCH_ON_HOST
  operator sum_or_min_or_max
  reduced_struct p_is_reduced_so_it_must_be_a_number
  reduced_pointer_passed_on volatile
  reduced_array table_is_an_array
  reduced_type x_does_not_have_the_type
  sum_with_place with_a_place_min_or_max
  place enough_is_a_place_so_it_must_be_an_integer
  each_index an_index_called_n
  each_of_two_indices must_name_the_same_index
  each_number n_holds_many_results
  array_max of_an_array_sum
  array_narrow narrow_is_too_narrow_for_bins
  reduced_by_threads n_is_reduced_which_needs_CUDA_FOR_ALL)
add_misuse(reductions CXX -DCUDA_LAUNCH_ON_HOST
  reduced_pointer_passed_on culi_reduced_pointer
  reduced_pointer_indexed culi_reduced_pointer)
add_misuse(host_with_toolkit C "-DCUDA_LAUNCH_ON_HOST;${toolkit}"
  toolkit_first __shared__
  toolkit_last include_the_toolkit_before)
add_test(NAME mandelbrot_cpu COMMAND mandelbrot_cpu mandelbrot_cpu.ppm)

if(CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET cuda_launch::inline)
  add_skipped_test(inline "inline kernels need CUDA 12.8 or later, with NVRTC")
  return()
endif()

target_sources(standin PRIVATE standin_pool.c)
add_check(inline STANDIN GPU LIBRARIES cuda_launch::inline cuda_launch::batch m
          SOURCES results.c concurrent.c device.c large.c once.c mistakes.c compiles.c file_flags.c)
set(emulated inline.standin inline_cpp.standin)
set(counting inline_objects inline_cpp_objects inline_prepare_objects inline_runtime_objects)
if(differential)
  add_check(inline_differential STANDIN GPU SOURCES ${differential} compiles.c LIBRARIES cuda_launch::inline m)
  wait_for_cases(inline_differential_objects)
  list(APPEND emulated inline_differential.standin)
  list(APPEND counting inline_differential_objects)
endif()
add_check(inline_cpp STANDIN GPU SOURCES results.cpp beside_nvcc.cu compiles.c LIBRARIES cuda_launch::inline)
add_check(inline_runtime STANDIN SOURCES runtime.c compiles.c LIBRARIES cuda_launch::inline)
add_check(inline_prepare GPU SOURCES prepare.c compiles.c LIBRARIES cuda_launch::inline)
set_tests_properties(inline.gpu inline.standin PROPERTIES COST 100) # the longest tests start first
foreach(target IN LISTS counting)
  target_link_options(${target} INTERFACE LINKER:--wrap=nvrtcCreateProgram,--wrap=nvrtcCompileProgram,--wrap=nvrtcGetSupportedArchs)
endforeach()
foreach(program IN LISTS emulated)
  target_sources(${program} PRIVATE emulate.c)
  target_compile_definitions(${program} PRIVATE "CXX=\"${CMAKE_CXX_COMPILER}\""
                                                "EMULATE_H=\"${CMAKE_CURRENT_SOURCE_DIR}/emulate.hpp\"")
  target_link_options(${program} PRIVATE LINKER:--wrap=cudaLibraryEnumerateKernels)
  target_link_libraries(${program} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
add_library(inline_unreached_library SHARED unreached.c unreached.cpp)
add_executable(inline_unreached unreached.c unreached.cpp unreached_again.cpp)
target_compile_definitions(inline_unreached_library PRIVATE IN_LIBRARY)
target_compile_options(inline_unreached_library PRIVATE -O0)
target_link_libraries(inline_unreached PRIVATE inline_unreached_library)
foreach(target IN ITEMS inline_unreached inline_unreached_library)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
  target_link_libraries(${target} PRIVATE cuda_launch::inline)
endforeach()
add_test(NAME inline_unreached COMMAND "${CMAKE_COMMAND}" -E env CUDA_VISIBLE_DEVICES=-1 $<TARGET_FILE:inline_unreached>)
add_gpu_test(mandelbrot $<TARGET_FILE:mandelbrot> mandelbrot.ppm)

add_dialects(gpu "${toolkit}")
add_misuse(gpu "C;CXX" "${toolkit}"
  array table_is_an_array
  long_double precise_is_a_long_double
  pair_type enough_does_not_have_the_type
  pair_pointee y_does_not_have_the_type
  twice culi_captured_y
  bare_struct p_is_no_number_or_pointer_to_one
  value float
  reduced_const read-only
  missing_extent one_extent_for_each
  extent_for_stream int
  too_many at_most_32_captures
  constant constant
  one_index name_two_indices)
add_misuse(references CXX "${toolkit}"
  reference enough_is_copied_so_its_type_cannot_be_a_reference
  reference_value x_is_copied_so_its_type_cannot_be_a_reference)

# A sanitizer's dlopen ignores NVRTC's own search path, through which it finds its builtins.
if(CUDA_LAUNCH_SANITIZE)
  get_directory_property(tests TESTS)
  set_tests_properties(${tests} PROPERTIES
                       ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${CUDAToolkit_LIBRARY_DIR}")
endif()
