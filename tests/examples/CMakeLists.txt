# Each example checks its own answer.
add_gpu_test(example.answer $<TARGET_FILE:answer>)
add_gpu_test(example.saxpy $<TARGET_FILE:saxpy>)
add_gpu_test(example.mistakes $<TARGET_FILE:mistakes>)
add_gpu_test(example.heat sh "${CMAKE_CURRENT_SOURCE_DIR}/heat.sh" $<TARGET_FILE:heat>)

if(TARGET poisson)
  add_gpu_test(example.poisson $<TARGET_FILE:poisson>)
endif()

if(TARGET kmeans)
  add_gpu_test(example.kmeans $<TARGET_FILE:kmeans>)
endif()

if(TARGET decode)
  add_gpu_test(example.decode $<TARGET_FILE:decode>)
  add_check(decoder GPU SOURCES decode.c LIBRARIES decode_model cuda_launch::batch)
  add_test(NAME example.decode.no_gpu COMMAND decode)
  set_tests_properties(example.decode.no_gpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
                                                        PASS_REGULAR_EXPRESSION "^The decoder was NOT run")
endif()

find_program(CUDA_LAUNCH_COMPUTE_SANITIZER compute-sanitizer HINTS "${CUDAToolkit_BIN_DIR}")
if(CUDA_LAUNCH_COMPUTE_SANITIZER)
  set(sanitized "${CUDA_LAUNCH_COMPUTE_SANITIZER}" --error-exitcode 1 --leak-check full)
  add_gpu_test(sanitized.answer ${sanitized} $<TARGET_FILE:answer>)
  add_gpu_test(sanitized.saxpy ${sanitized} $<TARGET_FILE:saxpy>)
  add_gpu_test(sanitized.heat ${sanitized} $<TARGET_FILE:heat> 100 10)
  add_gpu_test(sanitized.heat_batched ${sanitized} $<TARGET_FILE:heat> --batched 100 10)
  if(TARGET mandelbrot)
    # A module counts parameters by asking for one too many, which is an error of the API's.
    add_gpu_test(sanitized.mandelbrot ${sanitized} --report-api-errors no $<TARGET_FILE:mandelbrot> mandelbrot.ppm)
  endif()
else()
  add_skipped_test(sanitized "it needs compute-sanitizer and a GPU")
  set_tests_properties(sanitized PROPERTIES LABELS gpu)
endif()

# The Makefile and the meson.build of docs/building.md. The sanitizers' options would reach neither.
if(NOT CUDA_LAUNCH_TEST_MATRIX OR CUDA_LAUNCH_SANITIZE)
  return()
endif()
include(../consumers/CudaHome.cmake)
file(RELATIVE_PATH pc_includedir "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/include")
set(pc_cuda_includedir "${cuda_home}/include")
set(pc_cuda_libdir "${cuda_home}/lib64")
configure_file("${PROJECT_SOURCE_DIR}/cmake/cuda-launch.pc.in" cuda-launch.pc @ONLY)

function(add_rebuild_test tool)
  add_test(NAME example.rebuilt.${tool}
           COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/build_twice.sh" "${PROJECT_SOURCE_DIR}/examples/saxpy" ${tool} ${ARGN})
  set_tests_properties(example.rebuilt.${tool} PROPERTIES ENVIRONMENT "PKG_CONFIG_PATH=${CMAKE_CURRENT_BINARY_DIR}"
                       ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${cuda_home}/bin")
endfunction()

find_program(GNU_MAKE NAMES gmake make)
find_program(PKG_CONFIG pkg-config)
if(GNU_MAKE AND PKG_CONFIG)
  add_rebuild_test(make "${GNU_MAKE}")
else()
  add_skipped_test(example.rebuilt.make "it needs make and pkg-config")
endif()

execute_process(COMMAND meson --version OUTPUT_VARIABLE meson_version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(PKG_CONFIG AND meson_version VERSION_GREATER_EQUAL 1.4)
  add_rebuild_test(meson sh -c "(test -d build || meson setup build) && meson compile -C build")
else()
  add_skipped_test(example.rebuilt.meson "it needs Meson 1.4 or later, and pkg-config")
endif()
set_tests_properties(example.rebuilt.meson PROPERTIES LABELS "slow;on_demand")
