"""As much of `ssl` as HTTP libraries need. It encrypts nothing: it marks a connection as `https`, and the host does
the TLS. The host always checks certificates, whatever a context says."""

import enum
from types import SimpleNamespace
from typing import Any

from _wasm_skill.exchange import TLS_HANDSHAKE
from _wasm_skill.patching import do_nothing

# urllib3 looks at the name and the version, to know that it may leave the checking of host names to this module.
OPENSSL_VERSION = "OpenSSL 3.0.0 interface (TLS is done by the wasm-skill host)"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000
HAS_SNI = HAS_ALPN = HAS_TLSv1_2 = HAS_TLSv1_3 = HAS_NEVER_CHECK_COMMON_NAME = True

PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 3, 4, 5, 16, 17
OP_ALL = OP_NO_SSLv2 = OP_NO_SSLv3 = OP_NO_TLSv1 = OP_NO_TLSv1_1 = OP_NO_COMPRESSION = OP_NO_TICKET = 0
OP_LEGACY_SERVER_CONNECT = VERIFY_DEFAULT = VERIFY_X509_STRICT = VERIFY_X509_PARTIAL_CHAIN = 0
SSL_ERROR_EOF = 8


class VerifyMode(enum.IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = VerifyMode


class TLSVersion(enum.IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    TLSv1 = 0x301
    TLSv1_1 = 0x302
    TLSv1_2 = 0x303
    TLSv1_3 = 0x304


class Purpose(enum.Enum):
    SERVER_AUTH = enum.auto()
    CLIENT_AUTH = enum.auto()


class SSLError(OSError): ...


class SSLEOFError(SSLError): ...


class SSLSyscallError(SSLError): ...


class SSLWantReadError(SSLError): ...


class SSLWantWriteError(SSLError): ...


class SSLZeroReturnError(SSLError): ...


class SSLCertVerificationError(SSLError, ValueError): ...


CertificateError = SSLCertVerificationError


class MemoryBIO:
    def __init__(self) -> None:
        self._content = bytearray()
        self._ended = False

    @property
    def pending(self) -> int:
        return len(self._content)

    @property
    def eof(self) -> bool:
        return self._ended and not self._content

    def read(self, size: int = -1) -> bytes:
        data = bytes(self._content if size < 0 else self._content[:size])
        del self._content[: len(data)]
        return data

    def write(self, data: bytes) -> int:
        self._content += data
        return len(data)

    def write_eof(self) -> None:
        self._ended = True


class _Session:
    """Nothing is known about the host's TLS session."""

    cipher = shared_ciphers = version = getpeercert = get_channel_binding = selected_alpn_protocol = do_nothing
    server_side = False


class SSLObject(_Session):
    def __init__(self, incoming: MemoryBIO, outgoing: MemoryBIO) -> None:
        self._incoming = incoming
        self.write = outgoing.write

    def do_handshake(self) -> None:
        self.write(TLS_HANDSHAKE)

    def read(self, size: int = 1024) -> bytes:
        if not self._incoming.pending and not self._incoming.eof:
            raise SSLWantReadError
        return self._incoming.read(size)

    unwrap = do_nothing


class SSLSocket(_Session):
    def __init__(self, plain: Any) -> None:
        self._plain = plain
        self._sslobj = None
        plain.sendall(TLS_HANDSHAKE)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plain, name)


class SSLContext:
    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.protocol = protocol
        self.check_hostname = True
        self.verify_mode = CERT_REQUIRED
        self.options = self.verify_flags = 0
        self.post_handshake_auth = self.hostname_checks_common_name = False
        self.minimum_version, self.maximum_version = TLSVersion.TLSv1_2, TLSVersion.MAXIMUM_SUPPORTED

    def wrap_socket(self, sock: Any, *args: object, **kwargs: object) -> SSLSocket:
        return SSLSocket(sock)

    def wrap_bio(self, incoming: MemoryBIO, outgoing: MemoryBIO, *args: object, **kwargs: object) -> SSLObject:
        return SSLObject(incoming, outgoing)

    def load_cert_chain(self, *args: object, **kwargs: object) -> None:
        raise SSLError("the sandbox does not support client certificates")

    load_default_certs = load_verify_locations = set_default_verify_paths = do_nothing
    set_alpn_protocols = set_ciphers = do_nothing


def create_default_context(*args: object, **kwargs: object) -> SSLContext:
    return SSLContext()


def get_default_verify_paths() -> SimpleNamespace:
    return SimpleNamespace(cafile=None, capath=None, openssl_cafile="", openssl_capath="")


_create_default_https_context = _create_unverified_context = _create_stdlib_context = create_default_context
