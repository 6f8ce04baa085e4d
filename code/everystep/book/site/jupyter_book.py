"""The `jupyter-book` command, without the banner and the traceback that bury a failed step."""

import gc
import sys

from jupyter_book.cli import main as cli


def _exit_with(result: int | BaseException, *_: object) -> None:
    gc.freeze()  # Spares Python a last search through everything.
    sys.exit(result if isinstance(result, int) else 1)


if __name__ == "__main__":
    # Sphinx keeps most of what it makes, so frequent searches for garbage only cost time.
    gc.set_threshold(100_000)
    cli.builder_specific_actions = _exit_with
    cli.main()
