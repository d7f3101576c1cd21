"""A folder that bayesie shares with its user. It replaces or deletes only what it wrote there itself."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from bayesie.data.earlier_output import written_without_a_list
from bayesie.data.staging import files_in, staged
from bayesie.errors import InputError, listed

LIST = ".bayesie.json"  # for each command, the files that it wrote and their fingerprints


def _fingerprint(path: Path) -> str:
    """Line endings do not count, as version control may change them."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


class OutputFolder:
    """One command's files in a folder. A file that has been edited since it was written is the user's."""

    def __init__(self, path: Path, command: str) -> None:
        self.path = path
        self.command = command
        self._lists = _read_lists(path / LIST)
        if command in self._lists:
            self.ours = {name for name, digest in self._lists[command].items() if self._is_unchanged(name, digest)}
        else:
            self.ours = written_without_a_list(path, command)

    def _is_unchanged(self, name: str, digest: str) -> bool:
        inside = re.fullmatch(r"[^/\\:]+(/[^/\\:]+)?", name) and ".." not in PurePosixPath(name).parts
        return bool(inside) and (self.path / name).is_file() and _fingerprint(self.path / name) == digest

    def is_free(self, name: str) -> bool:
        path = self.path / name
        return name in self.ours or not (path.exists() or path.is_symlink())

    def require_free(self, names: Collection[str], subfolders: Collection[str] = ()) -> None:
        """Refuse, before any work is done, to write where the user has something of their own."""
        taken = [name for name in names if not self.is_free(name)]
        folders = [self.path, *(self.path / name for name in subfolders)]
        if files := [folder for folder in folders if folder.is_file()]:
            raise InputError(f"{files[0]} is a file, where a folder is needed. Rename it, or choose another folder.")
        if taken:
            raise InputError(
                f"{self.path} already holds {listed(taken)}, which bayesie did not write there or which was edited "
                "since. Nothing was changed. Rename or move it, or choose another folder."
            )

    @contextmanager
    def writing(self, keep_earlier: bool = False, stale: Collection[str] = ()) -> Iterator[Path]:
        """A scratch folder whose files replace this command's earlier ones together.

        With `keep_earlier`, those that are not written again stay, unless they are `stale`.
        """
        removed = self.ours & set(stale) if keep_earlier else self.ours
        with staged(self.path, removed) as scratch:
            yield scratch
            written = files_in(scratch)
            self.require_free(written)
            kept = {name: _fingerprint(self.path / name) for name in self.ours - removed}
            listing = kept | {name: _fingerprint(scratch / name) for name in written}
            lists = self._lists | {self.command: dict(sorted(listing.items()))}
            (scratch / LIST).write_text(json.dumps(lists, indent=1) + "\n", encoding="utf-8")


def _read_lists(path: Path) -> dict[str, dict[str, str]]:
    if not path.exists():
        return {}
    try:
        return {command: dict(files) for command, files in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not bayesie's list of its files there. Rename it, or choose another folder."
        ) from None
