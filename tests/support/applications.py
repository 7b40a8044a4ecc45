"""Generates random programs that start with the same text, as an application's kernels do."""

import string

from nvrtc import Request

# A header of functions that hash a file's or type's name, so that the name shows in the code. The
# hash skips hex digits, since hiprtc's paths contain random ones.
NAMES = """#pragma once
__host__ __device__ constexpr unsigned fold(const char *s) {
    unsigned sum = 0;
    for (; *s; s++)
        sum = 31 * sum + ((*s >= '0' && *s <= '9') || (*s >= 'a' && *s <= 'f') ? 0 : *s);
    return sum;
}
template <class T> __host__ __device__ constexpr unsigned name_of() {
    return fold(__PRETTY_FUNCTION__) + sizeof(__PRETTY_FUNCTION__);
}
template <class T> __device__ unsigned name_of(T) { return name_of<T>(); }
enum { IN_HEADER };
"""
HEADERS = {
    "plain.h": "#pragma once\ntemplate <class T> __device__ T twice(T x) { return x + x; }\n",
    "warns.h": "#pragma once\ninline __device__ int warns(int x) { int idle; x == 1; return x; }\n",
    "hidden.h": "#pragma once\nnamespace { __device__ int hidden = 3; }\n"
    "__device__ int shown() { return hidden++; }\n",
    "macros.h": "#define WHERE __FILE__\n#define JOIN(a, b) a##b\n#define SAY(x) #x\n",
    "asks.h": "#ifdef ASKED\n#define ANSWER ASKED\n#else\n#define ANSWER 0\n#endif\n",
    "pastes.h": "#define PASTE(a, b) a##b\n#if PASTE(PAS, TED) > 1\n#define MANY 1\n#endif\n",
    "undoes.h": "#undef UNDONE\n",
    "pushes.h": '#pragma push_macro("TILE")\n#pragma pop_macro("TILE")\n',
    "packs.h": "#pragma pack(push, 2)\n",
    "names.h": NAMES,
    "broken.h": "#ifndef BROKEN_H\n#define BROKEN_H\nint broken = ;\n#endif\n",
}
# Code that takes long enough to compile that a snapshot taken after it is worth keeping.
BULK = "".join(
    f"template <class T> struct Bulk#_{i} {{ T a, b; __device__ T f() {{ return a * b; }} }};"
    f' static_assert(sizeof(Bulk#_{i}<int>) == 8, "");\n'
    for i in range(250)
)
MACROS = ("TILE", "N", "block_size_x", "ASKED", "PASTED", "UNDONE", "UNNAMED")
VALUES = ("=1", "=2", "=(3 + 4)", "=-5", "", "=0x10")

# Macros for the #defines that open a source. Some are -D options too, and headers name some.
LEADING_MACROS = ("LEADING", "grid_size_x", "LEADING", *MACROS)
LEADING_VALUES = (" 1", " 2", " 64", "  (3 + 4) ", " -5", " 1 // said", " N + 1", " __LINE__")
# What follows those #defines.
AFTER_LEADING = ("", "", "#line 1\n", "#line 1\n", "#line 900\n", "#define CALLED(x) x + LEADING\n")

# In each declaration, # stands for a unique number, and \# for a literal #.
DECLARATIONS = (
    "// a comment, with TILE in it\n",
    "/* one over\n   two lines */\n",
    "\n\n",
    "__device__ int f#(int x) { return x + __LINE__; }\n",
    "static __device__ int unused#(int x) { int idle; return x; } // draws warnings\n",
    "static __device__ int counter# = 4;\n__device__ int next#() { return counter#++; }\n",
    "namespace {\n__device__ int inner#;\n}\n__device__ int get#() { return inner#++; }\n",
    "__device__ int lambda#(int x) { return [=](int y) { return x * y; }(x); }\n",
    "__device__ const char *file#() { return __FILE__; }\n",
    "__device__ int size#() { return sizeof(__FILE__); }\n",
    "__device__ void checks#(int x) { assert(x > 0); }\n",
    "struct S# { char c; int i; };\r\n__device__ int packed#() { return sizeof(S#); }\r\n",
    '__device__ const char raw#[] = R"(\n};\n\\#include "plain.h"\n)";\n',
    "\\#define SPLICED# 1 + \\\n 2\n",
    "\\#if 0\n};\n\\#include <absent.h>\n\\#endif\n",
    "\\#ifdef TILE\n__device__ int tile#() { return TILE; }\n\\#endif\n",
    "\\#ifndef N\n\\#define N 7\n\\#endif\n",
    '\\#pragma message "said #"\n',
    '\\#line 700 "generated.cu"\n',
    "\\#line 3\n",
    "\\#ifdef LEADING\n__device__ short leads#() { return 70000 * LEADING; }\n\\#endif\n",
    '\\#include "names.h"\nenum { E# };\n'
    "__device__ unsigned enum#() { return name_of(E#) + name_of(IN_HEADER); }\n",
    '\\#include "names.h"\nconstexpr unsigned folded# = fold(__FILE__);\n'
    "__device__ unsigned get_folded#() { return folded#; }\n",
)
# Ways for k.cu to include itself. The test must write a base.h that includes __BASE_FILE__.
SELF_INCLUSIONS = {
    "by name": '#define SELF "k.cu"\n#include SELF',
    "by __FILE__": "#define SELF __FILE__\n#include SELF",
    "by a header": "#include <base.h>",
}
STATEMENTS = (
    "*p += __LINE__;",
    "*s = __FILE__;",
    "int idle#;",
    "*p == 2;",
    "*p = [&](int x) { return x * n; }(*p);",
    "assert(*p != 9);",
    "static __shared__ int tile#[4]; tile#[*p & 3] = n; *p = tile#[1];",
    "struct L# { char c; int i; }; *p += sizeof(L#);",
    *(
        f"\n\\#ifdef {name}\n*p += {name};\n\\#endif\n"
        for name in (*LEADING_MACROS[:-1], "ANSWER", "MANY")
    ),
)
MISTAKES = (
    "int wrong = undeclared;\n",
    '#include "absent.h"\n',
    "/* never closed\n",
    "#if 1\n",
    "#define TILE 99\n",
    "#define LEADING 99\n",
    "#error said so\n",
    '#include "broken.h"\n',
)


