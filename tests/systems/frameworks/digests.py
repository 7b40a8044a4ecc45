"""Prints digests of compiled code, for the programs in this directory.

Each program compiles with a real framework and no GPU, and keeps the framework's own cache in the
working directory.
"""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path


def show(image):
    image = image.encode() if isinstance(image, str) else bytes(image)
    assert image
    print("image", hashlib.sha256(image).hexdigest())


def show_objects(pattern):
    """Prints a digest of each matching object file, less the process id that nvcc puts there."""
    for path in sorted(Path().rglob(pattern)):
        show(re.sub(rb"tmpxft_[0-9a-f]{8}", b"", path.read_bytes()))


def show_instructions(cubin):
    """Prints a digest of only the instructions, for a cubin that has random names elsewhere."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(cubin)
        sections = subprocess.check_output(["readelf", "-SW", file.name], text=True)
    places = re.findall(r"\.text\S* +PROGBITS +\w+ (\w+) (\w+)", sections)
    show(b"".join(cubin[int(at, 16) :][: int(size, 16)] for at, size in places))
