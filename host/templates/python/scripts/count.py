#!/usr/bin/env python3
"""Counts the lines and words of a text file."""

import argparse
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    path: Path = parser.parse_args().path
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as cause:
        sys.exit(f"cannot read {path}: {cause}")
    print(f"{len(text.splitlines())} lines, {len(text.split())} words")


if __name__ == "__main__":
    main()
