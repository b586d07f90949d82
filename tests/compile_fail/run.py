"""Usage: run.py CASE INCLUDE_DIR TOOLKIT_INCLUDE_DIRS HOST_COMPILERS LENGTHS_FILE   (lists are split at ';')
       run.py CASE INCLUDE_DIR TOOLKIT_INCLUDE_DIRS CUDA_COMMAND

A case names its languages and its error in its first comment. With -DWRONG and default flags it must fail, and
the first error, with its notes, must match and name the line after `#ifdef WRONG`. Without, it must compile.
The output of gcc and clang must be at most 50 lines long, or as long as the comment's `lines:` allows. The
lengths that count towards the median go to LENGTHS_FILE. A compiler for which the condition after `unless:` holds
need only compile the twin.
"""
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile

case = pathlib.Path(sys.argv[1])
include = sys.argv[2]
toolkit, given = (argument.split(";") for argument in sys.argv[3:5])
hosts = given if len(sys.argv) > 5 else []
text = case.read_text()
comment = " ".join(text[: text.index(" */")].replace("\n *", "").split())
languages, expected = re.match(r"/\* languages: (.*) error: (.*)", comment).groups()
allowed = re.search(r"lines: (\d+)", languages)
languages, _, unless = languages.split(" lines:")[0].partition(" unless: ")
line = text.splitlines().index("#ifdef WRONG") + 2


def compile_case(command):
    with tempfile.TemporaryDirectory() as scratch:
        flags = [f"-isystem={path}" if "nvcc" in command[0] else f"-isystem{path}" for path in toolkit]
        return subprocess.run([*command, *flags, "-c", str(case), "-o", f"{scratch}/case.o"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={**os.environ, "LC_ALL": "C"})


def first_error(output):
    """The diagnostics up to the second error, without warnings or quoted source; and their words alone."""
    lines = [text for text in output.splitlines() if not re.match(r"\s+\d*\s*\||.*: warning", text)]
    errors = [at for at, text in enumerate(lines) if re.search(r": (fatal )?error", text)]
    block = lines[: errors[1] if len(errors) > 1 else None]
    said = [re.sub(r".*?(error|note)", "", text, count=1) for text in block if re.search(": (error|note)", text)]
    return "\n".join(block), "\n".join(said)


def is_excused(command):
    condition = f"#if {unless or 0}\nexcused\n#endif\n"
    with tempfile.NamedTemporaryFile("w", suffix=case.suffix) as probe:
        print(condition, file=probe, flush=True)
        return unless and "excused" in subprocess.check_output([*command, "-E", probe.name], text=True).split()


commands = []
for language in languages.split():
    if language == "cuda" and not hosts:
        commands.append([*given, f"-I{include}"])
    for compiler in hosts if language != "cuda" else []:
        # An installed header may be a system header. Every error must survive that; gcc drops a mere warning.
        for flag in ["-I"] if case.stem == "ignored_try" else ["-I", "-isystem"] if language == "c" else ["-isystem"]:
            commands.append([compiler, "-x", language, flag, include])

problems, lengths = [], {}
for command in commands:
    if is_excused(command):
        continue
    wrong = compile_case([*command, "-DWRONG"])
    block, error = first_error(wrong.stdout)
    if wrong.returncode == 0:
        problems.append(f"{command}: the mistake compiled\n{wrong.stdout}")
    elif not re.search(expected, error):
        problems.append(f"{command}: the first error is not /{expected}/\n{block}")
    elif not re.search(rf"{case.name}[:(]{line}\b|line {line} of \S*{case.name}", block):
        problems.append(f"{command}: the first error does not name line {line}\n{block}")
    if hosts:
        length = len(wrong.stdout.splitlines())
        if length > (int(allowed[1]) if allowed else 50):
            problems.append(f"{command}: {length} lines\n{wrong.stdout}")
        if not allowed:
            lengths.setdefault(f"{command[0]} -x {command[2]}", length)
for command in {tuple(command[:3]): command for command in commands}.values():  # once for a compiler and a language
    if (right := compile_case(command)).returncode != 0:
        problems.append(f"{command}: the corrected twin failed\n{right.stdout}")
if hosts:
    pathlib.Path(sys.argv[5]).write_text(json.dumps(lengths))
sys.exit("\n\n".join(problems) if problems or not commands else 0)
