# batch_flags(RESULT SOURCE_DIR) sets RESULT to the text of cuda_launch_batch.flags, which has one flag a line.
#
# There is a --wrap for each function that has a wrapper under any toolkit. The --undefined fetches the wrappers from
# a static library. The other flags have an executable export the few variables through which its plug-ins find its open steps.
function(batch_flags result source_dir)
  file(READ "${source_dir}/batch/wrapped_calls.h" table)
  file(READ "${source_dir}/batch/other_wrappers.h" others)
  string(REGEX MATCHALL "\nCULI_WRAP(_NO_PARAMETERS)?\\([A-Za-z0-9_]+" rows "${table}${others}")
  string(REGEX MATCHALL "\nCULI_WRAP_TWINS\\([A-Za-z0-9_]+,[ \n]+_pt[sd][zs]" twins "${table}")
  string(REGEX MATCHALL "__wrap_[A-Za-z0-9_]+" spelled_out "${others}")

  list(TRANSFORM rows REPLACE ".*\\(" "")
  list(TRANSFORM twins REPLACE ".*\\(([^,]+),[ \n]+(.*)" "\\1;\\1\\2")
  list(TRANSFORM spelled_out REPLACE "^__wrap_(.*)" "\\1")
  set(flags ${rows} ${twins} ${spelled_out})
  list(REMOVE_DUPLICATES flags)
  list(SORT flags)
  list(TRANSFORM flags PREPEND "-Wl,--wrap=")

  list(APPEND flags "-Wl,--undefined=__wrap_cudaGetLastError")

  file(READ "${source_dir}/core/base/compiler.h" compiler)
  string(REGEX MATCH "cuda_launch_v1_abi[0-9]+_" prefix "${compiler}")
  foreach(variable IN ITEMS batch_process batch_thread binds open_step)
    list(APPEND flags "-Wl,--export-dynamic-symbol=${prefix}${variable}")
  endforeach()
  list(JOIN flags "\n" text)
  set(${result} "${text}\n" PARENT_SCOPE)
endfunction()
