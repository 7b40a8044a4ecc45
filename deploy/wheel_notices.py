"""usage: wheel_notices.py WHEEL ENVIRONMENT...

Adds to WHEEL the licence notices of the libraries that the wheel carries. The notices come from the
conda packages in the ENVIRONMENT directories, from which the wheel was built. wheel.sh runs this.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from auditwheel.wheeltools import InWheel

# The conda package of each library whose code is in the wheel. SQLite uses zlib.
PACKAGES = (
    "jansson",
    "libhiredis",
    "libsqlite",
    "libuv",
    "libzlib",
    "msgpack-c",
    "openssl",
    "zstd",
)
# SQLite is in the public domain, and its package has no licence file.
PUBLIC_DOMAIN = "blessing"


def read_packages(environments: list[Path]) -> dict[str, Any]:
    """Returns conda's record of each installed package, by the package's name."""
    files = [file for environment in environments for file in environment.glob("conda-meta/*.json")]
    records = [json.loads(file.read_text()) for file in files]
    return {record["name"]: record for record in records}


def copy_notices(package: dict[str, Any], destination: Path) -> None:
    notices = Path(package["extracted_package_dir"]) / "info/licenses"
    if package["license"] == PUBLIC_DOMAIN:
        return
    if not notices.is_dir():
        sys.exit(f"{notices} is missing; delete .deps/wheel-libraries and .deps/old-msgpack")
    shutil.copytree(notices, destination / package["name"])


def main() -> None:
    wheel, *environments = map(Path, sys.argv[1:])
    packages = read_packages(environments)
    index = [
        "This wheel contains code from these libraries. Their notices are beside this file.",
        "",
    ]
    with InWheel(wheel, wheel) as root:
        (metadata,) = root.glob("*.dist-info")
        destination = metadata / "licenses/third-party"
        destination.mkdir(parents=True)
        for name in PACKAGES:
            copy_notices(packages[name], destination)
            index.append(f"{name} {packages[name]['version']}: {packages[name]['license']}")
        (destination / "README").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    main()
