#!/usr/bin/env bash
# Exports a Word file as a PDF, beside it unless another name is given.
set -euo pipefail

if [[ $# -lt 1 || $# -gt 2 ]]; then
    echo "usage: export-pdf.sh CONTRACT.docx [OUTPUT.pdf]" >&2
    exit 2
fi

"$(dirname "$0")/docx-to-pdf.wasm" "$1" "${2:-${1%.*}.pdf}"
