include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit 12.0)
include("${CMAKE_CURRENT_LIST_DIR}/cuda_launchTargets.cmake")

# Not exported, because it depends on the toolkit here, not on the one where the package was made.
# It avoids CUDA::nvrtc, which in some CMakes also links the driver.
if(TARGET CUDA::nvrtc AND NOT TARGET cuda_launch::inline)
  add_library(cuda_launch::inline INTERFACE IMPORTED)
  target_link_libraries(cuda_launch::inline INTERFACE cuda_launch::cuda_launch "${CUDA_nvrtc_LIBRARY}")
endif()
