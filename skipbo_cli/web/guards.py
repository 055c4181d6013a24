"""Keeps other web sites from using the table through the player's own browser."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST = 32 * 1024  # bytes
# Any port, since an SSH tunnel may change it.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE | re.ASCII)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guards:
    """ASGI middleware that refuses other hosts and origins, and large or non-JSON bodies."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal, body, more = _refusal(scope), b"", True
        while more and refusal is None:  # a chunked body states no length, so count
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body", False)
            if len(body) > MAX_REQUEST:
                refusal = _refuse(413, f"a request may hold at most {MAX_REQUEST} bytes")
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await (refusal or self.app)(scope, receive_again, send_with_headers)


def _refusal(scope: Scope) -> JSONResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return _refuse(403, "this table answers only at 127.0.0.1 or localhost")
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if foreign or (from_elsewhere and scope["path"] != "/"):  # a link to the table may be followed
        return _refuse(403, "this table answers only its own page")
    content_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if scope["method"] == "POST" and content_type != "application/json":
        return _refuse(415, "send JSON, as application/json")
    return None


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
