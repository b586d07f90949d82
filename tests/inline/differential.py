"""Usage: differential.py SEED COUNT OUTPUT

Writes random loops for differential.c, each as plain C and as a CUDA_FOR_ALL with the same body. A body has no undefined
behaviour. Its sums are exact in any order, and it branches only on exact values, so the two must agree.
"""
import pathlib
import random
import sys

seed, count, output = int(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3])
rng = random.Random(seed)
pick = rng.choice


def integer(indices, depth=3):
    """Returns an expression whose size is below 2^17, by way of C's conversions and promotions."""
    if depth == 0:
        return pick(["whole[k]", "whole[(k + 7) % INPUTS]", f"({pick(indices)} % 1000)", "small", str(rng.randrange(1, 99))])
    a, b = integer(indices, depth - 1), integer(indices, rng.randrange(depth))
    return pick([f"(({a} + {b}) % 1000)", f"(int)((long){a} * {b} % 997)", f"(signed char)({a} - {b})", f"(unsigned char)({a} ^ {b})",
                 f"(int)((unsigned){a} / 3u % 65536u)", f"({a} / ({b} % 7 + 9))", f"(short)({a} | {b})", f"({a} >> 2)", f"abs((int){a})",
                 f"({a} < {b} + tame[k] ? {b} : {a})", f"(int)floor(tame[k] * 4)", f"(bool)({a} & {b})"])


def real():
    """Returns a positive double, which C computes from floats."""
    x, y = "tame[k]", "tame[(k + 1) % INPUTS]"
    return pick([f"exp({x})", f"log({x} + 2)", f"sqrt({x})", f"pow({x}, {y})", f"pow({x}, 3)", f"atan2({x}, {y})", f"hypot({x}, {y})",
                 f"fabs({x}) / {y}", f"fmax({x}, {y}) * {y}", f"fma({x}, {y}, {x})", f"cbrt({x})", f"ceil({x}) / {y}", f"tanh({x})"])


def extreme(target, kind):
    """Returns an operation, an earlier value and a statement, in one of the ways in which C programs find an extreme."""
    op, beats, start = pick([("max", ">", "-INFINITY"), ("min", "<", "INFINITY")])
    function = "f" + op + ("f" if kind == "float" else "")
    return op, *pick([(pick([start, "1"]), f"if (wild[k] {beats} {target}) {target} = wild[k];"),
                      (pick([start, "NAN"]), f"{target} = {function}({target}, wild[k]);"),
                      (pick([start, "1", "NAN"]), f"if (wild[k] {beats} {target} || isnan(wild[k])) {target} = wild[k];"),
                      ("NAN", f"if (isnan({target}) || wild[k] {beats} {target}) {target} = wild[k];")])


def extreme_with_place(target, place):
    """Returns an operation, an earlier value and place, and a statement."""
    op, beats, start = pick([("max", ">", "-INFINITY"), ("min", "<", "INFINITY")])
    earlier, earlier_place, data, test = pick([
        (pick([start, "1"]), pick(["-1", "0"]), "wild", f"wild[k] {beats} {target}"),
        (start, "-1", "masked", f"{place} < 0 || masked[k] {beats} {target}"),
        (start, "-1", "wild", f"wild[k] {beats} {target} || (isnan(wild[k]) && !isnan({target}))"),
        ("NAN", "-1", "wild", f"!isnan(wild[k]) && (isnan({target}) || wild[k] {beats} {target})")])
    return op, earlier, earlier_place, f"if ({test}) {target} = {data}[k], {place} = i;"


