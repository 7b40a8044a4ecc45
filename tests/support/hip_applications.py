"""Generates random programs for hiprtc, with Clang's options and ways to observe a file's name."""

from dataclasses import replace

from applications import DECLARATIONS, MISTAKES, STATEMENTS, Application

TARGETS = ("gfx90a", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx90a:xnack-")
# Options with which hiprtc compiles may use snapshots. "|" and newlines separate the choices.
ORDINARY_OPTIONS = """-O0|-O1|-O2|-Os|-Ofast|-ffast-math|-ffp-contract=off|-munsafe-fp-atomics|-w
-Wall|-Wall -Wextra|-Werror|-Wno-unused-value|-ferror-limit=1|-std=c++20|-fno-gpu-rdc|-mcumode
-fgpu-flush-denormals-to-zero|-fno-strict-aliasing|-fno-unroll-loops|-ftemplate-depth=99
-mllvm -amdgpu-early-inline-all=true|-mcode-object-version=4|--gpu-max-threads-per-block=256
-DTWICE=1 -DTWICE=2|-D SPLIT=2|-UTILE|-DCALL(x)=x|-I.|-I./|-isystem .|-iquote .|-include plain.h
-include macros.h|-nostdinc|--offload-arch=gfx908"""
OTHER_OPTIONS = """-Wunused-macros|-Werror=unused-macros|-Weverything|-Wshadow|-pedantic
-fmessage-length=40|-fmessage-length=70|-fdiagnostics-absolute-paths|-fno-caret-diagnostics
-fdiagnostics-format=msvc|-fdiagnostics-print-source-range-info|-fdiagnostics-parseable-fixits
-fcolor-diagnostics|-fno-diagnostics-show-option|-Xclang -fno-diagnostics-use-presumed-location
-frecord-command-line|-g -grecord-command-line|-g|-gline-tables-only|-g -gembed-source|-gdwarf-4
-Xclang -debug-info-kind=limited -Xclang -dwarf-version=5|-Xclang -debug-info-kind=line-tables-only
-fgpu-rdc|-fgpu-rdc -g|-fgpu-rdc -frecord-command-line|-Rpass=inline|-ffile-reproducible
-ffile-prefix-map=/tmp=/elsewhere|-fmacro-prefix-map=/tmp=.|-funique-internal-linkage-names
-Wp,-DPASSED=1|-fno-such-option"""

# The text of a small hiprtc_runtime.h. Such a file in the working directory replaces hiprtc's own,
# which takes most of a compile's time.
SMALL_RUNTIME = "".join(
    f"#define __{name}__ __attribute__(({name}))\n"
    for name in ("global", "device", "host", "shared")
)
ASSERT = "-Dassert(x)=((x) ? (void)0 : (void)(*(const char *volatile *)8 = __FILE__))"
CALLER = """#pragma once
#include "names.h"
namespace std { struct source_location { struct __impl {
    const char *_M_file_name, *_M_function_name; unsigned _M_line, _M_column;
}; }; }
constexpr unsigned caller(const char *file = __builtin_FILE()) { return fold(file); }
constexpr unsigned place(const std::source_location::__impl *at = __builtin_source_location()) {
    return fold(at->_M_file_name) + at->_M_line + at->_M_column;
}
"""
# Each item declares something, and defines PLACE as a value that depends on the declaration's
# source position. A kernel uses PLACE later.
PLACES = tuple(
    f'{declaration}\n\\#include "caller.h"\n\\#undef PLACE\n\\#define PLACE ({value})\n'
    for declaration, value in (
        ("enum { A# };", "name_of(A#)"),
        ("struct { int i; } typedef *B#;", "name_of<B#>()"),
        ("struct C# { union { int i; } u; };", "name_of<decltype(C#::u)>()"),
        ("constexpr auto d# = [] {};", "name_of<decltype(d#)>()"),
        ("template <class T> constexpr auto e#() { return [] {}; }", "name_of(e#<int>())"),
        ("template <class T> constexpr auto f#() { return __builtin_FILE(); }", "fold(f#<int>())"),
        ("constexpr auto g#() { return __builtin_FILE_NAME(); }", "fold(g#())"),
        ("struct H# { const char *file = __builtin_FILE(); };", "fold(H#().file)"),
        ("\\#define I# [] {}", "name_of(I#)"),
        ("\\#define J# __BASE_FILE__", "fold(J#)"),
        ("", "caller() + place()"),
    )
)
OWN_DECLARATIONS = (
    '\\#include "caller.h"\n__device__ unsigned at#() { return caller() + place(); }\n',
    '\\#include "base.h"\n',
    '\\#include "./plain.h"\n',
    '\\#line 9 "./a//b.cu"\n__device__ const char *moved#() { return __FILE__; }\n',
    "\\#define NEVER_USED# 1\n\\#define NOR_THIS# 2\n",
    '\\#pragma clang diagnostic warning "-Wunused-macros"\n',
    '[[clang::annotate("a")]] __device__ int annotated#;\n',
    "static __device__ int __attribute__((used)) kept# = __COUNTER__;\n",
)
OWN_STATEMENTS = (
    *["\n\\#ifdef PLACE\n*p += PLACE;\n\\#endif\n"] * 8,
    "*s = __builtin_FILE();",
    "if (*p == 7);",
    "*p = short(70000 +\n 1);",
    "*p += sizeof(__FILE_NAME__) + __builtin_COLUMN();",
    "\n\\#ifdef TILE\n*p += 1 / (TILE - TILE);\n\\#endif\n",
)
OWN_MISTAKES = (
    '__global__ void bad() { asm volatile("no_such_instruction"); }\n',
    '__global__ void bad() { asm volatile("" :: "v"(1), "I"(1000)); }\n',
    "__device__ int absent(); __global__ void bad() { absent(); }\n",
    'int *wrong = 1.5 +\n#include "undoes.h"\n 1.5;\n',
    "enum { WRONG }; int *wrong = WRONG;\n",
)


def choices(text):
    return [tuple(options.split()) for options in text.replace("\n", "|").split("|")]


def random_options(generator):
    chosen = generator.sample(choices(ORDINARY_OPTIONS), generator.choice([0, 1, 2, 3]))
    chosen += generator.sample(choices(OTHER_OPTIONS), generator.choice([0, 0, 0, 1, 2]))
    generator.shuffle(chosen)
    # Without -cuid, hiprtc picks a random unit id.
    first = (f"--offload-arch={generator.choice(TARGETS)}", "-cuid=given", "-std=c++17", ASSERT)
    return (*first, *(word for options in chosen for word in options))


class HipApplication(Application):
    kernel_count = 10
    declarations = (*DECLARATIONS, *PLACES, *PLACES, *OWN_DECLARATIONS)
    statements = (*STATEMENTS, *OWN_STATEMENTS)
    mistakes = (*MISTAKES, *OWN_MISTAKES)
    expression_counts = (0, 0, 0, 0, 1, 1, 1, 3)

    def __init__(self, generator, directory):
        super().__init__(generator, random_options(generator), directory)
        self.headers["caller.h"] = CALLER
        self.headers["base.h"] = "#pragma once\n__device__ char base[] = __BASE_FILE__;\n"
        self.write_headers()
        if generator.random() < 0.75:
            (directory / "hiprtc_runtime.h").write_text(SMALL_RUNTIME)
        self.extension = generator.choice([".cu", ".cu", ".hip", ".hsaco.cu", ".bc", ""])
        self.only_name = super().name() if generator.random() < 0.4 else None

    def name(self):
        return self.only_name or super().name()

    def request(self):
        """Returns a request with no repeated name expression, which hiprtc would refuse.

        Now and then, the -D options come first.
        """
        request = super().request()
        request = replace(request, expressions=tuple(dict.fromkeys(request.expressions)))
        if self.random.random() < 0.7:
            return request
        count = len(self.options)
        return replace(request, options=request.options[count:] + request.options[:count])
