# Makes any CMake fail as 3.25.1 does with a toolkit that has no nvToolsExt.
if(CMAKE_MINIMUM_REQUIRED_VERSION VERSION_GREATER_EQUAL 3.25)
  message(FATAL_ERROR "set_property could not find TARGET CUDA::nvToolsExt")
endif()
include("${CMAKE_ROOT}/Modules/FindCUDAToolkit.cmake")
