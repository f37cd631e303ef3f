"""The review page's web server, on this machine only."""

import json
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import PurePath

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from holotype.errors import HolotypeError, InputError, PhotoError
from holotype.review.api import CALLS, Api
from holotype.review.background import Background
from holotype.review.guard import OwnPageOnly
from holotype.review.pictures import FULL_SIZE, picture
from holotype.review.review import Review
from holotype.review.sheet import ConflictError

# Given here, because Windows' registry often calls scripts plain text, which browsers refuse to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SIDES = {"tile": 360, "close-up": 520, "screen": 1600, "full": FULL_SIZE}
_UNCHANGING = {"Cache-Control": "private, max-age=3600"}


def serve(review: Review, port: int = 0, ready: Callable[[str], None] = print) -> None:
    """Serve the page until Ctrl-C, and then write the table. `ready` is given its address."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Port {port} is taken or not allowed. Leave out --port to get a free one."
        ) from error
    config = uvicorn.Config(
        _application(review), log_level="error", lifespan="on", ws="none", timeout_graceful_shutdown=5
    )
    with listener, suppress(KeyboardInterrupt):
        ready(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _application(review: Review) -> Starlette:
    background = Background(review)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        background.start()
        yield
        background.stop()

    application = Starlette(
        routes=[
            Route("/", _page),
            Route("/api/{call}", _call, methods=["POST"]),
            Route("/photo/{id}/{view}", _photo),
            Route("/reference/{key}", _reference),
            Route("/identifier", _identifier),
            Route("/{file}", _page),
        ],
        middleware=[Middleware(OwnPageOnly)],
        exception_handlers={HolotypeError: _failure, OSError: _failure},
        lifespan=lifespan,
    )
    application.state.api = Api(review, background)
    return application


def _page(request: Request) -> Response:
    name = request.path_params.get("file", "index.html")
    for file in files("holotype.review").joinpath("page").iterdir():
        if file.name == name:
            return Response(file.read_bytes(), media_type=_MEDIA_TYPES.get(PurePath(name).suffix))
    raise HTTPException(404)


async def _call(request: Request) -> Response:
    name = request.path_params["call"]
    if name not in CALLS:
        raise HTTPException(404)
    try:
        return _json(await run_in_threadpool(getattr(request.app.state.api, name), await request.json()))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The request cannot be understood: {error!r}.") from error


def _photo(request: Request) -> Response:
    view = request.path_params["view"]
    entry = request.app.state.api.review.sheet.get(request.path_params["id"])
    if entry is None or view not in _SIDES:
        raise HTTPException(404)
    jpeg = picture(entry.row, _SIDES[view], close_up=view in ("tile", "close-up"))
    return Response(jpeg, headers=_UNCHANGING, media_type="image/jpeg")


def _reference(request: Request) -> Response:
    jpeg = request.app.state.api.gallery.jpegs.get(request.path_params["key"])
    if jpeg is None:
        raise HTTPException(404)
    return Response(jpeg, headers=_UNCHANGING, media_type="image/jpeg")


def _identifier(request: Request) -> Response:
    return Response(
        request.app.state.api.review.identifier().to_bytes(), media_type="application/octet-stream"
    )


def _failure(_: Request, error: Exception) -> Response:
    status = {PhotoError: 404, ConflictError: 409, InputError: 400}.get(type(error), 503)
    return _json({"error": str(error)}, status)


def _json(content: object, status: int = 200) -> Response:
    # In ASCII, so that a file name that is not valid Unicode still gets through.
    return Response(json.dumps(content), status, media_type="application/json")
