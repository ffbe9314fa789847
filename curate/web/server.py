"""A server that answers on loopback only, to its own page only, and only with its token."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse

from curate.errors import DataError, UsageError
from curate.progress import remark
from curate.web.pictures import Pictures

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "Open the whole link that curate printed. It changes each time the command starts."
Admits = Callable[[str, tuple[str, int]], bool]
"""Whether a token, sent from an address, is that of an earlier link which may go on to the present one."""
OnReady = Callable[[dict[str, Any]], None]


def new_token() -> str:
    return secrets.token_urlsafe(24)


def guarded_app(
    page: Callable[[], str],
    token: str,
    image_of: Callable[[str], tuple[Pictures, str | None]],
    earlier: Admits | None = None,
) -> FastAPI:
    """Serves `page`, and the image that `image_of` gives for a key. Routes added later are guarded too.

    A link with a token that `earlier` admits is sent on to the present link.
    """
    app = FastAPI(openapi_url=None)

    async def has_earlier_link(request: Request) -> bool:
        if not (earlier and request.client and request.url.path == "/"):
            return False
        return await run_in_threadpool(earlier, request.query_params.get("token", ""), request.client)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response: Response
        if refusal := _refusal(request):
            response = PlainTextResponse(refusal, status_code=403)
        elif _has_token(request, token):
            response = await answer(request)
        elif await has_earlier_link(request):
            response = RedirectResponse(f"/?token={token}")  # The browser keeps what follows the #.
        else:
            response = PlainTextResponse(_NO_TOKEN, status_code=403)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(DataError)
    def explain(request: Request, error: DataError) -> Response:
        return JSONResponse({"detail": str(error)}, status_code=409)

    @app.get("/")
    async def show_page() -> Response:
        return HTMLResponse(page())

    @app.get("/cases/{key}/image")
    def read_image(key: str, thumbnail: Annotated[bool, Query()] = False) -> Response:
        pictures, image_id = image_of(key)
        if image_id is None:
            raise HTTPException(404, "There is no such case.")
        if thumbnail:
            return Response(pictures.thumbnail(image_id), media_type="image/jpeg")
        picture = pictures.get(image_id)
        return Response(
            picture.png, media_type="image/png", headers={"X-Original": str(int(picture.original))}
        )

    return app


def _refusal(request: Request) -> str | None:
    host = request.headers.get("host", "")
    # Any port passes, for SSH tunnels. Another name could be a site that has pointed itself at loopback.
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        return f"This page answers only at {LOOPBACK} or localhost."
    own_origin = f"http://{host}"
    from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    followed_link = request.url.path == "/" and request.headers.get("sec-fetch-dest") == "document"
    if request.headers.get("origin", own_origin) != own_origin or (from_elsewhere and not followed_link):
        return "Requests from other sites are refused."
    return None


def _has_token(request: Request, token: str) -> bool:
    # Never a cookie: browsers send those to every port of a host, and so to other readers' servers.
    given = request.headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get(
        "token", ""
    )
    return secrets.compare_digest(given.encode(), token.encode())


def listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"--port must be between 0 and 65535; got {port}.")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise UsageError(
            f"Port {port} cannot be used ({error.strerror}). Give another, or leave out --port."
        ) from error
    # asyncio sets this only on sockets that it made. Without it, each reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def link(listener: socket.socket, token: str) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"


def server_for(app: FastAPI) -> uvicorn.Server:
    # An access log would hold the token, and uvicorn's own logging setup would close the caller's handlers.
    config = uvicorn.Config(
        app, log_config=None, log_level="warning", access_log=False, lifespan="off", ws="none"
    )
    return uvicorn.Server(config)


def run(app: FastAPI, listener: socket.socket, result: dict[str, Any], on_ready: OnReady | None) -> None:
    """Announce the result's `url`, and serve until interrupted."""
    server = server_for(app)
    with suppress(KeyboardInterrupt):
        if on_ready is None:
            remark(f"Open {result['url']}")
        else:
            on_ready(result)
        server.run([listener])
