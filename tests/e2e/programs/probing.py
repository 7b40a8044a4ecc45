"""Finds headers as Jitify does: compiles, adds the header that was missing, and compiles again.

probing.py LIBRARY DIRECTORY_OF_HEADERS
"""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "support"))
from nvrtc import Nvrtc, Request

nvrtc, store, headers = Nvrtc(Path(sys.argv[1]).parent), Path(sys.argv[2]), ()
SOURCE = '#include "h0.h"\nextern "C" __global__ void probe(int *p) { *p = LAST; }\n'
while (answer := nvrtc.compile(Request(SOURCE, name=None, headers=headers))).status:
    name = re.search(rb'source file "(.*?)"', answer.log)[1].decode()
    headers += ((name, (store / name).read_text()),)
    print(answer.status, answer.log)
print(answer.outputs)
