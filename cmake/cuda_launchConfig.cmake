# If the project requires 3.25, CMake 3.25.1 fails to find a toolkit that has no nvToolsExt, such as CUDA 13.
set(cuda_launch_required_cmake "${CMAKE_MINIMUM_REQUIRED_VERSION}")
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit 12.0 QUIET)
set(CMAKE_MINIMUM_REQUIRED_VERSION "${cuda_launch_required_cmake}")
if(NOT CUDAToolkit_FOUND)
  set(cuda_launch_FOUND FALSE)
  set(cuda_launch_NOT_FOUND_MESSAGE "cuda-launch needs the CUDA toolkit, 12.0 or later; set CUDAToolkit_ROOT.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/cuda_launchTargets.cmake")

# Not exported, because it depends on the toolkit here, not on the one where the package was made.
# It takes only the file of CUDA::nvrtc, which in some CMakes also links the driver.
if(TARGET CUDA::nvrtc AND NOT TARGET cuda_launch::inline)
  get_target_property(cuda_launch_nvrtc CUDA::nvrtc IMPORTED_IMPLIB)
  if(NOT cuda_launch_nvrtc)
    get_target_property(cuda_launch_nvrtc CUDA::nvrtc IMPORTED_LOCATION)
  endif()
  add_library(cuda_launch::inline INTERFACE IMPORTED)
  target_link_libraries(cuda_launch::inline INTERFACE cuda_launch::cuda_launch "${cuda_launch_nvrtc}")
endif()
