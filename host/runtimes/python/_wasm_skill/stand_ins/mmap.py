"""`mmap` for reading only. WASI cannot map a file, so this is a copy of its content."""

import errno
import io
import os
from typing import Self

ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY = range(4)
PROT_READ, PROT_WRITE = MAP_SHARED, MAP_PRIVATE = 1, 2
PAGESIZE = ALLOCATIONGRANULARITY = 1 << 16


class mmap(bytes):
    def __new__(
        cls,
        fileno: int,
        length: int,
        flags: int = MAP_SHARED,
        prot: int = PROT_READ | PROT_WRITE,
        access: int = ACCESS_DEFAULT,
        offset: int = 0,
    ) -> Self:
        if access != ACCESS_READ and prot != PROT_READ:
            raise OSError(errno.ENOTSUP, "the sandbox can map a file only for reading: pass access=mmap.ACCESS_READ")
        content = os.pread(fileno, length or os.fstat(fileno).st_size, offset)
        mapped, file = super().__new__(cls, content), io.BytesIO(content)
        vars(mapped).update({name: getattr(file, name) for name in ("read", "readline", "seek", "tell", "close")})
        return mapped

    def size(self) -> int:
        return len(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass
