"""The bytes of a model file: a header, a JSON document, array data and a checksum."""

import hashlib
import os
import struct
from pathlib import Path

from .._atomic import replacing

FORMAT_VERSION = 3
MOST_BYTES = 16 * 2**30  # Nothing is compressed, so this bounds the unpacked size too.

_MAGIC = b"\x89ATL\r\n\x1a\n"  # Like PNG's, it shows up a transfer in text mode.
_HEADER = struct.Struct("<8sQQ")  # magic, version, length of the document
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def write_container(path: str | os.PathLike[str], document: bytes, data: list[bytes]) -> None:
    document += b" " * (-len(document) % 8)  # Keeps the arrays aligned.
    parts = [_HEADER.pack(_MAGIC, FORMAT_VERSION, len(document)), document, *data]
    _check_size(path, sum(map(len, parts)) + _CHECKSUM_BYTES)
    checksum = hashlib.sha256()
    with replacing(path) as draft, draft.open("wb") as file:
        for part in parts:
            checksum.update(part)
            file.write(part)
        file.write(checksum.digest())


def is_model_file(path: str | os.PathLike[str]) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_container(path: str | os.PathLike[str]) -> tuple[int, bytes, memoryview]:
    """The version, the document and the array data, once the checksum has vouched for them."""
    Path(path).open("rb").close()  # Python says best why a file cannot be opened.
    if not is_model_file(path):
        raise ValueError(f"{path} is not an adaptive-transfer model file, or is damaged.")
    _check_size(path, Path(path).stat().st_size)
    whole = memoryview(Path(path).read_bytes())
    body = whole[:-_CHECKSUM_BYTES]
    checksum = whole[-_CHECKSUM_BYTES:]
    if len(body) < _HEADER.size or hashlib.sha256(body).digest() != checksum:
        raise ValueError(f"{path} is damaged: its checksum does not match.")
    _, version, length = _HEADER.unpack_from(body)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has the newer format version {version}, and this release reads up "
            f"to {FORMAT_VERSION}. Upgrade adaptive-transfer."
        )
    return version, bytes(body[_HEADER.size :][:length]), body[_HEADER.size + length :]


def _check_size(path: str | os.PathLike[str], n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise ValueError(f"{path} is past the limit of {MOST_BYTES >> 30} GiB for a model.")
