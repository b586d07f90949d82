"""Scales an array of CuPy's or PyTorch's with gpu_scale, and checks it. Usage: try_it.py cupy|torch"""

import importlib
import sys

import gpu_scale


def main(name: str) -> None:
    library = importlib.import_module(name)
    place = {"device": "cuda"} if name == "torch" else {}
    array = library.arange(100_000, dtype=library.float64, **place)

    try:
        gpu_scale.scale(array, 3, 2048)
        sys.exit("a block of 2048 threads raised nothing")
    except RuntimeError as error:
        print(f"caught: {error}")

    gpu_scale.scale(array, 3)
    if array.tolist() != [3.0 * i for i in range(100_000)]:
        sys.exit("the answer is wrong")
    print(f"the {name} array is right")


if __name__ == "__main__":
    main(sys.argv[1])
