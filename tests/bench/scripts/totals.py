"""Sums a CSV file by one column."""

import argparse
import csv
import statistics
from collections import defaultdict

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("--by", default="region")
args = parser.parse_args()
groups = defaultdict(list)
with open(args.file, newline="") as file:
    for row in csv.DictReader(file):
        groups[row[args.by]].append(int(row["amount"]))
for name, amounts in sorted(groups.items()):
    print(f"| {name} | {sum(amounts):,} | {statistics.median(amounts)} |")
