"""Usage: macros.py INCLUDE_DIR LANGUAGE COMPILER...   (LANGUAGE is c, c++ or cuda)

No macro of the user's changes what ours expand to. After the headers, each plain word of their macros is defined as
something that cannot compile, and then every public macro is used. A wrong pointer must still be an error.
"""
import pathlib
import re
import subprocess
import sys
import tempfile

include, language, *compiler = sys.argv[1:]
text = "".join(header.read_text() for header in sorted(pathlib.Path(include).glob("cuda_launch*.h")))
code = re.sub(r'/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"', " ", text, flags=re.S).replace("\\\n", " ")
words = set(re.findall(r"\b[A-Za-z]\w*", "\n".join(re.findall(r"^#define .*", code, re.M))))

# A program cannot take these for itself: the languages' keywords, the C library's types and CUDA's names.
RESERVED = set("""alignof auto bool break case char class const constexpr const_cast continue decltype default define
    defined do double else enum extern false float for goto if inline int long mutable namespace noexcept nullptr operator
    reinterpret_cast return short signed sizeof static static_assert static_cast struct switch template true typedef typename
    union unsigned using void volatile while NULL offsetof size_t dim3 x y z""".split())
poisoned = sorted(word for word in words - RESERVED if not re.match(r"(?i)culi|cuda|u?int\d+_t$", word)
                  and word.count("_") < 5)  # a longer one is a sentence for a compiler to quote
assert {"error", "kernel", "config", "name"} <= set(poisoned)

LOOPS = """
CUDA_DEVICE_CODE(user_code, struct user_point { float user_x; };);
#define USER_SIDE 4
void user_loops(float *user_rows, int *user_bins, float user_best, int user_where) {
    CUDA_DO_ALL((user_b, user_t), (1, 1), (user_code, (int *, user_bins), (int, user_one, 1), CUDA_CAPTURE_MACRO(USER_SIDE)), {});
    CUDA_FOR_ALL((user_i, user_j), (2, 2), (CUDA_CAPTURE_CONSTANT(USER_SIDE), CUDA_REDUCE_AT(max, user_best, user_where),
                                            CUDA_REDUCE_EACH(min, user_rows, user_j), CUDA_REDUCE_ARRAY(sum, user_bins, 4)), {});
    CUDA_FOR_ALL((user_i), (2, 0), (CUDA_REDUCE(sum, user_best), CUDA_REDUCE(sum, user_rows)), {});
}
"""
USES = """
CUDA_KERNEL(user_fill, float *user_values, struct user_pair user_both);
CUDA_KERNEL(user_idle);
CUDA_KERNEL_TYPE(user_type, float *user_values, struct user_pair user_both);
CUDA_SYMBOL(user_table);
#ifdef __CUDACC__
__constant__ int user_table;
CUDA_SYMBOL_EXPORT(user_table);
__global__ void user_fill(float *, user_pair) {}
CUDA_KERNEL_EXPORT(user_fill);
#endif

const void *user_function(USER_NUMBER *user_values, struct user_pair user_both, cuda_launch_batch *user_batch) {
    user_type user_chosen = CUDA_KERNEL_REF(user_type, user_fill);
    cuda_launch_config user_config = CUDA_LAUNCH_CONFIG(CUDA_DIM3(1, 2), 32, 0, 0);
    CUDA_LAUNCH(user_fill, (CUDA_GRID_FOR(64), CUDA_BLOCK_AUTO), user_values, user_both);
    CUDA_LAUNCH_KERNEL(user_idle, user_config);
    CUDA_REQUIRE(CUDA_LAUNCH_TRY((user_chosen), (1, 1), 0, user_both));
    CUDA_REQUIRE(cuda_launch_batch_begin(user_batch, 0));
    CUDA_BATCH_CAPTURE_ONCE (user_batch, 0, user_values) {
        CUDA_LAUNCH(user_idle, (1, 1));
    }
    CUDA_REQUIRE(cuda_launch_batch_begin_while(user_batch, 0, 0, 1));
#ifdef __CUDACC__
    CUDA_LAUNCH(user_deduced, (1, 1), user_values);
#endif
    user_loops(0, 0, 0, 0);
    return user_values ? CUDA_KERNEL_HANDLE(user_fill) : CUDA_SYMBOL_HANDLE(user_table);
}
"""
BEFORE_ANY_DECLARATION = """
struct user_pair { int user_first; float user_second; };
#ifdef __CUDACC__
template <class user_any> __global__ void user_deduced(user_any *) {}
void user_first_launch(int *user_values) { CUDA_LAUNCH(user_deduced, (1, 1), user_values); }
#endif
"""
# Programs often define these before any header.
EARLIER = """N M K NX NY BLOCK SIZE TILE EXPORT UNKNOWN NUMBER ADDRESS OPAQUE DEBUG byte real bx by tx ty error warning
    match""".split()


def poisoning(first, headers, uses):
    return (first + "".join(f"#define {word} @\n" for word in EARLIER) + headers
            + "".join(f"#undef {word}\n#define {word} @\n" for word in poisoned) + uses
            + "".join(f"#undef {word}\n" for word in poisoned + EARLIER))


on_gpu = poisoning("#include <cuda_runtime_api.h>\n#include <math.h>\n#include <nvrtc.h>\n#include <pthread.h>\n",
                   "#include <cuda_launch_batch.h>\n#include <cuda_launch_inline.h>\n", BEFORE_ANY_DECLARATION + LOOPS + USES)
on_host = poisoning("#define CUDA_LAUNCH_ON_HOST\n#include <math.h>\n", "#include <cuda_launch_inline.h>\n", LOOPS)


def build(source, number):
    with tempfile.TemporaryDirectory() as scratch:
        path = pathlib.Path(scratch, {"c": "macros.c", "c++": "macros.cpp", "cuda": "macros.cu"}[language])
        path.write_text(source)
        return subprocess.run([*compiler, f"-I{include}", f"-DUSER_NUMBER={number}", "-c", path.name], cwd=scratch,
                              capture_output=True, text=True)


print(f"{len(poisoned)} words")
for source in [on_gpu] + [on_host] * (language != "cuda"):
    if (right := build(source, "float")).returncode:
        sys.exit(right.stderr[:8000])
if language == "c" and "incompatible pointer type" not in build(on_gpu, "double").stderr:
    sys.exit("a wrong pointer compiled")
