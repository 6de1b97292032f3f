#!/usr/bin/env bash
# Runs cargo with the library bundled and a C compiler for Wasm. Needs npm, clang, llvm-ar and the headers of wasi-libc.
#
#     host/runtimes/javascript/cargo.sh build --package wasm-skill-javascript --target wasm32-wasip2
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
(cd "$here" && npm ci --ignore-scripts --no-audit --no-fund --silent && node bundle.mjs) >&2

export BUNDLED_LIBRARY=$here/dist
export RQUICKJS_SYS_NO_WASI_SDK=1
export CC_wasm32_wasip2=${CC_wasm32_wasip2:-clang-19}
export AR_wasm32_wasip2=${AR_wasm32_wasip2:-llvm-ar-19}
export CFLAGS_wasm32_wasip2="-O2 -isystem ${WASI_HEADERS:-/usr/include/wasm32-wasi} -I. -include $here/stack-check.h"
exec "${CARGO:-cargo}" "$@"
