"""Bytes in and out: compression, decoding, and files that appear whole or not at all."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa

from moiety.core.errors import InputError

Place: TypeAlias = str | os.PathLike[str] | BinaryIO
"""A path, or a file that is open in binary mode."""

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_COMPRESSED = (*_ARROW_CODECS, ".xz", ".zip")
_ARCHIVE_MARKS = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")
_BLOCK_BYTES = 1 << 20


def name_of(place: Place) -> str:
    if isinstance(place, str | os.PathLike):
        return os.fspath(place)
    if not hasattr(place, "closed") or hasattr(place, "encoding"):
        raise InputError(f"expected a path or a file open in binary mode, not {type(place).__name__}")
    name = getattr(place, "name", None)
    return name if isinstance(name, str) else "<stream>"


def suffixes(place: Place) -> tuple[str, str]:
    """Return the suffixes that name the format and the compression. Either may be empty."""
    stem, suffix = os.path.splitext(name_of(place).lower())
    if suffix not in _COMPRESSED:
        return suffix, ""
    # A caller's open file, such as gzip.open gives, is used as it is.
    return os.path.splitext(stem)[1], suffix if isinstance(place, str | os.PathLike) else ""


@contextmanager
def open_input(place: Place) -> Iterator[tuple[Any, Any]]:
    """Yield the decompressed stream, and the file beneath it."""
    with ExitStack() as stack:
        file: Any = stack.enter_context(open(place, "rb")) if isinstance(place, str | os.PathLike) else place
        compression = suffixes(place)[1]
        if not compression:
            yield file, file
            return
        try:
            yield stack.enter_context(_decompressed(file, compression)), file
        except _archive_errors() as error:
            raise InputError(f"the archive is truncated or damaged ({error})") from None


def _decompressed(file: Any, compression: str) -> Any:
    if compression == ".xz":
        import lzma

        return lzma.LZMAFile(file)
    if compression == ".zip":
        import zipfile

        archive = zipfile.ZipFile(file)
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"the archive must hold one file, not {len(names)}: unpack the one to read")
        return archive.open(names[0])
    return pa.CompressedInputStream(file, _ARROW_CODECS[compression])


def _archive_errors() -> tuple[type[Exception], ...]:
    import lzma
    import zipfile
    import zlib

    return OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error


def utf8_blocks(file: Any, encoding: str) -> Iterator[bytes]:
    """Yield a file's text as UTF-8, in blocks that end anywhere."""
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        "text".encode(encoding)
    except (LookupError, TypeError):
        raise InputError(f"`encoding=` must name a text encoding, not {encoding!r}") from None
    more = True
    while more:
        block = file.read(_BLOCK_BYTES)
        more = bool(block)
        try:
            yield decoder.decode(block, final=not more).encode()
        except UnicodeError as error:
            if block.startswith(_ARCHIVE_MARKS):
                raise InputError("the data is compressed: unpack it, or give the file its suffix") from None
            seen = ""
            if isinstance(error, UnicodeDecodeError):
                seen = f" near {error.object[max(error.start - 12, 0) : error.end + 12]!r}"
            raise InputError(
                f"the text is not {encoding.removesuffix('-sig')}{seen}: give its `encoding=`, "
                "such as cp1252 or utf-16"
            ) from None


def read_text(place: Place, encoding: str) -> bytes:
    with open_input(place) as (file, _):
        return b"".join(utf8_blocks(file, encoding)).removeprefix(codecs.BOM_UTF8)


@contextmanager
def naming(place: Place) -> Iterator[None]:
    """Put the file's name in front of any message."""
    name = name_of(place)
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


@contextmanager
def open_output(place: Place) -> Iterator[Any]:
    if not isinstance(place, str | os.PathLike):
        yield place
        return
    compression = suffixes(place)[1]
    with _replacing(os.fspath(place)) as file, ExitStack() as stack:
        if compression == ".xz":
            import lzma

            file = stack.enter_context(lzma.LZMAFile(file, "wb"))
        elif compression == ".zip":
            import zipfile

            archive = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
            member = os.path.basename(place)[: -len(compression)]
            file = stack.enter_context(archive.open(member, "w", force_zip64=True))
        elif compression == ".gz":
            import gzip

            # PyArrow fixes the level at 9, which is several times slower for a few percent.
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
        elif compression:
            file = stack.enter_context(pa.CompressedOutputStream(file, _ARROW_CODECS[compression]))
        yield file


@contextmanager
def _replacing(path: str) -> Iterator[Any]:
    """Write beside `path`, and take its place only on success. Devices and pipes are written directly."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".moiety-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield file
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.remove(temporary)
        if isinstance(error, OSError) and error.filename in (None, temporary):
            error.filename = path
        raise
