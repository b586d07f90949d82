# Builds examples/hosts, and runs each on a GPU and against the stand-in.
set(examples "${PROJECT_SOURCE_DIR}/examples/hosts")
set(CMAKE_BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}") # CMake leaves it out when nvcc searches it by itself
include(../consumers/CudaHome.cmake)
set(environment "CUDA_HOME=${cuda_home}" "CUDA_LAUNCH_INCLUDE=${PROJECT_SOURCE_DIR}/include")

# Preloaded, this takes the place of the shared cudart in a program that knows nothing of it.
add_library(hosts_standin SHARED kernels_on_host.c)
target_link_libraries(hosts_standin PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,standin>")
target_link_options(hosts_standin PRIVATE LINKER:--wrap=standin_register)

# add_host_test(NAME command...) adds NAME.standin and NAME.gpu. They wait for NAME.build, if there is one.
function(add_host_test name)
  add_test(NAME ${name}.standin COMMAND env "LD_PRELOAD=$<TARGET_FILE:hosts_standin>" ${ARGN})
  set_tests_properties(${name}.standin PROPERTIES LABELS standin)
  add_gpu_test(${name}.gpu ${ARGN})
  set_tests_properties(${name}.standin ${name}.gpu PROPERTIES FIXTURES_REQUIRED ${name} TIMEOUT 120)
endfunction()

# add_own_build(EXAMPLE command...) builds a copy of an example by its own means.
function(add_own_build example)
  add_test(NAME hosts.${example}.build
           COMMAND sh "${PROJECT_SOURCE_DIR}/tests/examples/build_twice.sh" "${examples}/${example}" ${example} ${ARGN})
  set_tests_properties(hosts.${example}.build PROPERTIES FIXTURES_SETUP hosts.${example} ENVIRONMENT "${environment}")
endfunction()

# add_beside_test(PERL|PYTHON|R options...) compiles beside.c in both orders.
function(add_beside_test interpreter)
  string(TOLOWER ${interpreter} name)
  foreach(order IN ITEMS FIRST LAST)
    string(TOLOWER hosts.${name}.ours_${order} test)
    add_test(NAME ${test} COMMAND "${CMAKE_C_COMPILER}" -fsyntax-only ${CUDA_LAUNCH_WARNINGS} -Werror ${ARGN}
             -DBESIDE_${interpreter} -DOURS_${order} "-I${PROJECT_SOURCE_DIR}/include"
             -isystem "${cuda_home}/include" "${CMAKE_CURRENT_SOURCE_DIR}/beside.c")
  endforeach()
endfunction()

# C++
if("cxx_std_23" IN_LIST CMAKE_CXX_COMPILE_FEATURES) # which does not yet promise an operator[] of two indices
  try_compile(has_cxx23 SOURCE_FROM_CONTENT cxx23.cpp "struct s { int operator[](int, int); }; int main() {}" CXX_STANDARD 23)
endif()
if(has_cxx23)
  add_library(hosts_cxx_objects OBJECT "${examples}/cxx/main.cpp" "${examples}/cxx/kernels.cu")
  set_target_properties(hosts_cxx_objects PROPERTIES CXX_STANDARD 23 CUDA_STANDARD 17 CXX_SCAN_FOR_MODULES OFF)
  target_link_libraries(hosts_cxx_objects PUBLIC cuda_launch::cuda_launch)
  add_executable(hosts.cxx.gpu)
  add_executable(hosts.cxx.standin)
  set_target_properties(hosts.cxx.standin PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(hosts.cxx.gpu PRIVATE hosts_cxx_objects)
  target_link_libraries(hosts.cxx.standin PRIVATE hosts_cxx_objects hosts_standin)
  add_gpu_test(hosts.cxx.gpu $<TARGET_FILE:hosts.cxx.gpu>)
  add_test(NAME hosts.cxx.standin COMMAND hosts.cxx.standin)
  set_tests_properties(hosts.cxx.standin PROPERTIES LABELS standin)
else()
  add_skipped_test(hosts.cxx "it needs C++23, as from g++ 12 or Clang 15")
endif()

if(CUDA_LAUNCH_SANITIZE) # the other hosts are programs that were built without the sanitizers' runtime
  return()
endif()

# Perl
find_package(Perl)
find_program(GNU_MAKE NAMES gmake make)
execute_process(COMMAND "${PERL_EXECUTABLE}" -MExtUtils::MakeMaker -MTest::More -MConfig
                        -e [[print "$Config{archlibexp}/CORE;", join ";", split " ", $Config{ccflags}]]
                OUTPUT_VARIABLE perl_options ERROR_QUIET)
list(POP_FRONT perl_options perl_headers)
if(GNU_MAKE AND EXISTS "${perl_headers}/perl.h")
  add_beside_test(PERL -isystem "${perl_headers}" ${perl_options})
  add_own_build(perl sh -c "(test -f Makefile || \"$0\" Makefile.PL) && \"$1\"" "${PERL_EXECUTABLE}" "${GNU_MAKE}")
  add_host_test(hosts.perl "${GNU_MAKE}" -C perl test)
else()
  add_skipped_test(hosts.perl "it needs make, and Perl with its headers and ExtUtils::MakeMaker")
endif()

execute_process(COMMAND "${PERL_EXECUTABLE}" -e "require Inline::C" RESULT_VARIABLE no_inline_c ERROR_QUIET)
if(no_inline_c)
  add_skipped_test(hosts.inline_c "it needs Perl's Inline::C")
elseif(CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET cuda_launch::inline)
  add_skipped_test(hosts.inline_c "it needs CUDA 12.8 or later, with NVRTC")
else()
  set(script "${examples}/inline_c/cuda_sub.pl")
  add_test(NAME hosts.inline_c.build
           COMMAND sh -c "rm -rf _Inline && mkdir _Inline && \"$0\" -c \"$1\"" "${PERL_EXECUTABLE}" "${script}")
  add_gpu_test(hosts.inline_c.gpu "${PERL_EXECUTABLE}" "${script}")
  set_tests_properties(hosts.inline_c.build PROPERTIES FIXTURES_SETUP hosts.inline_c ENVIRONMENT "${environment}")
  set_tests_properties(hosts.inline_c.gpu PROPERTIES FIXTURES_REQUIRED hosts.inline_c ENVIRONMENT "${environment}")
endif()

# Python
find_package(Python3 3.9 COMPONENTS Interpreter Development.Module)
if(Python3_Development.Module_FOUND)
  list(TRANSFORM Python3_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE python_options)
  add_beside_test(PYTHON ${python_options})
  Python3_add_library(gpu_scale MODULE WITH_SOABI "${examples}/python/gpu_scale.c" "${examples}/python/kernels.cu")
  target_link_libraries(gpu_scale PRIVATE cuda_launch::cuda_launch)
  set_target_properties(gpu_scale PROPERTIES CUDA_RUNTIME_LIBRARY Shared)

  set(python env "PYTHONPATH=$<TARGET_FILE_DIR:gpu_scale>" "${Python3_EXECUTABLE}")
  add_host_test(hosts.python ${python} "${CMAKE_CURRENT_SOURCE_DIR}/test_python.py")
  foreach(library IN ITEMS cupy torch)
    add_gpu_test(hosts.python.${library}.gpu ${python} "${CMAKE_CURRENT_SOURCE_DIR}/if_installed.py" ${library}
                 "${examples}/python/try_it.py")
  endforeach()
else()
  add_skipped_test(hosts.python "it needs Python 3.9 or later, with its headers")
endif()

# MPI
find_program(MPICC mpicc)
find_program(MPIEXEC mpiexec)
if(GNU_MAKE AND MPICC AND MPIEXEC)
  add_own_build(mpi "${GNU_MAKE}" "CFLAGS=-O2 -Wall -Wextra -Werror")
  # Open MPI's leave to run in a container: as root, and with more ranks than cores.
  add_host_test(hosts.mpi env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
                sh "${CMAKE_CURRENT_SOURCE_DIR}/mpi.sh" "${MPIEXEC}" mpi/sum)
else()
  add_skipped_test(hosts.mpi "it needs make, mpicc and mpiexec")
endif()

# R's headers define `error`, `length` and hundreds of other plain words.
find_path(R_INCLUDE_DIR Rinternals.h PATHS /usr/share/R/include /usr/lib/R/include)
if(R_INCLUDE_DIR)
  add_beside_test(R -isystem "${R_INCLUDE_DIR}")
  add_test(NAME hosts.r.cuda COMMAND ${cuda_compiler} -DBESIDE_R "-I${PROJECT_SOURCE_DIR}/include" -isystem "${R_INCLUDE_DIR}"
                                     -c "${CMAKE_CURRENT_SOURCE_DIR}/beside.c" -o beside_r.o)
  set_tests_properties(hosts.r.cuda PROPERTIES LABELS "compile;slow")
else()
  add_skipped_test(hosts.r "it needs R's headers")
endif()
