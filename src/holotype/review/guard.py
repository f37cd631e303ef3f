"""Keeping other sites out. A page on the web can make a browser send requests to this machine."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class OwnPageOnly:
    """ASGI middleware that answers only the page itself, and programs on this machine."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or _is_own(scope["method"], Headers(scope=scope)):
            await self.app(scope, receive, send_with_headers)
        else:
            refusal = PlainTextResponse("Open the address that `holotype review` printed.", 403)
            await refusal(scope, receive, send_with_headers)


def _is_own(method: str, headers: Headers) -> bool:
    # Any other host is a foreign name that was pointed at this machine. Any port will do, for an SSH tunnel.
    host = headers.get("host", "")
    return (
        host.partition(":")[0] in ("127.0.0.1", "localhost")
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        # A form cannot send JSON, so this holds even in a browser that sends neither header above.
        and (method in ("GET", "HEAD") or headers.get("content-type") == "application/json")
    )
