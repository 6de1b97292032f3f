import sys
from pathlib import Path

import yaml

print(yaml.safe_dump(yaml.safe_load(Path(sys.argv[1]).read_text())))
