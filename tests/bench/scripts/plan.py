"""Prints a dated plan."""

import argparse
import json
import textwrap
from datetime import date, timedelta

STEPS = ["Agree on the scope with everyone who is affected", "Build it", "Review it", "Release it and watch the logs"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("start", type=date.fromisoformat)
parser.add_argument("--format", choices=["text", "json"], default="text")
args = parser.parse_args()
plan = {(args.start + timedelta(weeks=week)).strftime("%d %B %Y"): step for week, step in enumerate(STEPS)}
text = "\n".join(textwrap.fill(f"{day}: {step}", 40) for day, step in plan.items())
print(json.dumps(plan) if args.format == "json" else text)
