#!/usr/bin/env bash
# Counts the lines and words of a text file.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "usage: count.sh FILE" >&2
    exit 2
fi
if [[ ! -f $1 ]]; then
    echo "cannot read $1: there is no such file" >&2
    exit 1
fi

awk '{ words += NF } END { printf "%d lines, %d words\n", NR, words }' <"$1"
