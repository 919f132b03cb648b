"""The page's own files. A browser keeps them, and asks only whether they have changed."""

import gzip
import hashlib
from pathlib import Path

from aiohttp import web

STATIC = Path(__file__).parent / "static"
# Not left to `mimetypes`, which on Windows may call a script plain text.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".txt": "text/plain; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_PRELOADS = b"<!-- modules -->"


def page_routes() -> list[web.RouteDef]:
    files = {file.relative_to(STATIC).as_posix(): file for file in sorted(STATIC.rglob("*")) if file.suffix in _TYPES}
    bodies = {name: file.read_bytes() for name, file in files.items()}
    # Fetched at once, not one import after another, which is slow on a phone's connection.
    links = "".join(f'<link rel="modulepreload" href="{name}">' for name in files if name.endswith(".js"))
    bodies["index.html"] = bodies["index.html"].replace(_PRELOADS, links.encode())
    return [_route(name, body, _TYPES[files[name].suffix]) for name, body in bodies.items()]


def _route(name: str, body: bytes, content_type: str) -> web.RouteDef:
    tag, packed = f'W/"{hashlib.sha256(body).hexdigest()[:16]}"', gzip.compress(body)
    headers = {"Content-Type": content_type, "Cache-Control": "no-cache", "ETag": tag, "Vary": "Accept-Encoding"}

    async def send(request: web.Request) -> web.Response:
        if request.headers.get("If-None-Match") == tag:
            return web.Response(status=304, headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return web.Response(body=packed, headers=headers | {"Content-Encoding": "gzip"})
        return web.Response(body=body, headers=headers)

    return web.get("/" + name.removesuffix("index.html"), send)
