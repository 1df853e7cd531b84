"""The viewer's HTTP interface. It keeps no pixels of a result: the page does, and asks for one piece at a time."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from cldiff.errors import CLDiffError
from cldiff.images.reading import FAULTS
from cldiff.upscale.faults import cause
from cldiff.upscale.pages.rendering import render
from cldiff.view.guard import own_page_only
from cldiff.view.library import Library
from cldiff.view.picture import TILE, Picture
from cldiff.view.queries import PieceQuery, SaveQuery
from cldiff.view.saving import Saver

if TYPE_CHECKING:
    from cldiff.view.enlarger import Enlarger, Plan

PAGE = Path(__file__).with_name("page")


class Viewer:
    """Starlette runs the plain methods in threads."""

    def __init__(
        self, library: Library, enlarger: "Future[Enlarger]", scratch: Path, on_shown: Callable[[], None]
    ) -> None:
        """`on_shown` is called whenever a picture's overview has been sent."""
        self.library, self.enlarger, self.saver = library, enlarger, Saver(scratch / "saved")
        self.on_shown = on_shown
        picture = "/files/{file:int}/{page:int}"
        routes = [
            Route("/", self.page),
            Route("/files", self.files),
            Route("/files", self.receive, methods=["POST"]),
            Route(picture, self.header),
            Route(picture + "/overview", self.overview),
            Route(picture + "/tiles/{level:int}/{column:int}/{row:int}", self.tile),
            Route(picture + "/model", self.model),
            Route(picture + "/result", self.result),
            Route(picture + "/uncertainty", self.uncertainty),
            Route(picture + "/save", self.plan),
            Route(picture + "/save", self.save, methods=["POST"]),
            Route("/save", self.progress),
            Route("/save", self.cancel, methods=["DELETE"]),
            Route("/save/{number:int}", self.download),
        ]
        faults = dict.fromkeys((*FAULTS, ValidationError, ClientDisconnect), _refusal)
        self.app = own_page_only(Starlette(routes=routes, exception_handlers=faults))

    def page(self, _: Request) -> Response:
        return HTMLResponse("<!doctype html>\n" + render("view.html", PAGE))

    def files(self, _: Request) -> Response:
        return JSONResponse([{"name": entry.name, "dropped": entry.dropped} for entry in self.library.entries])

    async def receive(self, request: Request) -> Response:
        name, size = request.query_params.get("name", ""), int(request.headers.get("content-length", 0))
        with self.library.receive(name, size) as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        return self.files(request)

    def header(self, request: Request) -> Response:
        picture = self._picture(request)
        page, levels = picture.page, len(picture.levels)
        sizes = {"width": page.width, "height": page.height, "pages": picture.pages, "levels": levels, "tile": TILE}
        return JSONResponse(sizes | {"kind": page.kind})

    def overview(self, request: Request) -> Response:
        return _png(self._picture(request).overview(), BackgroundTask(self.on_shown))

    def tile(self, request: Request) -> Response:
        return _png(self._picture(request).tile(*(request.path_params[key] for key in ("level", "column", "row"))))

    def model(self, request: Request) -> Response:
        return JSONResponse(self.enlarger.result().describe(self._picture(request)))

    def result(self, request: Request) -> Response:
        query, picture = PieceQuery.model_validate(dict(request.query_params)), self._picture(request)
        return _png(self.enlarger.result().result(picture, query))

    def uncertainty(self, request: Request) -> Response:
        query, picture = PieceQuery.model_validate(dict(request.query_params)), self._picture(request)
        return _png(self.enlarger.result().uncertainty(picture, query))

    def plan(self, request: Request) -> Response:
        plan = self._plan(request)
        return JSONResponse({"width": plan.width, "height": plan.height, "scale": plan.scale, "command": plan.command})

    async def save(self, request: Request) -> Response:
        self.saver.start((await run_in_threadpool(self._plan, request)).run)
        return self.progress(request)

    def progress(self, _: Request) -> Response:
        return JSONResponse(self.saver.status)

    def cancel(self, request: Request) -> Response:
        self.saver.stop()
        return self.progress(request)

    def download(self, request: Request) -> Response:
        names, number = self.saver.status.get("files", []), request.path_params["number"]
        if number >= len(names):
            raise CLDiffError("no such file has been saved")
        return FileResponse(self.saver.folder / names[number], filename=names[number])

    def _picture(self, request: Request) -> Picture:
        return self.library.picture(request.path_params["file"], request.path_params["page"])

    def _plan(self, request: Request) -> "Plan":
        query, picture = SaveQuery.model_validate(dict(request.query_params)), self._picture(request)
        entry = self.library.entries[request.path_params["file"]]
        return self.enlarger.result().plan(entry, picture, query, self.saver.folder)


def _png(data: bytes, background: BackgroundTask | None = None) -> Response:
    return Response(data, media_type="image/png", background=background)


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        error = CLDiffError("; ".join(f"{each['loc'][0]}: {each['msg'].lower()}" for each in error.errors()))
    return JSONResponse({"reason": cause(error)}, 422)
