set(CUDA_LAUNCH_SANITIZE "" CACHE STRING "Sanitizers for the tests, as a list: address;undefined or thread")
foreach(sanitizer IN LISTS CUDA_LAUNCH_SANITIZE)
  set(via "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=>")
  add_compile_options(${via}-fsanitize=${sanitizer} ${via}-fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${sanitizer})
endforeach()

find_package(Python3 3.9 COMPONENTS Interpreter)

add_subdirectory(support)
foreach(subject IN ITEMS launch oracle options errors dialects compile_fail examples batch module inline hosts
                         linking consumers docs port bench)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${subject}/CMakeLists.txt")
    add_subdirectory(${subject})
  endif()
endforeach()
