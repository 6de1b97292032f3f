"""Lists the files of a folder with their hashes."""

import hashlib
import json
import os
import sys

found = {}
for name in sorted(os.listdir(sys.argv[1])):
    with open(os.path.join(sys.argv[1], name), "rb") as file:
        found[name] = hashlib.sha256(file.read()).hexdigest()[:12]
json.dump(found, sys.stdout, indent=2)
print()
