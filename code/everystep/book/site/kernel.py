"""Running the cells of one notebook in a fresh kernel of this very Python."""

import asyncio
import json
import os
import re
import subprocess
import sysconfig
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell, new_notebook, new_output

from everystep import cache, opened
from everystep.book.kernel import specs
from everystep.book.site import notebooks
from everystep.book.site.files import BookError
from everystep.book.site.notebooks import Cell, Notebook
from everystep.languages.outputs import WORDS_FILE

Output = dict[str, Any]
Words = dict[str, dict[str, str]]  # a chapter's own, by language

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL")
_FOR_A_BUILD = [
    f"--ext={opened.__name__}",
    # A chapter keeps most of what it makes, so frequent searches for garbage only cost time.
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)",
]
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Stopped(Exception):
    """The run was called off from outside."""


class CellFailed(BookError):
    """A run stopped at this position among the code cells. Up to there, outputs are fresh."""

    def __init__(
        self, message: str, notebook: Notebook, position: int, read: opened.Signs | None = None
    ) -> None:
        super().__init__(message)
        self.notebook, self.position, self.read = notebook, position, read or {}


def steady_environment() -> dict[str, str]:
    """Variables under which a notebook gives the same output each time, and uses one core."""
    return {
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        "VECLIB_MAXIMUM_THREADS": "1",
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]),
    }


def prepare_fonts() -> None:
    """Let Matplotlib list the fonts now; on a new machine it says so, which is no cell's output."""
    import matplotlib.font_manager  # noqa: F401


def without_colour(text: str) -> str:
    """Text that was meant for a terminal, made plain."""
    return _COLOUR.sub("", text)


def private_folder() -> tempfile.TemporaryDirectory[str]:
    """A temporary folder for a kernel's sockets, whose paths may not exceed about 100 bytes."""
    is_short = len(tempfile.gettempdir()) < 30 or os.name != "posix"
    return tempfile.TemporaryDirectory(dir=None if is_short else "/tmp")


def run_cells(
    path: Path,
    notebook: Notebook,
    stop: threading.Event,
    *,
    apart: bool,
    seconds: int | None,
    words: Words,
) -> opened.Signs:
    """Give the notebook at path fresh outputs, and return the files that it read.

    The first failure raises. With `apart`, it runs as in a live page: an exercise may fail, and
    leaves no trace. `seconds` is the longest that a cell may take. Each result also carries its
    translations into the languages of `words`.
    """
    cells = notebooks.code_cells(notebook)
    copies = [new_code_cell(cell.source) for cell in cells]  # With no tags, none is excused.
    for cell, copy in zip(cells, copies, strict=True):
        if apart and "exercise" in notebooks.tags(cell):
            copy.metadata.tags = ["raises-exception"]
    with _kernel(path, copies, specs.NAME if apart else "python3", words) as (client, log):
        client.timeout = seconds
        try:
            for position in range(len(copies)):
                run_sync(_execute)(client, position, stop)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            failed = copies[position]
            if not any("traceback" in output for output in failed.outputs):
                failed.outputs.append(_as_output(error, seconds))
            message = f"{path}: code cell {position + 1} failed\n\n{failed.source}\n\n"
            message += _as_text(failed.outputs)
            raise CellFailed(
                message, notebook, position, opened.logged(log, path.resolve().parent)
            ) from None
        finally:
            for cell, copy in zip(cells, copies, strict=True):
                cell.outputs = _joined(copy.outputs)
        return opened.logged(log, path.resolve().parent)


@contextmanager
def _kernel(
    path: Path, cells: list[Cell], name: str, words: Words
) -> Iterator[tuple[NotebookClient, Path]]:
    """A kernel in the notebook's folder, whatever kernels and profiles the user has set up."""
    with private_folder() as private, tempfile.TemporaryFile() as errors:
        log = Path(private, "opened")
        log.touch()
        manager = AsyncKernelManager(
            kernel_name=name,
            kernel_spec_manager=specs.Kernels(),
            connection_file=str(Path(private, "kernel.json")),
        )
        if os.name == "posix":  # Sockets in a private folder: side by side, ports could collide.
            manager.transport, manager.ip = "ipc", str(Path(private, "socket"))
        client = NotebookClient(
            new_notebook(cells=cells),
            manager,
            startup_timeout=120,
            iopub_timeout=120,  # After that long, nbclient would go on without the rest.
            raise_on_iopub_timeout=True,
            extra_arguments=[*_FOR_A_BUILD] if name == "python3" else [],
            shutdown_kernel="immediate",
        )
        own = {"IPYTHONDIR": private, cache.BUILDING: "1", opened.LOG: str(log)}
        own[WORDS_FILE] = str(Path(private, ".words.json"))  # hidden, so it is not logged
        Path(own[WORDS_FILE]).write_text(json.dumps(words))
        start = client.setup_kernel(
            cleanup_kc=True,
            cwd=str(path.parent),
            env={**os.environ, **steady_environment(), **own},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        with ExitStack() as running:
            try:
                running.enter_context(start)
            except RuntimeError as error:
                errors.seek(0)
                said = errors.read().decode(errors="replace")
                raise BookError(f"{path}: no kernel started: {error}\n{said}") from None
            yield client, log


async def _execute(client: NotebookClient, index: int, stop: threading.Event) -> None:
    """Run one cell, unless the run is called off first."""
    cell = client.nb.cells[index]
    running = asyncio.ensure_future(
        client.async_execute_cell(cell, index, store_history=not notebooks.tags(cell))
    )
    while not running.done():
        if stop.is_set():
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            raise Stopped
        await asyncio.wait([running], timeout=0.2)
    running.result()


def _as_output(error: Exception, seconds: int | None) -> Output:
    """An error that the kernel did not show."""
    why = f"The cell did not end within {seconds} s."
    if isinstance(error, DeadKernelError):
        why = "The kernel died."
    elif isinstance(error, CellExecutionError):
        why = f"{error.ename}: {error.evalue}"
    shown: Output = new_output("error", ename="Failed", evalue=why, traceback=[why])
    return shown


def _as_text(outputs: list[Output]) -> str:
    """What a cell displayed before it failed, which may be a refuted step, and its traceback."""
    shown = [output["data"].get("text/plain", "") for output in outputs if "data" in output]
    traceback = [line for output in outputs for line in output.get("traceback", [])]
    return without_colour("\n".join(shown + traceback))


def _joined(outputs: list[Output]) -> list[Output]:
    """Each run of printed text in one piece. nbclient's own joining moves text past a display."""
    joined: list[Output] = []
    for output in outputs:
        if "text" in output and joined and joined[-1].get("name") == output["name"]:
            joined[-1]["text"] += output["text"]
        else:
            joined.append(output)
    return joined
