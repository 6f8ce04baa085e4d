"""Files in, blocks of LaTeX with exact line numbers out."""

import re
from pathlib import Path

from everystep.checker import limits
from everystep.notes.documents.decoding import decode, read_bytes
from everystep.notes.documents.document import Document, Unreadable
from everystep.notes.documents.files import LATEX, NOTEBOOK, STANDARD_INPUT
from everystep.notes.documents.ipynb import notebook_document
from everystep.notes.documents.markdown import markdown_pieces
from everystep.notes.documents.tex import tex_pieces

_LOOKS_LIKE_LATEX = re.compile(r"^[ \t]*\\(?:documentclass|begin\{document\})", re.MULTILINE)
_LOOKS_LIKE_NOTEBOOK = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat)')


def load(name: str) -> Document:
    """Read a file, or standard input for `-`. Its extension gives its format, or else its text."""
    text = decode(read_bytes(name))
    suffix = Path(name).suffix.lower()
    if suffix in NOTEBOOK or _LOOKS_LIKE_NOTEBOOK.match(text):
        return notebook_document(text)
    if len(text) > limits.NOTE_CHARACTERS:
        raise Unreadable.too_long()
    nameless = name == STANDARD_INPUT or suffix in ("", ".txt")
    if suffix in LATEX or (nameless and _LOOKS_LIKE_LATEX.search(text)):
        folder = None if name == STANDARD_INPUT else Path(name).parent
        return Document.of(text, tex_pieces(text, folder))
    return Document.of(text, markdown_pieces(text))
