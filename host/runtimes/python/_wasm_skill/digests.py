"""`hashlib.pbkdf2_hmac` (RFC 8018) and `hashlib.scrypt` (RFC 7914), which native Python takes from OpenSSL."""

import hashlib
import hmac
from importlib import import_module

from .patching import replace

_USUAL_MAXMEM = 32 << 20
_romix = import_module("_scrypt").romix


def _pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    if iterations < 1 or (dklen is not None and dklen < 1):
        raise ValueError("the iteration count and the key length must be greater than 0")
    password, size = bytes(password), hashlib.new(hash_name).digest_size
    key = b""
    while len(key) < (dklen or size):
        block, total = bytes(salt) + (len(key) // size + 1).to_bytes(4), 0
        for _ in range(iterations):
            block = hmac.digest(password, block, hash_name)
            total ^= int.from_bytes(block)
        key += total.to_bytes(size)
    return key[:dklen]


def _scrypt(password: bytes, *, salt: bytes, n: int, r: int, p: int, maxmem: int = 0, dklen: int = 64) -> bytes:
    if n < 2 or n & (n - 1):
        raise ValueError("n must be a power of 2.")
    if r < 1 or p < 1 or 128 * r * (n + 2 + p) > (maxmem or _USUAL_MAXMEM):
        raise ValueError("Invalid parameter combination for n, r, p, maxmem: memory limit exceeded")
    size = 128 * r
    blocks = _pbkdf2_hmac("sha256", password, salt, 1, p * size)
    mixed = b"".join(_romix(blocks[start : start + size], n) for start in range(0, len(blocks), size))
    return _pbkdf2_hmac("sha256", password, mixed, 1, dklen)


def install() -> None:
    replace(hashlib, pbkdf2_hmac=_pbkdf2_hmac, scrypt=_scrypt)
