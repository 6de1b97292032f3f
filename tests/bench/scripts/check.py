"""Checks a JSON configuration against a few rules."""

import argparse
import json
import logging
import re
import sys
from enum import Enum
from pathlib import Path
from typing import Any


class Level(Enum):
    ERROR = "error"
    WARNING = "warning"


def faults(config: dict[str, Any]):
    for name, service in config["services"].items():
        if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            yield Level.ERROR, f"{name} is not a valid name"
        if service.get("replicas", 1) < 2:
            yield Level.WARNING, f"{name} has one replica"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("config", type=Path)
logging.basicConfig(stream=sys.stdout, format="%(levelname)s %(message)s")
for level, message in faults(json.loads(parser.parse_args().config.read_text())):
    logging.log(logging.ERROR if level is Level.ERROR else logging.WARNING, message)
