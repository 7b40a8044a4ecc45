# The Spack recipe for warmjit. docs/reference/install.md shows how to use it.
from pathlib import Path

from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Warmjit(CMakePackage):
    """A compile server for GPU kernels that are compiled at run time."""

    # Spack fetches the source from the git checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("manual", default=True, description="Make the man pages and shell completions")

    requires("platform=linux", msg="warmjit runs only on Linux")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")

    # NVRTC, nvJitLink and hiprtc are found at run time, so neither cuda nor hip is a dependency.
    depends_on("libuv@1.40:")
    depends_on("sqlite@3.26:")
    depends_on("openssl@1.1.1:")
    depends_on("zstd@1.4:")
    depends_on("jansson@2.7:")
    depends_on("hiredis@0.13:")
    depends_on("msgpack-c@3.1:")
    depends_on("curl@7.61:")

    def cmake_args(self):
        return [self.define_from_variant("WARMJIT_MANUAL", "manual")]
