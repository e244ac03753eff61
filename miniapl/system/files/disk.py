"""Reading and writing bytes, so that a write that fails loses nothing."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TypeAlias

from miniapl.errors import file_access_error, file_name_error
from miniapl.runtime.limits import reserve

Bytes: TypeAlias = bytes | memoryview
WriteMode: TypeAlias = Literal["create", "replace", "append"]

BINARY = getattr(os, "O_BINARY", 0)  # or Windows would translate line endings
HELD_OPEN: set[int] = set()  # the descriptors of tied files
_PIECE = 1 << 16


@contextmanager
def file_errors(name: str, action: str) -> Iterator[None]:
    """Report what the operating system refuses as the APL error for it."""
    if "\0" in name:
        raise file_name_error("a file name cannot contain ⎕UCS 0")
    try:
        yield
    except UnicodeEncodeError:
        raise file_name_error(f"this system cannot spell the file name {name!a}") from None
    except (FileNotFoundError, FileExistsError, NotADirectoryError) as error:
        raise file_name_error(f"cannot {action} '{name}': {error.strerror}") from None
    except OSError as error:
        raise file_access_error(f"cannot {action} '{name}': {error.strerror or error}") from None


def read_file(name: str) -> bytes:
    with file_errors(name, "read"), open(name, "rb") as file:
        reserve([size := os.fstat(file.fileno()).st_size], 4)
        pieces = [file.read(size)]
        while piece := file.read(_PIECE):  # a pipe or a device gives no size, and may never end
            reserve([size := size + len(piece)], 4)
            pieces.append(piece)
        return b"".join(pieces)


def write_file(name: str, data: Bytes, mode: WriteMode) -> None:
    """Write bytes to a file. If that fails, the file keeps its old contents."""
    with file_errors(name, "write"):
        if mode == "create" or (mode == "append" and not os.path.lexists(name)):
            with _new_file(name, data, 0o666):
                pass
        elif not os.path.exists(name):
            path = os.path.realpath(name)
            with _new_file(temporary := _beside(path), data, 0o666):
                os.replace(temporary, path)
        elif (stream := _stream(name)) is not None:
            flush_output()
            write_all(stream, data)
        elif not os.path.isfile(name):  # a device or a pipe
            with open(name, "ab") as file:
                file.write(data)
        elif mode == "append":
            with _opened(name, os.O_WRONLY | os.O_APPEND) as descriptor:
                append(descriptor, data)
        else:
            _replace(os.path.realpath(name), data)


def write_all(descriptor: int, data: Bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def append(descriptor: int, data: Bytes) -> None:
    """Add all of the data to the end of an open file, or none of it."""
    size = os.lseek(descriptor, 0, os.SEEK_END)
    try:
        write_all(descriptor, data)
    except BaseException:
        with suppress(OSError):
            os.ftruncate(descriptor, size)
        raise


def overwrite(descriptor: int, start: int, data: Bytes) -> None:
    """Put all of the data at this place in an open file, or none of it."""
    size = os.fstat(descriptor).st_size
    with open(descriptor, "rb", closefd=False) as file:
        file.seek(start)
        old = file.read(len(data))
    try:
        os.lseek(descriptor, start, os.SEEK_SET)
        write_all(descriptor, data)
    except BaseException:
        with suppress(OSError):
            os.ftruncate(descriptor, size)
            os.lseek(descriptor, start, os.SEEK_SET)
            write_all(descriptor, old)
        raise


def flush_output() -> None:
    """Send out what has been printed, before something else writes to the same place."""
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.flush()


def _stream(name: str) -> int | None:
    """The descriptor through which this process already writes to the file, as to /dev/stdout."""
    folder, leaf = os.path.split(name)
    if folder in ("/dev/fd", "/proc/self/fd") and leaf.isdigit():
        return int(leaf)
    status = os.stat(name)
    for descriptor in (1, 2):
        with suppress(OSError):  # it may be closed
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _opened(name: str, flags: int, permissions: int = 0o666) -> Iterator[int]:
    descriptor = os.open(name, flags | BINARY, permissions)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _new_file(name: str, data: Bytes, permissions: int) -> Iterator[None]:
    """Create a file, and remove it again if writing it or the `with` block fails."""
    created = False
    try:
        with _opened(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions) as descriptor:
            created = True
            write_all(descriptor, data)
            os.fsync(descriptor)
        yield
    except BaseException:
        if created:
            with suppress(OSError):
                os.remove(name)
        raise


def _beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), f".miniapl-{os.urandom(6).hex()}.tmp")


def _replace(path: str, data: Bytes) -> None:
    """Renaming a new file is atomic, but would part the name from its links, owner and ties."""
    os.close(os.open(path, os.O_WRONLY))  # it would also get round a read-only file
    if not os.access(os.path.dirname(path), os.W_OK):
        _rewrite(path, data)
        return
    old = os.stat(path)
    with _new_file(temporary := _beside(path), data, 0o600):
        new = os.stat(temporary)
        tied = any(os.path.samestat(old, os.fstat(each)) for each in HELD_OPEN.copy())
        if old.st_nlink == 1 and not tied and (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid):
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
            os.replace(temporary, path)
        else:  # if the process is killed now, the temporary file is left, and is whole
            _rewrite(path, data)
            os.remove(temporary)


def _rewrite(path: str, data: Bytes) -> None:
    with _opened(path, os.O_RDWR) as descriptor:
        overwrite(descriptor, 0, data)
        os.ftruncate(descriptor, len(data))
        os.fsync(descriptor)
