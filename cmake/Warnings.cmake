# The warnings under which the headers promise to be silent. This project's own code is built with them, and
# CMAKE_COMPILE_WARNING_AS_ERROR makes them errors. nvcc's generated code is never -Wpedantic.
set(CUDA_LAUNCH_WARNINGS -Wall -Wextra -Wshadow -Wconversion -Wcast-qual)
list(JOIN CUDA_LAUNCH_WARNINGS "," nvcc_warnings)
add_compile_options(
  "$<$<OR:$<COMPILE_LANGUAGE:C,CXX>,$<COMPILE_LANG_AND_ID:CUDA,Clang>>:${CUDA_LAUNCH_WARNINGS};-Wpedantic>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-Wno-unknown-cuda-version>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${nvcc_warnings}>")
