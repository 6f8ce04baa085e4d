"""The `jupyter-book` command, without the banner and the traceback that bury a failed step."""

import sys

from jupyter_book.cli import main as cli


def _exit_with(result: int | BaseException, *_: object) -> None:
    sys.exit(result if isinstance(result, int) else 1)


if __name__ == "__main__":
    cli.builder_specific_actions = _exit_with
    cli.main()
