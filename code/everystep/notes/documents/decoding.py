"""From a file's bytes to its text, whichever editor saved it."""

import codecs
import re
import sys

from everystep.checker import limits
from everystep.notes.documents.document import Unreadable
from everystep.notes.documents.files import STANDARD_INPUT

_MARKS = {  # UTF-32 first: its little-endian mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE = 100_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_RUN_BEYOND_ASCII = re.compile(rb"[\x81-\xfe]\d[\x81-\xfe]\d|\xa8[\x40-\x7e]|[\x80-\xff]+")
_BINARY = "this is a binary file, not Markdown, LaTeX or a notebook"


def read_bytes(name: str) -> bytes:
    """All of a file or of standard input, up to the limit."""
    try:
        if name == STANDARD_INPUT:
            data = sys.stdin.buffer.read(limits.FILE_BYTES + 1) if sys.stdin else b""
        else:
            with open(name, "rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise Unreadable((error.strerror or str(error)).lower()) from None
    if len(data) > limits.FILE_BYTES:
        raise Unreadable(f"the limit of {limits.FILE_BYTES:,} bytes in a file was passed")
    return data


def decode(data: bytes) -> str:
    """The text, with no byte order mark and with `\\n` between its lines."""
    text = _decoded(data)
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) > 4 + len(sample) // 100:
        raise Unreadable(_BINARY)
    text = unix_lines(text.lstrip("\ufeff"))
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise Unreadable(f"line {line} holds a zero byte: the file is binary or damaged")
    return text


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decoded(data: bytes) -> str:
    marked = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)
    failures = []
    for encoding in [marked] if marked else _likely_encodings(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            failures.append((error.start, encoding))
    start, encoding = max(failures)  # the encoding that got furthest is the one that was meant
    if not marked and _CONTROL.search(data[:_SAMPLE].decode("latin-1")):
        raise Unreadable(_BINARY)
    line = unix_lines(data[:start].decode(encoding, errors="replace")).count("\n") + 1
    raise Unreadable(f"line {line} is not valid {encoding.upper()}; save the file as UTF-8")


def _likely_encodings(data: bytes) -> list[str]:
    sample = data[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if even or odd:
        # In UTF-16 each ASCII character has a zero byte, always on the same side.
        lopsided = max(even, odd) > 4 * min(even, odd) and max(even, odd) > 3 + len(sample) // 100
        return ["utf-16-be" if even > odd else "utf-16-le"] if lopsided else ["utf-8"]
    # A Chinese character takes several bytes; a Western accent stands alone among ASCII.
    runs = _RUN_BEYOND_ASCII.findall(sample)
    alone = sum(len(run) == 1 for run in runs)
    return ["utf-8", "cp1252" if 2 * alone > len(runs) else "gb18030"]