class Application:
    """Generates kernels that have the same options and headers, and share parts of one preamble."""

    kernel_count = 6
    declarations = DECLARATIONS
    statements = STATEMENTS
    mistakes = MISTAKES
    expression_counts = (0, 0, 1, 4)

    def __init__(self, generator, options, directory):
        self.random, self.options, self.directory = generator, options, directory
        self.count = 0
        self.headers = dict(HEADERS)
        self.preamble = [self.piece() for _ in range(generator.randint(0, 9))]
        self.macros = generator.sample(MACROS, generator.randint(0, 3))
        count = generator.choice([0, 1, 2, 4])
        self.leading = {name: self.value() for name in generator.sample(LEADING_MACROS, count)}
        self.after_leading = generator.choice(AFTER_LEADING)
        self.folder = generator.choice(["", "", "src/", f"{directory}/", "./", "a//b/./", "a/../"])
        self.extension = generator.choice([".cu", ".cu", ".cubin.cu", ""])
        self.in_memory = generator.random() < 0.5
        self.write_headers()

    def write_headers(self):
        for name, text in self.headers.items():
            (self.directory / name).write_text(text)

    def numbered(self, text):
        self.count += 1
        return "#".join(part.replace("#", str(self.count)) for part in text.split("\\#"))

    def piece(self):
        kind = self.random.random()
        if kind < 0.25:
            self.headers[name := f"bulk{len(self.headers)}.h"] = self.numbered(BULK)
            return f'#include "{name}"\n'
        if kind < 0.35:
            return self.numbered(BULK)
        if kind < 0.6:
            return f'#include "{self.random.choice(list(HEADERS)[:-1])}"\n'
        return self.numbered(self.random.choice(self.declarations))

    def value(self):
        return self.random.choice(LEADING_VALUES)

    def opening(self):
        """Returns the #defines that open a source, as an autotuner writes them."""
        for name in self.leading:
            if self.random.random() < 0.4:
                self.leading[name] = self.value()
        lines = [f"#define {name}{value}\n" for name, value in self.leading.items()]
        if self.random.random() < 0.2:
            self.random.shuffle(lines)
        if lines and self.random.random() < 0.1:
            lines[0] = "\n"
        return "".join(lines) + self.after_leading

    def name(self):
        length = self.random.choice([1, 2, 5, 8, 8, 20, 40, 40, 128, 140])
        letters = (
            string.ascii_letters
            + string.digits
            + self.random.choice([""] * 4 + ["_-+"] * 4 + [".", " é"])
        )
        stem = self.random.choice(letters[:52]) + "".join(
            self.random.choices(letters, k=length - 1)
        )
        return self.folder + stem + self.extension

    def request(self):
        choose, chance = self.random.choice, self.random.random
        shared = len(self.preamble) if chance() < 0.7 else choose(range(len(self.preamble) + 1))
        own = [self.numbered(choose(self.declarations)) for _ in range(choose([0, 0, 1, 2]))]
        body = " ".join(self.numbered(choose(self.statements)) for _ in range(choose(range(1, 6))))
        source = "".join([self.opening(), *self.preamble[:shared], *own]) + (
            f"template <int n> __global__ void k(int *p, const char **s) {{ {body} }}\n"
            f"__global__ void first(int *p, const char **s) {{ const int n = 0; {body} }}"
        )
        source += (
            "\n" + choose(self.mistakes) if chance() < 0.15 else choose(["\n", "\n", "", "\r\n"])
        )
        defines = [f"-D{name}{choose(VALUES)}" for name in self.macros if chance() < 0.9]
        expressions = ["k<1>", "k<2>", "k<1 + 1>", "first", "&k<-3>"] + ["absent"] * (
            chance() < 0.1
        )
        return Request(
            source,
            (*self.options, f"-I{self.directory}", *defines),
            self.name(),
            tuple(self.headers.items()) if self.in_memory else (),
            tuple(self.random.choices(expressions, k=choose(self.expression_counts))),
            self.directory,
        )


def including_itself(inclusion: str) -> str:
    """Returns a source whose kernel has the wrong value if -DTILE_Z takes effect a second time."""
    first_pass = f"#define AGAIN\n#undef TILE_Z\n#define TILE_Z 9\n{inclusion}"
    second_pass = "__global__ void k(int *p) { *p = TILE_Z; }"
    return f"#ifndef AGAIN\n{first_pass}\n#else\n{second_pass}\n#endif\n"
