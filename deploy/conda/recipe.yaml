# The conda recipe, for rattler-build. `make conda-package` builds the package from this checkout,
# and tests the package.
package:
  name: warmjit
  version: "0.3.0"

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build --parallel "$CPU_COUNT"
    - cmake --install build
  prefix_detection:
    # The binaries find each other by relative paths, and use the compiled-in prefix only as a last
    # resort, so conda need not rewrite that prefix.
    ignore_binary_files: true

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - cmake >=3.18
    - go-md2man
    - ninja
    - pkg-config
  host:
    - libuv >=1.40
    - libsqlite >=3.26
    - openssl >=1.1.1,<4  # with OpenSSL 4, warmjit would conflict with packages that need 3
    - zstd >=1.4
    - jansson >=2.7
    - libhiredis >=0.13
    - libmsgpack-c >=3.1
    - libcurl >=7.61

tests:
  - package_contents:
      bin: [warmjit, warmjitd, warmjit-worker]
      lib: [warmjit, warmjit-shim]
      include: [warmjit/warmjit.h]
      files: [lib/warmjit/tracer.so, lib/pkgconfig/warmjit.pc, share/man/man1/warmjit.1]
  - requirements:
      run: [cuda-nvrtc]
    files:
      recipe: [test.sh]
    script: bash test.sh

about:
  summary: A compile server for GPU kernels that are compiled at run time
  license: Apache-2.0
  license_file: LICENSE
