"""Laying the book's sources into a reader's folder, never over a file that they have changed."""

import json
from pathlib import Path

import everystep
from everystep.book.site.building import SETTINGS, sources_of
from everystep.book.site.files import BookError, digest, files_under
from everystep.system import write_whole

MANIFEST = ".everystep.json"


def originals() -> Path:
    """The book that came with the package: inside it from a wheel, around it in a checkout."""
    package = Path(everystep.__file__).resolve().parent
    for folder in (package / "book" / "sources", package.parents[1]):
        if is_book(folder):
            return folder
    raise BookError("This copy of everystep has no chapters. Install it again.")


def is_book(folder: Path) -> bool:
    """Whether the folder holds a book that is built by this package."""
    config = folder / "_config.yml"
    complete = all((folder / name).is_file() for name in SETTINGS)
    return complete and b"everystep.book.site.extension" in config.read_bytes()


def lay_out(folder: Path, source: Path) -> list[str]:
    """Copy what is missing or untouched from source. Returns the changed files that were kept.

    The manifest remembers each file as it was laid out, which tells a reader's edit from an older
    edition. A book without a manifest, such as a checkout, is somebody's own and is left alone.
    """
    if folder.exists() and not folder.is_dir():
        raise BookError(f"{folder} is a file, not a folder.")
    if not (folder / MANIFEST).exists():
        if is_book(folder):
            return []
        if any((folder / name).exists() for name in SETTINGS):
            raise BookError(f"{folder} holds another Jupyter Book. Name a new folder.")
    laid, kept = _read_manifest(folder), []
    _write_manifest(folder, laid)  # First, so that an interrupted layout is taken up again.
    for original in sources_of(source):
        name, content = original.relative_to(source).as_posix(), original.read_bytes()
        target = folder / name
        if target.exists() and digest(target.read_bytes()) not in (laid.get(name), digest(content)):
            kept.append(name)
        else:
            write_whole(target, content)
            laid[name] = digest(content)
    _write_manifest(folder, laid)
    return kept


def edited(folder: Path) -> set[Path]:
    """The notebooks that a reader has changed or added since the book was laid out for them."""
    if not (folder / MANIFEST).exists():
        return set()
    from everystep.book.site.notebooks import is_notebook  # Its libraries are slow to import.

    laid = _read_manifest(folder)
    return {
        path
        for path in files_under(folder / "chapters")
        if is_notebook(path)
        and digest(path.read_bytes()) != laid.get(path.relative_to(folder).as_posix())
    }


def _read_manifest(folder: Path) -> dict[str, str]:
    """With none to read, every file that differs counts as the reader's."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write_manifest(folder: Path, laid: dict[str, str]) -> None:
    write_whole(folder / MANIFEST, json.dumps({"format": 1, "files": laid}, indent=1).encode())
