# Sets cuda_home to a folder with the layout of NVIDIA's installer (bin, include, lib64), which hand-written build
# lines assume, and links it to the toolkit that CMake found, whatever layout that has.
set(cuda_home "${CMAKE_CURRENT_BINARY_DIR}/cuda")
block()
  list(GET CUDAToolkit_INCLUDE_DIRS 0 include_dir)
  cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH bin_dir)
  file(MAKE_DIRECTORY "${cuda_home}")
  file(CREATE_LINK "${bin_dir}" "${cuda_home}/bin" SYMBOLIC)
  file(CREATE_LINK "${include_dir}" "${cuda_home}/include" SYMBOLIC)
  file(CREATE_LINK "${CUDAToolkit_LIBRARY_DIR}" "${cuda_home}/lib64" SYMBOLIC)
endblock()
