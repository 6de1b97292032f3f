"""`hashlib.pbkdf2_hmac`, which native Python takes from OpenSSL. It is RFC 8018's PBKDF2, and far slower than that."""

import hashlib
import hmac

from .patching import replace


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


def install() -> None:
    replace(hashlib, pbkdf2_hmac=_pbkdf2_hmac)
