"""A function's source, as text and as highlighted HTML."""

import inspect
import textwrap
from collections.abc import Callable
from html import escape
from typing import Any

_STYLE = (
    ".es-source{margin:.4em 0;padding:.6em .8em;overflow-x:auto;white-space:pre;font-size:.8em;"
    "line-height:1.5;color:inherit;background:#8888880f;border:0;border-left:3px solid #8886}"
    ".es-source .es-k,.es-source .es-ow,.es-source .es-kc"
    "{color:color-mix(in srgb,#b050d0 65%,currentColor)}"
    ".es-source .es-nf{font-weight:700;color:color-mix(in srgb,#1e88e5 60%,currentColor)}"
    ".es-source .es-sd,.es-source .es-s2,.es-source .es-c1"
    "{color:color-mix(in srgb,#00a070 55%,currentColor)}"
    ".es-source .es-mi,.es-source .es-mf{color:color-mix(in srgb,#d06000 65%,currentColor)}"
)


def source_of(function: Callable[..., Any]) -> str:
    """The source as it stands in its file."""
    try:
        return textwrap.dedent(inspect.getsource(function)).rstrip()
    except (OSError, TypeError) as error:
        name = getattr(function, "__name__", type(function).__name__)
        raise ValueError(f"{name} has no Python source to show") from error


def source_html(source: str) -> str:
    """Highlighted where Pygments is installed, as it is wherever IPython is."""
    try:
        from pygments import highlight  # type: ignore[import-untyped]
        from pygments.formatters.html import HtmlFormatter  # type: ignore[import-untyped]
        from pygments.lexers.python import PythonLexer  # type: ignore[import-untyped]
    except ImportError:
        code = escape(source)
    else:
        code = highlight(source, PythonLexer(), HtmlFormatter(nowrap=True, classprefix="es-"))
    return f'<style>{_STYLE}</style><pre class="es-source">{code.rstrip()}</pre>'
