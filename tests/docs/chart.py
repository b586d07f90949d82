"""Usage: chart.py SCRIPT   The README's chart takes each bar from the right row and column, and draws it to scale."""
import subprocess
import sys
from xml.etree import ElementTree

LOG = """\
Made-up <GPU>, cudart 13000, driver 13000
chevrons, cudaGetLastError       4000      1.000     1.050
CUDA_LAUNCH                      3000      0.750     0.790
CUDA_LAUNCH, timed again         3100      0.775     0.810
10 launches a step                         11       12       13 |   0.85  1.083
100 launches a step                      3600     1000     1200 |   3.00  1.200
100 launches a step, new arguments         21       22       23 |   0.91  1.045
10 lanes                                 4400      300      200 |  22.00  0.667
100 lanes                                4400       31       32 | 137.50  1.032
"""


def chart(log):
    return subprocess.run([sys.executable, sys.argv[1]], input=log.encode(), capture_output=True)


shapes = ElementTree.fromstring(chart(LOG).stdout)
assert [bar.get("width") for bar in shapes.findall("{*}rect")[1:]] == ["360", "270", "324", "90", "108", "18"]
labels = [text.text for text in shapes.findall("{*}text")]
assert labels[-3:] == ["a batch in 10 lanes", "0.20 µs", "Made-up <GPU>. Shorter is better."], labels

for log in [LOG.replace("10 lanes", "ten lanes"), LOG + LOG.replace("4000", "4100")]:
    refused = chart(log)
    assert refused.returncode == 1 and b"give one run of each" in refused.stderr and not refused.stdout, refused
