"""Random series of kernels for nvcc: a project whose source changes only after its includes."""

from nvcc_projects import DEVICE_PARTS, FAULTS, TERMS, Project

MORE_OPTIONS = (
    ["-std=c++14"],
    ["-std=c++20"],
    ["--extended-lambda", "--expt-relaxed-constexpr"],
    ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"],
    ["--threads=2"],
    ["-Werror=cross-execution-space-call"],
    ["-include", "limits.h"],
    ["-Xcompiler=-H"],
    ["-Xcompiler=-C"],
    ["-Xcompiler=-Wunused-macros"],
)
# Text for before the last include, and so for inside the snapshot.
EARLY_PARTS = (
    "__device__ int external(int x) { return x + __COUNTER__; }",
    "int host_external = EXTRA;",
    "static __device__ int warns(int x) { int unused; return x; }",
    "namespace { __device__ int early_hidden = __LINE__; }",
    "template <class T> struct Box { T x; __device__ T get() { int idle; return x; } };",
    "#pragma nv_diag_suppress 177",
    '#pragma GCC diagnostic error "-Wunused-variable"',
    "#pragma pack(push, 1)",
    "#warning early",
    '#pragma message "early"',
    '#pragma push_macro("H")',
    "#define LONG_MACRO(x) \\\n    ((x) + 1)",
    "/* a comment\n   of two lines */",
    "#include <math.h>",
    "#include <type_traits>",
)
LATE_PARTS = (
    *DEVICE_PARTS[:-1],
    "__global__ void size(int *p) {{ struct {{ char c; int i; }} s; *p = sizeof s+__COUNTER__; }}",
    "__device__ int table[] = {{{number}, __LINE__}};",
    "int host_function() {{ int unused; return {number}; }}",
    '__global__ void prints() {{ printf("%d \u00e9\\n", {number}); }}',
    "template <class F> __global__ void apply(F f) {{ f(); }}\n#ifdef __CUDACC_EXTENDED_LAMBDA__\n"
    "void launch() {{ apply<<<1, 1>>>([] __device__() {{ return {number}; }}); }}\n#endif",
    "#ifndef __CUDA_ARCH__\nstatic int host_only() {{ int idle; return 1; }}\n#endif",
    "#include <float.h>\n#include <h.h>",
    '#pragma pop_macro("H")',
    "#define S 77",
    '#line 500 "elsewhere.cu"',
    "#pragma once",
)
LATE_FAULTS = (
    *FAULTS,
    DEVICE_PARTS[-1],
    "#ifndef __CUDA_ARCH__\nwhat;\n#endif",
    "#if 1",
    "/* open",
    "void f() {",
)
ENDINGS = ("\n", "\n", "\n", "", "\r\n", "\n\n\n", "\n// the end", " \\\n")


class Series(Project):
    EXTENSIONS = (".cu",)

    def __init__(self, root, tools, generator):
        self.start = None
        super().__init__(root, tools, generator)
        if generator.random() < 0.5:
            self.options += generator.choice(MORE_OPTIONS)
        if any(word.startswith("-gencode") for word in self.options):
            self.options = [word for word in self.options if not word.startswith("-arch")]
            self.mode = self.mode if self.makes_object else "-fatbin"
            self.options.append("--no-compress")
        # nvcc 12.4 refuses the seed, and an option that names each new directory leaves nothing
        # to share.
        useless = ["-frandom-seed=3", *["-I{source}-include"] * self.in_scratch]
        self.options = [word for word in self.options if word not in useless] + ["-DSWEPT=0"]
        self.variables = {}

    def _make_start(self):
        lines = self._make_includes()
        if self.random.random() < 0.2:
            lines.append("enum { EARLY_SWEPT = SWEPT };")
        lines += self.random.sample(EARLY_PARTS, self.random.randrange(4))
        lines.append(
            self.random.choice(
                ["#include <stddef.h>", "#include <h.h>", "#include <stdint.h> // last"]
            )
        )
        return self.random.choice(["\n"] * 4 + ["\r\n"]).join([*lines, ""])

    def _make_text(self):
        self.start = self.start or self._make_start()
        number = self.random.getrandbits(20)
        terms = self.random.sample(TERMS, self.random.choice([0, 0, 0, 1]))
        lines = [self._make_value("SWEPT", str(number), *terms)]
        lines.append(
            "static __global__ void first() {}"
        )  # no include after this is in the snapshot
        for part in self.random.sample(LATE_PARTS, self.random.randrange(1, 5)):
            lines.append(part if part in DEVICE_PARTS else part.format(number=number))
        if self.makes_object:
            lines.append(self._make_report())
        if self.random.random() < 0.1:
            lines.append(self.random.choice(LATE_FAULTS))
        return self.start + "\n".join(lines) + self.random.choice(ENDINGS)

    def change(self):
        """Writes the next kernel. Sometimes makes another change too, and returns that."""
        self.text = self._make_text()
        name = None
        if self.in_scratch:
            self._place_source()
        self.source.write_bytes(self.text.encode())
        if self.random.random() < 0.1:
            self.options[-1] = name = f"-DSWEPT={self.random.randrange(3)}"
        elif self.random.random() < 0.1:
            name = super().change()
            self.output_name = self.output_name and "result"
        return name
