"""Usage: median.py LENGTHS_FILE...   For each compiler and language, the median error is at most 20 lines long."""
import collections
import json
import pathlib
import statistics
import sys

lengths = collections.defaultdict(list)
for path in sys.argv[1:]:
    for compiler, length in json.loads(pathlib.Path(path).read_text()).items():
        lengths[compiler].append(length)
for compiler, each in lengths.items():
    print(f"{compiler}: {len(each)} mistakes, median {statistics.median(each)} lines, at most {max(each)}")
sys.exit(not lengths or any(statistics.median(each) > 20 for each in lengths.values()))
