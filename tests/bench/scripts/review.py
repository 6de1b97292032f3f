"""Checks a Markdown file's headings and links, and prints findings as JSON."""

import argparse
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Finding:
    line: int
    rule: str
    text: str


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--width", type=int, default=80)
args = parser.parse_args()
findings = []
for number, line in enumerate(args.file.read_text().splitlines(), 1):
    if len(line) > args.width:
        findings.append(Finding(number, "long-line", line[:20]))
    if re.match(r"#+[^ #]", line):
        findings.append(Finding(number, "heading", line))
    findings += [Finding(number, "link", it) for it in re.findall(r"\]\(([^)]+)\)", line) if not Path(it).exists()]
print(json.dumps([asdict(finding) for finding in findings], indent=2))
