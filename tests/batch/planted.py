"""Usage: planted.py INCLUDE_DIR COMPILE_COMMAND LINK_COMMAND   (each command is a CMake list)

Plants one fault after another in a copy of the batch's header, and checks that the random programs catch each against
the stand-in. So they can see a race without a GPU. The commands build support.c, and link the rest of the program.
"""
import pathlib
import shutil
import subprocess
import sys
import tempfile

FAULTS = {
    "a launch overtakes unseen work": ("if (!hold->capture_info.has_work) {\n        culi_place_task", "if (1) {\n        culi_place_task"),
    "stream 0 is held beside a blocking stream": ("return stream == cudaStreamLegacy && CULI_LOAD(CULI_BATCH_PROCESS.has_blocking_stream);", "return !stream;"),
    "the work after a join does not wait for all lanes": ("if (lanes->count > 0)\n        lanes->starts_section = 1;", ""),
    "lanes do not wait for the work before them": ("if (lanes->count == 0)\n        lanes->starts_section = 1;", ""),
    "a library's calls run side by side in lanes": ("return task->capture && task->capture->has_unseen_work;", "return !task;"),
    "a graph keeps its old arguments": ("culi_arguments_of(b_list, b), a->arguments_size) == 0", "culi_arguments_of(b_list, b), 0) == 0"),
    "a block's keys are ignored": ("culi_append(key, keys->bytes, keys->size);", "culi_append(key, keys->bytes, keys->size == 8 ? 8 : 0);"),
}

include, compile_command, link_command = sys.argv[1:]


def run_with(header):
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(pathlib.Path(include, "cuda_launch.h"), scratch)
        pathlib.Path(scratch, "cuda_launch_batch.h").write_text(header)
        subprocess.run([*compile_command.split(";"), "-I.", "-c", "-o", "support.o"], cwd=scratch, check=True)
        linker, *rest = link_command.split(";")
        subprocess.run([linker, "support.o", *rest, "-o", "programs"], cwd=scratch, check=True)
        return subprocess.run(["./programs", "programs_with_no_blocking_stream", "programs_with_a_blocking_stream"],
                              cwd=scratch, capture_output=True, text=True, timeout=200)


original = pathlib.Path(include, "cuda_launch_batch.h").read_text()
problems = [] if run_with(original).returncode == 0 else ["the programs fail with no fault planted"]
for fault, (right, wrong) in FAULTS.items():
    if original.count(right) != 1:
        problems.append(f"there is no one place to plant this: {fault}")
    elif "a batch changed a result" in run_with(original.replace(right, wrong)).stdout:
        print(f"caught: {fault}")
    else:
        problems.append(f"not caught: {fault}")
sys.exit("\n".join(problems) or 0)
