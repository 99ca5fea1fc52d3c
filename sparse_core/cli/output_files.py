"""Write a command's output without losing a file."""

import shutil
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sparse_core.errors import InputError


def _is_same_file(first: Path, second: Path) -> bool:
    """`samefile` also sees hard links, and names that differ in case where the file system ignores it."""
    return (
        first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()
    )


def check_outputs(inputs: Iterable[Path | None], outputs: Mapping[str, Path | None]) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace a file in use.

    `outputs` maps each option, such as "--report", to its path.
    """
    used_paths = [path for path in inputs if path]
    for option, path in outputs.items():
        if path is None:
            continue
        if any(_is_same_file(path, used_path) for used_path in used_paths):
            raise InputError(
                f"{option} {path} would replace a file that this command uses. Choose another name."
            )
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{option} {path} cannot be written. Name a file in a directory that exists.")
        used_paths.append(path)


def _replace_file(target: Path, content: bytes) -> None:
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                # Renaming would bypass a read-only file's protection, and reset a private file's mode.
                target.open("r+b").close()
                shutil.copymode(target, temporary)
            stream.write(content)
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_output(option: str, path: Path, content: bytes) -> None:
    """Write a temporary file and rename it to `path`, so that a failure keeps the existing file."""
    is_stream = path.exists() and not path.is_file()  # A pipe or a device, such as /dev/stdout.
    try:
        if is_stream:
            path.write_bytes(content)
        else:
            _replace_file(path.resolve(), content)
    except OSError as error:
        outcome = " The existing file is unchanged." if path.is_file() else ""
        raise InputError(f"Cannot write {option} {path}: {error.strerror}.{outcome}") from error
