"""Writing to whatever the command's output is: a terminal, a log, or a pipe that has closed."""

import os
import shutil
import sys
from collections.abc import Iterable
from typing import TextIO

_PLAINER = str.maketrans(
    {"−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "…": "...", "×": "x", "′": "'", "ᵀ": "^T"}
)


def say(lines: Iterable[str], stream: TextIO | None) -> None:
    """Print what the stream's encoding can hold, and escapes for the rest."""
    if stream is None:
        return
    text, encoding = "".join(f"{line}\n" for line in lines), stream.encoding or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text = text.translate(_PLAINER).encode(encoding, "backslashreplace").decode(encoding)
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        # Nobody reads on, as after `| head`. The exit status and the page are still owed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def takes_colour(stream: TextIO | None) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def line_width() -> int:
    return max(shutil.get_terminal_size().columns, 60) if is_terminal(sys.stdout) else 120
