# Pins the compiler and glibc for recipe.yaml as conda-forge would. The glibc is that of RHEL 8.
c_compiler: [gcc]
c_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
