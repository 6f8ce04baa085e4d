"""The options of `everystep check`. The work is imported only when there is some to do."""

import argparse
import atexit
import gc

from everystep import languages
from everystep.checker.language.garbage import seldom_collected
from everystep.commands import add_no_cache
from everystep.commands.check.streams import ending_on_interrupt

_DESCRIPTION = (
    "Check every displayed step in Markdown, LaTeX or a notebook, and name the wrong line."
)
_EPILOG = """\
examples:
  everystep check notes.md                  show the steps that fail or are not judged
  everystep check --verbose notes.md        show every statement, and how names were read
  everystep check --explain 12 notes.md     show how the step on line 12 follows
  everystep check --html report.html notes  typeset a report on a whole folder
  everystep check --strict --github docs    in CI: unknowns fail too, and lines are marked
  everystep check --watch notes             check again whenever a file is saved
  echo '$$(a+b)^2 = a^2 + b^2$$' | everystep check -

verdicts:
  proved     holds for every size and value
  tested     not proved, but held at every point tried
  refuted    false; a counterexample is shown
  malformed  has no meaning: a stray index, or shapes that do not fit
  unknown    not judged; the reason is named

settings:
  from the nearest everystep.toml, or [tool.everystep] in pyproject.toml:
  exclude, strict, baseline, macros, macro-files, declarations, lang

exit status:
  0  no step is refuted or malformed
  1  one is; with --strict, also an unknown step or a file without steps
  2  a file cannot be read, or the report cannot be written"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description, parser.epilog = _DESCRIPTION, _EPILOG
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="a .md, .tex, .rst or .ipynb file, a folder of them, or - for standard input",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show every statement, and how names were read"
    )
    parser.add_argument(
        "--strict",
        action=argparse.BooleanOptionalAction,
        help="also fail on an unknown step or a file without steps",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")
    parser.add_argument(
        "--html", metavar="FILE", help="also write a typeset page that works offline"
    )
    parser.add_argument("--lang", choices=languages.NAMES, help="the report's language")
    parser.add_argument("--github", action="store_true", help="add annotations for GitHub Actions")
    parser.add_argument(
        "--explain", metavar="LINE", type=int, help="show how the step on this line follows"
    )
    parser.add_argument(
        "--encoding", metavar="NAME", type=_encoding, help="such as big5 (default: detected)"
    )
    parser.add_argument("--watch", action="store_true", help="check again whenever a file is saved")
    known = parser.add_mutually_exclusive_group()
    known.add_argument("--baseline", metavar="FILE", help="pass the faults that this file lists")
    known.add_argument("--no-baseline", action="store_true", help="ignore the one in the settings")
    parser.add_argument(
        "--update-baseline", action="store_true", help="write today's faults to the baseline"
    )
    parser.add_argument("--cores", metavar="N", type=_cores, help="use at most N (default: all)")
    add_no_cache(parser)


def _cores(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
    except LookupError:
        raise argparse.ArgumentTypeError(
            f"{name!r} is no text encoding that Python knows"
        ) from None
    return name


def run(args: argparse.Namespace) -> int:
    """Check the files, and return the exit status."""
    atexit.register(gc.freeze)  # or Python would search for garbage once more, as it ends
    with ending_on_interrupt(), seldom_collected():
        from everystep.commands.check.running import check
        from everystep.commands.check.settings import language_for

        language = args.lang or language_for(args.files[0] if args.files else ".")
        with languages.speaking(languages.Language(language)):
            return check(args)
