"""Usage: names.py INCLUDE_DIR LANGUAGE COMPILER...   (LANGUAGE is c, c++ or cuda)

No name of the user's meets one of ours. Each word of the headers' code, and each ending of a private name, becomes
the name of a kernel, unless the language, the C library or the toolkit has taken it.
"""
import pathlib
import re
import subprocess
import sys
import tempfile

include, language, *compiler = sys.argv[1:]
headers = sorted(pathlib.Path(include).glob("cuda_launch*.h"))
text = "".join(header.read_text() for header in headers)
code = re.sub(r'/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"', " ", text, flags=re.S)
words = set(re.findall(r"\b[A-Za-z]\w*", code))
words |= {word[at.end():] for word in words if word.startswith("culi_") for at in re.finditer("_(?=[a-z])", word)}
words = sorted(word for word in words if not re.match("(?i)culi|cuda|nvrtc|main$", word))

# These have macros with names that a template's parameter might have.
SYSTEM = "#include <complex.h>\n" * (language != "c++") + "#include <termios.h>\n"
OURS = SYSTEM + "".join(f"#include <{header.name}>\n" for header in headers)


def build(source, *flags):
    with tempfile.TemporaryDirectory() as scratch:
        path = pathlib.Path(scratch, {"c": "names.c", "c++": "names.cpp", "cuda": "names.cu"}[language])
        path.write_text(source)
        return subprocess.run([*compiler, f"-I{include}", *flags, path.name], cwd=scratch, capture_output=True, text=True)


def free_words():
    """Those that can name a global variable beside the system headers which ours include."""
    preprocessed = build(OURS, "-E").stdout
    wanted = {name for name in re.findall(r"#\s*include <([\w/.]+)>", text) if not name.startswith("cuda_launch")}
    head = SYSTEM + "".join(f"#include <{name}>\n" for name in sorted(wanted) if f'/{name}"' in preprocessed)
    unlimited = "-ferror-limit=0" if "clang" in compiler[0] else "-Xcudafe=--error_limit=9999" if "nvcc" in compiler[0] else "-w"
    free = words
    while True:
        lines = "".join(f"#line {at}\n#ifdef {word}\n#line {at}\n= macro;\n#else\n#line {at}\nstruct probe *{word} = 0;\n#endif\n"
                        for at, word in enumerate(free, 1000))
        tried = build(head + lines, "-c", unlimited)
        taken = {int(line) for line in re.findall(r"^names\.\w+[:(](\d+)\S* error", tried.stderr, re.M)}
        if tried.returncode == 0:
            return free
        if not taken or min(taken) < 1000 or min(taken) >= 1000 + len(free):
            sys.exit(tried.stderr)
        free = [word for at, word in enumerate(free, 1000) if at not in taken]


def each(line, only=None):
    return "".join(line.replace("@", word) + "\n" for word in free if only is None or word in only)


free = free_words()
if len(free) < len(words) / 2:
    sys.exit(f"too few names are tried: {free}")
launch = "void user_launch_@(void) { CUDA_LAUNCH(@, (1, 1), 1); }"
if language == "cuda":
    # Every kernel comes before the headers. A launch is slow to compile, and can meet only the names of the C++ parts.
    inner = set(re.findall(r"\w+", "".join(re.findall(r"^namespace culi \w+ \{.*?^\}\s*\n\}", code, re.S | re.M))))
    assert {"number", "shape", "launcher", "bools", "probes"} <= inner
    sources = [SYSTEM + each("__global__ void @(int);") + OURS + each(launch, inner),
               OURS + each("CUDA_KERNEL(@, int user_n);") + each("__global__ void @(int) {}\nCUDA_KERNEL_EXPORT(@);\n" + launch, inner)]
else:
    sources = [OURS + "CUDA_KERNEL_TYPE(user_type, int user_n);\n" + each("CUDA_KERNEL(@, int user_n);") + each(launch)
               + each("user_type user_value_@ = CUDA_KERNEL_REF(user_type, @);")]
print(f"{len(free)} names")
for source in sources:
    built = build(source, "-c", "-Xcompiler=-fsyntax-only" if "nvcc" in compiler[0] else "-fsyntax-only")
    if built.returncode:
        sys.exit(built.stderr[:8000])
