#!/usr/bin/env bash
# Runs cargo with a patched copy of bashkit in place of the one that Cargo.lock pins:
#
#     host/runtimes/shell/cargo.sh clippy --package wasm-skill-shell --target wasm32-wasip2
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cargo=${CARGO:-cargo}
folders=$("$cargo" metadata --locked --format-version 1 --filter-platform wasm32-wasip2 | python3 -c '
import json, os, sys
metadata = json.load(sys.stdin)
print(metadata["target_directory"])
print(*(os.path.dirname(each["manifest_path"]) for each in metadata["packages"] if each["name"] == "bashkit"))')
patched=${folders%$'\n'*}/bashkit
original=${folders#*$'\n'}

# A fresh copy has new times, which would make cargo compile it again.
wanted=$(basename "$original" | cat - "$here"/patches/*.patch | cksum)
if [[ $(cat "$patched/.patched" 2>/dev/null) != "$wanted" ]]; then
    rm -rf "$patched"
    mkdir -p "$patched"
    cp -R "$original/." "$patched"
    for file in "$here"/patches/*.patch; do
        patch --silent --directory "$patched" --strip 1 <"$file" >&2
    done
    echo "$wanted" >"$patched/.patched"
fi
subcommand=$1
shift
options=(--config "paths=['$patched']")
if [[ $subcommand == build ]]; then
    # Searching is most of what the line tools do. All else is built for size, as each user compiles it.
    export CARGO_ENCODED_RUSTFLAGS=${CARGO_ENCODED_RUSTFLAGS:+$CARGO_ENCODED_RUSTFLAGS$'\x1f'}-Ctarget-feature=+simd128
    for package in aho-corasick memchr regex-automata; do
        options+=(--config "profile.guest.package.$package.opt-level=3")
    done
fi
exec "$cargo" "$subcommand" "${options[@]}" "$@"
