# Each example checks its own answer.
add_gpu_test(example.answer $<TARGET_FILE:answer>)
add_gpu_test(example.saxpy $<TARGET_FILE:saxpy>)
add_gpu_test(example.mistakes $<TARGET_FILE:mistakes>)
add_gpu_test(example.heat sh "${CMAKE_CURRENT_SOURCE_DIR}/heat.sh" $<TARGET_FILE:heat>)

if(TARGET poisson)
  add_gpu_test(example.poisson $<TARGET_FILE:poisson>)
endif()

if(TARGET decode)
  add_gpu_test(example.decode $<TARGET_FILE:decode>)
  add_check(decoder GPU SOURCES decode.c LIBRARIES decode_model)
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
