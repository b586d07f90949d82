"""Usage: readme.py build|run CHECKOUT FOLDER

Follows the README in an empty folder. A code block is a file if the paragraph before it starts with the file's name in
bold. `build` writes the files, types the commands of the `console` blocks, and runs the programs with the GPUs hidden.
`run` runs them on a GPU, where they must print what the README shows.
"""
import os
import pathlib
import re
import shutil
import subprocess
import sys

PROGRAMS = ["./answer", "build/answer"]


def files_in(text):
    return dict(re.findall(r"^\*\*`(\S+)`\*\*(?:.+\n)+\n```\w+\n((?s:.*?))^```$", text, re.M))


def blocks_in(text, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```$", text, re.M | re.S)


def build(text, checkout, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in files_in(text).items():
        (folder / name).write_text(content)
    shutil.copy(checkout / "include/cuda_launch.h", folder)

    commands = "".join(blocks_in(text, "console")).splitlines()
    assert [command for command in commands if command in PROGRAMS] == PROGRAMS, commands
    for command in commands:
        print("$", command, flush=True)
        if command in PROGRAMS:
            result = subprocess.run(command, cwd=folder, env={**os.environ, "CUDA_VISIBLE_DEVICES": "-1"},
                                    stderr=subprocess.PIPE, text=True)
            assert result.returncode == 1, result
            assert re.search(r"main\.c:\d+: error: CUDA: cudaMalloc.*\n  cause: ", result.stderr), result
        elif command.startswith("cmake --workflow"):  # it would run this test again
            assert command in (checkout / ".ci/run").read_text()
        else:
            if command == "cmake -B build":  # the header must now come from the target
                (folder / "cuda_launch.h").unlink()
                (folder / "cuda-launch").mkdir()
                shutil.copy(checkout / "CMakeLists.txt", folder / "cuda-launch")
                shutil.copytree(checkout / "include", folder / "cuda-launch/include")
            subprocess.run(command, shell=True, cwd=folder, check=True)


def run(text, folder):
    for program in PROGRAMS:
        output = subprocess.check_output(program, cwd=folder, text=True)
        assert output == blocks_in(text, "text")[0], output


if __name__ == "__main__":
    checkout, folder = map(pathlib.Path, sys.argv[2:])
    text = (checkout / "README.md").read_text()
    if sys.argv[1] == "build":
        build(text, checkout, folder)
    else:
        run(text, folder)
