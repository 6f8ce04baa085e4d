"""The `everystep` command. Each subcommand imports what it needs only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import everystep.notes.command as check

_DEFAULT_FOLDER = "every-step"
_BOOK_EXTRA = (
    "jupyter_book",
    "jupyterlab",
    "ipywidgets",
    "matplotlib",
    "sklearn",
    "teachbooks_sphinx_thebe",
)
_INSTALL_THE_EXTRA = """\
everystep {command} needs the `book` extra, which is not installed ({missing} is missing).
Install everystep again from where you got it, with [book]:

    pip install ".[book]"                        in a checkout
    pip install "everystep[book] @ git+URL"      from a git repository
    pip install "PATH/TO/everystep-….whl[book]"  from a wheel"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    args = _parser().parse_args(argv)
    try:
        return int(args.run(args))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="everystep", description="Check derivations line by line, and read the book."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"everystep {name}: {purpose}.")

    checking = add("check", "find the wrong line in Markdown, LaTeX or a notebook")
    check.add_arguments(checking)
    checking.set_defaults(run=check.run)
    building = add("book", "lay the notebooks into a folder, run them and build the book")
    serving = add("serve", "open the book with cells that can be edited and run")
    for command in (building, serving):
        command.set_defaults(run=_run_with_book)
        command.add_argument(
            "folder",
            nargs="?",
            type=Path,
            metavar="DIR",
            help=f"the book's folder (default: this one if it holds it, else ./{_DEFAULT_FOLDER})",
        )
    serving.add_argument(
        "--port", type=_port, metavar="N", help="default: the first free one from 8888; 0: any"
    )
    serving.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


class _Version(argparse.Action):
    """Looks the version up only when asked, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"everystep {version('everystep')}")
        parser.exit()


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) <= 65535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to 65535")
    return int(text)


def _run_with_book(args: argparse.Namespace) -> int:
    """Run `book` or `serve`: 0 if all went well, 1 if not, 2 without the extra."""
    if missing := [name for name in _BOOK_EXTRA if find_spec(name) is None]:
        print(_INSTALL_THE_EXTRA.format(command=args.command, missing=missing[0]), file=sys.stderr)
        return 2
    from everystep.book.site.files import BookError

    try:
        (_book if args.command == "book" else _serve)(args)
    except (BookError, OSError) as error:
        print(f"everystep {args.command}: {error}", file=sys.stderr)
        return 1
    return 0


def _book(args: argparse.Namespace) -> None:
    from everystep.book.site.building import build

    print(f"The book is at {build(_lay_out(args.folder))}")


def _serve(args: argparse.Namespace) -> None:
    from everystep.book.live.server import choose_port, serve
    from everystep.book.site.building import build, is_current
    from everystep.book.site.files import BookError

    choose_port(args.port)  # Say at once that it is taken, not after the build.
    folder = _lay_out(args.folder)
    try:
        if not is_current(folder):
            build(folder)
    except BookError as error:
        raise BookError(f"{error} To mend a notebook, run: jupyter lab {folder}") from None
    serve(folder, choose_port(args.port), open_browser=not args.no_browser)


def _lay_out(folder: Path | None) -> Path:
    from everystep.book.site.layout import is_book, lay_out, originals

    folder = folder or (Path() if is_book(Path()) else Path(_DEFAULT_FOLDER))
    for name in lay_out(folder, originals()):
        print(f"Keeping your {name}. Delete it to get the original back.", flush=True)
    return folder
