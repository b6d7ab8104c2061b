#!/bin/sh
# What the tool does in its own way on Windows: paths, files and processes. $wine runs a program.
# Usage: windows.sh FOLDER_OF_PROGRAMS
set -eu
bin=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# expect STATUS WORDS PROGRAM ARGUMENTS...
expect() {
    wanted=$1 words=$2 program=$3 status=0
    shift 3
    output=$("${wine:?}" "$bin/$program.exe" "$@" 2>&1) || status=$?
    case $status:$output in
    "$wanted":*"$words"*) ;;
    *) printf '%s\n' "$program $*: should exit $wanted with \"$words\", but exits $status with: $output" && exit 1 ;;
    esac
}

write_case() {
    printf '{"name": "%s", "op": "topk", "attrs": {"k": 1}, "inputs": {"x": %s}%s}\r\n' "$@"
}

expect 0 "0.90 at 3" hello

# Backslashes, a drive and letters beyond any one code page.
write_case first '{"dtype": "f32", "shape": [2], "data": [1, 2]}' '' >first.json
expect 0 "1 written" tamis run first.json --device host --out 'é 日本\results'
test -s "é 日本/results/first/values.npy"
write_case second "{\"file\": \"Z:$work/é 日本/results/first/values.npy\"}" '' >"é 日本/second.json"
expect 0 "1 passed" tamis check 'é 日本\second.json' --device vulkan --json 'é 日本\run.json' --cache 'a\b'
expect 0 "saved to" tamis report 'é 日本/run.json' --out page.html
test "$(ls a/b)"

# No input is replaced, by any spelling, and no two outputs are one file.
expect 1 "would replace the input" tamis check first.json --device host --json '.\new\..\FIRST.JSON'
expect 1 "are the same file" tamis check first.json --device host --json new.txt --junit NEW.TXT

# A baseline is updated under a lock, which leaves nothing behind.
write_case wrong '{"dtype": "f32", "shape": [1], "data": [1]}' ', "expect_error": "index"' >wrong.json
expect 1 "1 failed" tamis check wrong.json --device host --write-baseline known.txt
expect 0 "1 skipped" tamis check wrong.json first.json --device host --baseline known.txt --write-baseline known.txt
test "$(echo .tamis*)" = ".tamis*"

# A child that falls silent is ended, and the next case gets another.
endless='{"dtype": "f32", "shape": [1], "data": [1], "view": {"offset": 0, "shape": [1, 1, 4000000], "strides": [0, 0, 0]}}'
printf '{"name": "slow", "op": "max_pool", "attrs": {"kernel": [2000000]}, "inputs": {"x": %s}}' "$endless" >slow.json
expect 1 "hang: no answer in 2 s" tamis check slow.json first.json --device host --timeout 2
expect 1 "1 passed, 1 failed" tamis check slow.json first.json --device host --timeout 2
echo "Wine: paths, files and processes passed"