def reduction(number, indices, kept):
    """Returns the statements before the loop, a capture, a statement of the body, and the statements after the loop."""
    form = pick(["number", "pointer", "at", "each", "each", "array"])
    is_sum = form == "array" or (form != "at" and rng.random() < 0.5)
    kind = pick(["float", "double"] + ["long"] * is_sum)
    array = f"out->reduced[{number}].{ {'long': 'integers', 'float': 'floats', 'double': 'doubles'}[kind]}"
    name, place = f"r{number}", f"at{number}"
    is_number = form == "number" or (form == "at" and rng.random() < 0.5)
    subscript = {"each": kept, "array": f"abs((int){integer(indices, 2)}) % BINS"}.get(form)
    target = name if is_number else f"{name}[{subscript}]" if subscript else f"*{name}"
    if form == "at":
        op, earlier, earlier_place, statement = extreme_with_place(target, place)
    elif is_sum:
        op, earlier, statement = "sum", "5", f"{target} {pick(['+=', '-='])} ({kind})({integer(indices, 2)} % 8);"
    else:
        op, earlier, statement = extreme(target, kind)
    results = {"each": f"n[{indices.index(kept)}]", "array": "BINS"}.get(form, "1")
    before = f"for (int64_t j = 0; j < {results}; j++) {array}[j] = {earlier}; {kind} {'' if is_number else '*'}{name} = {'*' * is_number}{array};"
    after = f"*{array} = {name};" * is_number
    if form == "at":
        before += f" long {place} = {earlier_place};"
        after += f" *out->reduced[{number}].places = {place};"
    capture = {"at": f"CUDA_REDUCE_AT({op}, {name}, {place})", "each": f"CUDA_REDUCE_EACH({op}, {name}, {kept})",
               "array": f"CUDA_REDUCE_ARRAY(sum, {name}, BINS)"}.get(form, f"CUDA_REDUCE({op}, {name})")
    return before, capture, statement, after


def case(number):
    indices = ["x", "y", "z"][:rng.randint(1, 3)]
    kept = pick(indices)
    reductions = [reduction(r, indices, kept) for r in range(rng.randint(0, 4) if number > 3 else 4)]
    befores, captures, statements, afters = ([each[part] for each in reductions] for part in range(4))
    statements += [f"integers[i] = {integer(indices)};", f"reals[i] = {real()} + {real()};"]
    if rng.random() < 0.5:
        statements.append(f"if ({integer(indices, 2)} % 3 == 0) continue;")
    rng.shuffle(statements)
    element = {1: "x", 2: "y * nx + x", 3: "(z * ny + y) * nx + x"}[len(indices)]
    body = "\n            ".join([f"const int64_t i = {element}, k = i % INPUTS;", *statements])
    restrict = pick(["", "restrict "])
    loops = " ".join(f"for (int64_t {index} = 0; {index} < n[{axis}]; {index}++)" for axis, index in reversed(list(enumerate(indices))))
    return len(indices), f"""
static void case_{number}(bool plainly, const int64_t *n, const struct inputs *in, const struct outputs *out) {{
    const int *{restrict}whole = in->whole;
    const float *{restrict}tame = in->tame, *{restrict}masked = in->masked, *{restrict}wild = in->wild;
    long *{restrict}integers = out->integers;
    double *{restrict}reals = out->reals;
    const int64_t nx = n[0], ny = n[1];
    const {pick(["signed char", "unsigned char", "short", "bool"])} small = {rng.randrange(1, 100)};
    {" ".join(befores)}
    if (plainly)
        {loops} {{
            {body}
        }}
    else
        CUDA_FOR_ALL(({", ".join(indices)}), ({", ".join(f"n[{axis}]" for axis in range(len(indices)))}),
                     (whole, tame, masked, wild, integers, reals, nx, ny, small, CUDA_CAPTURE_CONSTANT(INPUTS), CUDA_CAPTURE_CONSTANT(BINS),
                      {", ".join(captures)}), {{
            {body}
        }});
    {" ".join(afters)}
}}
"""


cases = [case(number) for number in range(count)]
table = "".join(f"    {{{rank}, case_{number}}},\n" for number, (rank, _) in enumerate(cases))
output.write_text(f'/* Written by differential.py, with the seed {seed}. */\n#include "differential.h"\n' + "".join(text for _, text in cases)
                  + f"\nconst struct differential_case differential_cases[] = {{\n{table}}};\nconst int differential_count = {count};\n")
