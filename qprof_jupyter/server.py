"""A Jupyter Server extension that reads profiles beneath the server's root, for JupyterLab and for `qprof view`.

Readers and views are imported on the first request, so that the server starts no slower.
"""

import asyncio
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from jupyter_core.paths import is_hidden
from jupyter_server.auth.authorizer import Authorizer
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web
from traitlets.config import Config

import qprof_jupyter as qp

_T = TypeVar("_T")


class _Reading(JupyterHandler):
    auth_resource = "contents"

    async def read(self, work: Callable[[Path], _T]) -> _T:
        """Do `work` on the requested path, off the event loop."""
        root = Path(self.settings["server_root_dir"]).expanduser().resolve()
        given = self.get_query_argument("path", "", strip=False)
        path = (root / given).resolve()
        is_served = path.is_relative_to(root) and path.exists()
        if not is_served or (not self.contents_manager.allow_hidden and is_hidden(path, root)):
            raise web.HTTPError(404, "%s", f"There is no {given} in the folder that is served.")
        try:
            return await asyncio.to_thread(_confined, work, path, root)
        except qp.ProfileError as error:
            raise web.HTTPError(422, "%s", str(error).replace(str(root), ".")) from error

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", (None, None))[1]
        message = error.log_message % error.args if isinstance(error, web.HTTPError) and error.log_message else None
        message = message or f"qprof failed ({status_code}). See the server's log."
        self.set_header(
            "Content-Type", "application/json" if isinstance(self, APIHandler) else "text/plain; charset=utf-8"
        )
        self.finish({"message": message} if isinstance(self, APIHandler) else message)


class _Payload(_Reading, APIHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        from qprof_jupyter.views.viewer.payload import IN_FULL

        self.finish(await self.read(lambda path: _report(path)._payload(IN_FULL)))


class _Page(_Reading):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.finish(await self.read(lambda path: _report(path)._page()))


class _List(_Reading):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        from qprof_jupyter.readers.formats import captures_in
        from qprof_jupyter.views.static_html import render_capture_list

        def page(folder: Path) -> str:
            found = [(c.source.path.relative_to(folder).as_posix(), c.format.name) for c in captures_in(folder)]
            return render_capture_list(folder.name, found)

        self.finish(await self.read(page))


class _ProfilesOnly(Authorizer):
    """`qprof view` shows profiles. It must not also run code or serve and change files, as a Jupyter server does."""

    def is_authorized(self, handler: JupyterHandler, user: Any, action: str, resource: str) -> bool:
        return isinstance(handler, _Reading)


class _Viewer(ServerApp):
    def load_config_file(self, *arguments: Any, **keywords: Any) -> None:
        """The user's Jupyter settings, such as a blank token or a public address, do not apply here."""


def serve(folder: Path, bind: str, port: int | None, token: str | None, open_browser: bool) -> None:
    """Serve the captures beneath `folder` until interrupted. With no `token`, it has a random one."""
    if not folder.is_dir():
        raise qp.ProfileError(f"{folder} is not a folder. Name the folder that holds your profiles.")
    settings: dict[str, Any] = {"ip": bind, "root_dir": str(folder.resolve()), "open_browser": open_browser}
    settings |= {"default_url": "/qprof/", "allow_root": True, "authorizer_class": _ProfilesOnly}
    settings |= {"jpserver_extensions": {"qprof_jupyter": True}, "answer_yes": True}
    settings |= {} if port is None else {"port": port, "port_retries": 0}
    identity = {"token": token or secrets.token_hex(24)}
    server = _Viewer.instance(config=Config(ServerApp=settings, IdentityProvider=identity))
    server.initialize([], find_extensions=False)
    server.start()


def _report(path: Path) -> "qp.Report":
    report = qp.load(path)
    if report.profile.models.empty:
        raise qp.ProfileError(f"{path.name} holds no inference. {' '.join(report.notes)}")
    return report


def _confined(work: Callable[[Path], _T], path: Path, root: Path) -> _T:
    from qprof_jupyter.readers.source import confined_to

    with confined_to(root):
        return work(path)


def _load_jupyter_server_extension(server: ServerApp) -> None:
    routes = {"qprof/api/report": _Payload, "qprof/view": _Page, "qprof/": _List}
    server.web_app.add_handlers(
        ".*$", [(url_path_join(server.base_url, url), handler) for url, handler in routes.items()]
    )
