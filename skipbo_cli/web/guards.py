"""Keeps other web sites from using the table through the player's own browser."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_REQUEST = 32 * 1024  # bytes
# Any port, since an SSH tunnel may change it.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE | re.ASCII)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Refuse other hosts and origins, and large or non-JSON bodies."""
    response = _refusal(request) or await answer(request)
    response.headers.update(_HEADERS)
    return response


def _refusal(request: Request) -> JSONResponse | None:
    headers = request.headers
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return _refuse(403, "this table answers only at 127.0.0.1 or localhost")
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if foreign or (from_elsewhere and request.url.path != "/"):  # a link may lead to the table
        return _refuse(403, "this table answers only its own page")
    content_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    if request.method == "POST" and content_type != "application/json":
        return _refuse(415, "send JSON, as application/json")
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST:
        return _refuse(413, f"a request must state its length, of at most {MAX_REQUEST} bytes")
    return None


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
