#!/usr/bin/env bash
# Runs bashkit's own unit and integration tests, natively, on our patched copy. Those in skipped-tests.txt are left out.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cd "$here/../../.."
export CARGO_TARGET_DIR=$PWD/target
copy=$CARGO_TARGET_DIR/bashkit-tests

# Any command makes the patched copy.
"$here/cargo.sh" locate-project >/dev/null
if ! cmp -s target/bashkit/.patched "$copy/.patched"; then
    rm -rf "$copy"
    cp -R target/bashkit "$copy"
    # Or cargo would take it for a part of our workspace.
    printf '\n[workspace]\n' >>"$copy/Cargo.toml"
fi

skipped=()
while read -r name; do
    skipped+=(--skip "$name")
done < <(grep -v -e '^#' -e '^$' "$here/skipped-tests.txt")

cd "$copy"
export CARGO_TARGET_DIR=$copy/target CARGO_BUILD_BUILD_DIR=$copy/target CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false
cargo test --quiet --locked --features jq,tzdata --lib --test integration --no-fail-fast -- --exact "${skipped[@]}" </dev/null
