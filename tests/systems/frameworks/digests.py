"""Each program here compiles with a real framework and no GPU, and prints its images' digests.

The framework's own cache goes in the working directory.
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
    """But for the process id that nvcc leaves in each."""
    for path in sorted(Path().rglob(pattern)):
        show(re.sub(rb"tmpxft_[0-9a-f]{8}", b"", path.read_bytes()))


def show_instructions(cubin):
    """For one that has a random directory or a process id in its other sections."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(cubin)
        sections = subprocess.check_output(["readelf", "-SW", file.name], text=True)
    places = re.findall(r"\.text\S* +PROGBITS +\w+ (\w+) (\w+)", sections)
    show(b"".join(cubin[int(at, 16) :][: int(size, 16)] for at, size in places))
