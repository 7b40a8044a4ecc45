#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh BUILD SECONDS|short [TARGET]...
#
# Runs each libFuzzer target, or the targets named, for SECONDS, and adds to the corpus in BUILD. A
# short run makes a fixed number of repeatable mutations, starting from the seeds alone.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cd "$1/tests/fuzz"
length=$2
targets=("${@:3}")
if ((${#targets[@]} == 0)); then
    targets=("$here"/fuzz_*.c)
    targets=("${targets[@]##*/fuzz_}")
    targets=("${targets[@]%.c}")
fi

rm -rf seeds short
cp -r "$here/seeds" .
cp -r "$here/../compat/1/later/report" seeds
(cd seeds && ../write_seeds)
mkdir seeds/history
for frame in seeds/frame/*; do
    cat "$frame" "$frame" >"seeds/history/${frame##*/}"
done

for target in "${targets[@]}"; do
    options=(-max_len=2048 -timeout=60 -print_final_stats=1 "-artifact_prefix=$PWD/$target-")
    [[ -f $here/$target.dict ]] && options+=("-dict=$here/$target.dict")
    if [[ $length == short ]]; then
        corpus=short/$target
        options+=(-seed=1 -runs=2000 -reload=0)
    else
        corpus=corpus/$target
        options+=("-max_total_time=$length")
    fi
    mkdir -p "$corpus"
    if ! "./fuzz_$target" "${options[@]}" "$corpus" "seeds/$target" >"$target.log" 2>&1; then
        grep -v '^#[0-9]' "$target.log" | tail -n 120
        exit 1
    fi
    printf '%-10s %s\n' "$target" "$(grep DONE "$target.log")"
done
