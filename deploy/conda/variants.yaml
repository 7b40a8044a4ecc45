# What conda-forge's own pinnings would give: its compiler, and the glibc of RHEL 8.
c_compiler: [gcc]
c_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
