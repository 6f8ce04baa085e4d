"""Serving a built book, its kernels and JupyterLab, to the one reader who holds the token."""

import asyncio
import errno
import os
import secrets
import signal
import socket
import threading
import webbrowser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.auth.identity import PasswordIdentityProvider
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from nbformat.sign import NotebookNotary
from tornado import web
from traitlets.config import Config

from everystep.book.site import notebooks
from everystep.book.site.building import site_of
from everystep.book.site.files import BookError
from everystep.book.site.kernel import private_folder, steady_environment

HOST = "127.0.0.1"
_USUAL_PORTS = range(8888, 8938)


def choose_port(wanted: int | None) -> int:
    """The wanted port if it is free; with none wanted, the first free one from 8888."""
    for port in [wanted] if wanted is not None else [*_USUAL_PORTS, 0]:
        try:
            with socket.create_server((HOST, port)) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else "may not be used"
    raise BookError(f"port {port} {cause}. Choose another with --port, or leave --port out.")


def serve(folder: Path, port: int, *, open_browser: bool) -> None:
    """Serve the book in this folder until Ctrl-C, which also ends every kernel."""
    os.environ.update(steady_environment())  # Live cells give the outputs that the page shows.
    token = secrets.token_hex(24)
    with private_folder() as sockets:
        server = _Server(config=_settings(folder.resolve(), port, token))
        server.initialize(argv=[], find_extensions=False)
        server.kernel_manager.connection_dir = sockets
        server.web_app.add_handlers(".*", _routes(site_of(folder.resolve())))
        _prepare_lab(server, folder)
        address = f"http://{HOST}:{port}/?token={token}"
        server.io_loop.add_callback(_announce, port, address, open_browser)
        server.start()


def _settings(folder: Path, port: int, token: str) -> Config:
    server = {
        "ip": HOST,
        "port": port,
        "port_retries": 0,
        "root_dir": str(folder),
        "default_url": "/book/",
        "open_browser": False,
        "allow_root": True,
        "log_level": "ERROR",
        "cookie_secret": secrets.token_bytes(32),  # A cookie dies with the token that earned it.
        "identity_provider_class": _SameOriginOnly,
        "kernel_spec_manager_class": _ThisPythonOnly,
        "jpserver_extensions": {"jupyterlab": True},
    }
    offline_lab = {
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
        "log_level": "ERROR",
    }
    identity = {"token": token, "cookie_options": {"samesite": "Lax"}}
    # Over TCP, any other user of the machine could listen to a kernel.
    kernel = {"transport": "ipc" if os.name == "posix" else "tcp"}
    return Config(
        ServerApp=server, IdentityProvider=identity, KernelManager=kernel, LabApp=offline_lab
    )


def _prepare_lab(server: ServerApp, folder: Path) -> None:
    """Spare the reader JupyterLab's offer of news, and let it show saved derivations in style.

    The build has run these notebooks already. The trust ends with the server.
    """
    page = server.web_app.settings.setdefault("page_config_data", {})
    page["disabledExtensions"] = {"@jupyterlab/apputils-extension:announcements": True}
    notary = NotebookNotary(db_file=":memory:", secret=secrets.token_bytes(32))
    server.contents_manager.notary = notary
    for path in site_of(folder).glob("chapters/*.ipynb"):
        notary.sign(notebooks.read(folder / "chapters" / path.name))


def _routes(site: Path) -> list[Any]:
    package = find_spec("teachbooks_sphinx_thebe")
    assert package is not None and package.origin is not None
    thebe = Path(package.origin).with_name("_thebe_static")
    return [
        (r"/book/?", _Entrance),
        (r"/book/(.+)", _Files, {"path": str(site)}),
        (r"/thebe/(.+)", _Files, {"path": str(thebe)}),
    ]


async def _announce(port: int, address: str, open_browser: bool) -> None:
    _, connection = await asyncio.open_connection(HOST, port)  # Only once it is listening.
    connection.close()
    print(f"\nThe live book is at\n\n    {address}\n\nCtrl-C stops it.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


class _Server(ServerApp):
    def load_config_file(self, *args: Any, **kwargs: Any) -> None:
        """Read none: the user's settings for other servers may open a port or drop the token."""

    def init_signal(self) -> None:
        """Stop at the first Ctrl-C, and when the terminal closes."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: self.stop(from_signal=True))

    def start_app(self) -> None:
        """Start without Jupyter's own banner; `_announce` prints the one address."""
        self.write_server_info_file()


class _SameOriginOnly(PasswordIdentityProvider):
    def should_check_origin(self, handler: web.RequestHandler) -> bool:
        """Jupyter would let any origin in that has the token."""
        return True


class _ThisPythonOnly(KernelSpecManager):
    def _kernel_dirs_default(self) -> list[str]:
        """With no installed kernel in sight, `python3` is the Python that has this package."""
        return []


class _Entrance(JupyterHandler):
    @web.authenticated
    def get(self) -> None:
        """Trade the token for a cookie, and take it out of the address bar."""
        self.redirect("/book/index.html")


class _Files(JupyterHandler, web.StaticFileHandler):
    @web.authenticated
    async def get(self, path: str, include_body: bool = True) -> None:  # type: ignore[override]
        """One file of the site. Reading `xsrf_token` sets the cookie that a kernel needs."""
        self.xsrf_token  # noqa: B018
        await web.StaticFileHandler.get(self, path, include_body)

    def set_extra_headers(self, path: str) -> None:
        """A page from the browser's cache could show the verdicts of an earlier build."""
        self.set_header("Cache-Control", "no-store")

    def should_return_304(self) -> bool:
        """Tornado remembers a file's tag for good, and would miss a new build."""
        return False
