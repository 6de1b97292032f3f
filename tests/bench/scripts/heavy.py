"""Work that outlasts the start: `cpu`, `bytes` or `files`."""

import os
import shutil
import sys


def cpu():
    counts = {}
    for number in range(1_000_000):
        key = str(number * number % 1009)
        counts[key] = counts.get(key, 0) + 1
    return max(counts.values())


def big_file():
    with open("big", "wb") as file:
        file.writelines([b"x" * 1_000_000] * 100)
    with open("big", "rb") as file:
        size = sum(len(block) for block in iter(lambda: file.read(1_000_000), b""))
    os.remove("big")
    return size


def small_files():
    os.mkdir("many")
    size = 0
    for number in range(3000):
        with open(f"many/{number}", "w") as file:
            file.write("x" * 100)
    for name in os.listdir("many"):
        with open(f"many/{name}") as file:
            size += len(file.read())
    shutil.rmtree("many")
    return size


print({"cpu": cpu, "bytes": big_file, "files": small_files}[sys.argv[1]]())
