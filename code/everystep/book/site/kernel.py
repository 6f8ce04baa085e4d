"""Running the cells of one notebook in a fresh kernel of this very Python."""

import os
import queue
import re
import subprocess
import sysconfig
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from everystep.book.site.files import BookError

Output = dict[str, Any]

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Stopped(Exception):
    """The run was called off from outside."""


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


def private_folder() -> tempfile.TemporaryDirectory[str]:
    """A temporary folder for a kernel's sockets, whose paths may not exceed about 100 bytes."""
    is_short = len(tempfile.gettempdir()) < 30 or os.name != "posix"
    return tempfile.TemporaryDirectory(dir=None if is_short else "/tmp")


def run_cells(path: Path, sources: list[str], stop: threading.Event) -> list[list[Output]]:
    """The outputs of each cell of the notebook at path. The first failure raises."""
    outputs = []
    with _kernel(path) as (manager, client):
        for number, source in enumerate(sources, start=1):
            try:
                outputs.append(_collect(_messages(manager, client, source, stop)))
            except BookError as error:
                place = f"{path}: code cell {number} failed"
                raise BookError(f"{place}\n\n{source}\n\n{error}") from None
    return outputs


@contextmanager
def _kernel(path: Path) -> Iterator[tuple[KernelManager, BlockingKernelClient]]:
    """A kernel in the notebook's folder, whatever kernels and profiles the user has set up."""
    with private_folder() as private, tempfile.TemporaryFile() as log:
        manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(Path(private, "kernel.json")),
        )
        if os.name == "posix":  # Sockets in a private folder: side by side, ports could collide.
            manager.transport, manager.ip = "ipc", str(Path(private, "socket"))
        manager.start_kernel(
            cwd=str(path.parent),
            env={**os.environ, **steady_environment(), "IPYTHONDIR": private},
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        client = manager.blocking_client()
        try:
            client.start_channels(hb=False)
            try:
                client.wait_for_ready(timeout=120)
            except RuntimeError as error:
                log.seek(0)
                said = log.read().decode(errors="replace")
                raise BookError(f"{path}: no kernel started: {error}\n{said}") from None
            yield manager, client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def _messages(
    manager: KernelManager, client: BlockingKernelClient, source: str, stop: threading.Event
) -> Iterator[tuple[str, Output]]:
    """The type and content of all that the kernel says while it runs one cell."""
    request = client.execute(source, allow_stdin=False)
    while not stop.is_set():
        try:
            message = client.get_iopub_msg(timeout=0.2)
        except queue.Empty:
            if not manager.is_alive():
                raise BookError("The kernel died.") from None
            continue
        if message["parent_header"].get("msg_id") != request:
            continue
        if message["content"].get("execution_state") == "idle":
            # A cell can fail and print nothing, so the kernel's reply has the last word.
            reply = _reply(client, request)
            if reply["status"] != "ok":
                raise BookError(f"{reply.get('ename', 'Aborted')}: {reply.get('evalue', '')}")
            return
        yield message["msg_type"], message["content"]
    raise Stopped


def _reply(client: BlockingKernelClient, request: str) -> Output:
    while (message := client.get_shell_msg(timeout=60))["parent_header"].get("msg_id") != request:
        pass
    return dict(message["content"])


def _collect(messages: Iterator[tuple[str, Output]]) -> list[Output]:
    """A cell's outputs in the notebook format, with each run of printed text in one piece."""
    outputs: list[Output] = []
    for kind, content in messages:
        if kind == "error":
            shown = [out["data"].get("text/plain", "") for out in outputs if "data" in out]
            raise BookError(_COLOUR.sub("", "\n".join([*shown, *content["traceback"]])))
        if kind == "clear_output":
            outputs.clear()
        elif kind == "stream" and outputs and outputs[-1].get("name") == content["name"]:
            outputs[-1]["text"] += content["text"]
        elif kind in ("stream", "display_data", "execute_result"):
            outputs.append({"output_type": kind, **content})
            outputs[-1].pop("transient", None)
    return outputs
