#!/usr/bin/env bash
# Runs cargo with the library bundled and a C compiler for Wasm. Needs npm, clang, llvm-ar and the headers of wasi-libc.
#
#     host/runtimes/javascript/cargo.sh build --package wasm-skill-javascript --target wasm32-wasip2
#
# With --tools it lists the versions of what it uses instead.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
headers=${WASI_HEADERS:-/usr/include/wasm32-wasi}
export CC_wasm32_wasip2=${CC_wasm32_wasip2:-clang-19}
export AR_wasm32_wasip2=${AR_wasm32_wasip2:-llvm-ar-19}

if [[ $1 == --tools ]]; then
    echo "clang: $("$CC_wasm32_wasip2" --version | sed -n 1p)"
    echo "llvm-ar: $("$AR_wasm32_wasip2" --version | grep -o 'LLVM version.*')"
    echo "wasi-libc: $(dpkg-query --show --showformat '${Version}' wasi-libc 2>/dev/null || echo unknown)"
    echo "wasi-libc headers: cksum $(cd "$headers" && find . -name '*.h' | LC_ALL=C sort | xargs cat | cksum)"
    # The library's bytecode comes from a native build of QuickJS.
    echo "cc: $("${CC:-cc}" --version | sed -n 1p)"
    echo "node: $(node --version)"
    echo "esbuild: $(cd "$here" && node --print 'require("./package.json").devDependencies.esbuild')"
    echo "node packages: package-lock.json with cksum $(cksum <"$here/package-lock.json")"
    exit
fi

(cd "$here" && npm ci --ignore-scripts --no-audit --no-fund --silent && node bundle.mjs) >&2

export BUNDLED_LIBRARY=$here/dist
export RQUICKJS_SYS_NO_WASI_SDK=1
export CFLAGS_wasm32_wasip2="-O2 -isystem $headers -I. -include $here/local-time.h -include $here/stack-check.h"
exec "${CARGO:-cargo}" "$@"
