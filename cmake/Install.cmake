# Installs the headers, a CMake package and two pkg-config files, and packs them with CPack. They find each other
# by relative paths, so the prefix may move.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING PATTERN "*.h" PATTERN "*.flags")

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/cuda_launch")
# As a system header it would lose gcc's warning about an ignored CUDA_LAUNCH_TRY.
set_target_properties(cuda_launch PROPERTIES EXPORT_NO_SYSTEM ON)
install(TARGETS cuda_launch EXPORT cuda_launchTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
set_target_properties(cuda_launch_batch PROPERTIES EXPORT_NAME batch)
set(installed_flags "${CMAKE_INSTALL_INCLUDEDIR}/cuda_launch_batch.flags")
if(NOT IS_ABSOLUTE "${installed_flags}")
  string(PREPEND installed_flags "$<INSTALL_PREFIX>/")
endif()
target_link_options(cuda_launch_batch INTERFACE "$<INSTALL_INTERFACE:$<HOST_LINK:@${installed_flags}>>")
install(TARGETS cuda_launch_batch EXPORT cuda_launchTargets)
install(EXPORT cuda_launchTargets NAMESPACE cuda_launch:: DESTINATION "${package_dir}")
write_basic_package_version_file(cuda_launchConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/cuda_launchConfig.cmake "${PROJECT_BINARY_DIR}/cuda_launchConfigVersion.cmake"
        DESTINATION "${package_dir}")

# The toolkit's own .pc files have its version in their names and are often missing, so ours holds its paths.
block()
  file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  list(GET CUDAToolkit_INCLUDE_DIRS 0 pc_cuda_includedir)
  set(pc_cuda_libdir "${CUDAToolkit_LIBRARY_DIR}")
  foreach(path IN ITEMS pc_includedir pc_cuda_includedir pc_cuda_libdir)
    string(REGEX REPLACE "[ '\"#]" "\\\\\\0" ${path} "${${path}}")
  endforeach()
  configure_file(cmake/cuda-launch.pc.in cuda-launch.pc @ONLY)

  # Not every build system passes on an @FILE from pkg-config, so the flags are written out.
  file(STRINGS include/cuda_launch_batch.flags pc_batch_flags)
  list(JOIN pc_batch_flags " " pc_batch_flags)
  configure_file(cmake/cuda-launch-batch.pc.in cuda-launch-batch.pc @ONLY)
endblock()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/cuda_launch_batch.flags)
install(FILES "${PROJECT_BINARY_DIR}/cuda-launch.pc" "${PROJECT_BINARY_DIR}/cuda-launch-batch.pc"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME cuda-launch)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
