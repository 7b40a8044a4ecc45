#!/usr/bin/env bash
# Prints the Markdown of one man page, for go-md2man: the template, with each @PART@ filled in from
# the programs' --help, the header or the reference, so that no page can become outdated.
#
#     assemble.sh TEMPLATE WARMJIT WARMJITD VERSION
set -euo pipefail

template=$1 warmjit=$2 warmjitd=$3 version=$4
root=$(dirname "${BASH_SOURCE[0]}")/..

# Turns --help text into Markdown. Each option becomes a definition. An example is indented by four
# spaces, and so is a code block already.
help_as_markdown() {
    sed -E -e '/^    [^ ]/b' \
        -e 's/[][*_<>\\]/\\&/g' \
        -e 's/^Usage: (.*)/**\1**/' \
        -e 's/^  (-[^ ]+( [^ ]+)*)  +/\n**\1**\n: /' \
        -e 's/^ +//'
}

# Prints a page of docs/reference. Its tables are too wide for a terminal, so each row becomes a
# definition, and a middle column is taken as a default value. The title is dropped, and so is each
# table's heading unless the heading names a type. A link to another page becomes that page's name.
reference_as_markdown() {
    sed -E -e '1d' \
        -e 's/^#/##/' \
        -e '/^\| /{N;s/^\| (.wj_[a-z]+.) .*\n\|-.*/The values of \1:\n/;/\n$/b;/\n\|-/d;P;D}' \
        "$root/docs/reference/$1" |
        sed -E -e 's/\[([^]]*)\]\(([^)#]+)[^)]*\)/\1 (\2)/g' \
            -e 's/\[([^]]*)\]\(#[^)]*\)/\1/g' \
            -e 's/^\| (.*) \| (.*) \| (.*) \|$/\1\n: \3. Default: \2\n/' \
            -e 's/^\| (.*) \| (.*) \|$/\1\n: \2\n/'
}

summaries() {
    "$warmjit" --help | sed -En 's/^  ([a-z]+) +(.*)/**\1**\n: \2\n/p'
}

commands() {
    local names name
    names=$("$warmjit" --help | sed -En 's/^  ([a-z]+) .*/\1/p')
    for name in $names; do
        printf '\n### %s\n\n' "$name"
        "$warmjit" help "$name" | help_as_markdown
    done
}

prototypes() {
    awk '/^WJ_API /, /;/' "$root/include/warmjit/warmjit.h" |
        sed -E -e 's/^WJ_API //' -e 's/^ +/    /' -e 's/;.*/;/'
}

while IFS= read -r line; do
    case $line in
    @SUMMARIES@) summaries ;;
    @COMMANDS@) commands ;;
    @DAEMON_HELP@) "$warmjitd" --help | help_as_markdown ;;
    @PROTOTYPES@) prototypes ;;
    @SETTINGS@) reference_as_markdown settings.md ;;
    @C_API@) reference_as_markdown c-api.md ;;
    *) printf '%s\n' "${line//@VERSION@/$version}" ;;
    esac
done <"$template"
