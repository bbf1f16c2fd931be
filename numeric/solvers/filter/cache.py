"""Guard numba's cache of the kernels with a checksum.

numba runs whatever machine code it finds there, so damage could crash it or change an answer.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from numba import njit


def _checksum(files: Iterable[Path]) -> str:
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, sorted(files)))):08x}"


_HERE = Path(__file__).parent
# It ends each kernel's name, as numba would miss a change in the files that the kernels import.
VERSION = f"_{_checksum([*_HERE.glob('*.py'), _HERE.parent / 'row.py'])}"


def check() -> bool:
    """Whether the cache can be written, and is whole or empty. Damage is removed for next time."""
    if (folder := _folder()) is None:
        return False
    stamp, files = _stamp(folder), _files(folder)
    try:
        is_sealed = stamp.exists()
        if is_sealed and stamp.read_bytes() == _checksum(files).encode():
            return True
        for path in (stamp, *files):
            path.unlink(missing_ok=True)
    except OSError:
        return False
    return not is_sealed


def seal() -> None:
    """Vouch for the files as they now stand."""
    if (folder := _folder()) is None:
        return
    with suppress(OSError):  # unsealed files are never loaded
        stamp, checksum = _stamp(folder), _checksum(_files(folder)).encode()
        if not stamp.exists() or stamp.read_bytes() != checksum:
            stamp.write_bytes(checksum)


def _folder() -> Path | None:
    """Where numba caches the functions of this package; None if it can write nowhere."""
    try:
        return Path(njit(cache=True)(_folder).stats.cache_path)
    except RuntimeError:
        return None


def _files(folder: Path) -> list[Path]:
    return [*folder.glob(f"kernels.*{VERSION}-*.nb[ic]")]


def _stamp(folder: Path) -> Path:
    return folder / f"kernels{VERSION}.crc"
