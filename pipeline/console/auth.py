"""Who may talk to the console, and what a browser may do with its answers."""

import ipaddress
import re

from aiohttp import web
from aiohttp.typedefs import Handler

from pipeline.console.clerks import Clerk, Clerks
from pipeline.errors import FordoError
from pipeline.rules.shop.profile import Shops
from pipeline.settings import Settings

CLERK = web.RequestKey("clerk", Clerk)

_POLICY = (
    *("default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'", "connect-src 'self'"),
    *("font-src 'self'", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"),
    # With these, the browser refuses to parse any string as markup.
    *("require-trusted-types-for 'script'", "trusted-types 'none'"),
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::[0-9]{1,5})?")


class Auth:
    """The page's own files hold no data and need no token. All that is under /api/ does."""

    def __init__(self, settings: Settings, shops: Shops | None = None) -> None:
        self._clerks = Clerks(settings, shops)
        self._names = {settings.console_host.lower()}
        for name in settings.console_name:
            if not (host := _host_of(name)):
                raise FordoError(f"setting console_name: give a bare name such as shop.example, not {name}")
            self._names.add(host)
        public = sorted(name for name in self._names if not _is_loopback(name))
        if public and not self._clerks.need_tokens:
            raise FordoError(f"a console at {public[0]} can be reached from other machines: set FORDO_CONSOLE_TOKEN")

    def protect(self, app: web.Application) -> None:
        @web.middleware
        async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._check(request)
            return await handler(request)

        async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")

        app.middlewares.append(check)
        app.on_response_prepare.append(add_headers)

    def _check(self, request: web.Request) -> None:
        if not self._is_own_host(request):
            raise web.HTTPForbidden(text="The console does not answer to this host name; see --console-name.")
        if _is_cross_site(request):
            raise web.HTTPForbidden(text="The console does not answer requests from other sites.")
        if request.path.startswith("/api/"):
            request[CLERK] = self._clerk_of(request)
        # No form can send this type, and another site's script must ask first.
        if request.method == "POST" and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Send application/json.")

    def _is_own_host(self, request: web.Request) -> bool:
        """Stops DNS rebinding, by which another site points its own host name at this machine."""
        host = _host_of(request.headers.get("Host", ""))
        reached_at, *_ = request.get_extra_info("sockname") or [None]
        return host is not None and (_is_loopback(host) or host in self._names or host == reached_at)

    def _clerk_of(self, request: web.Request) -> Clerk:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if clerk := self._clerks.with_token(token if scheme == "Bearer" else ""):
            return clerk
        raise web.HTTPUnauthorized(text="The token is missing or wrong.", headers={"WWW-Authenticate": "Bearer"})


def _is_cross_site(request: web.Request) -> bool:
    headers = request.headers
    if (request.method, request.path, headers.get("Sec-Fetch-Dest")) == ("GET", "/", "document"):
        return False  # a link that a clerk follows
    # Browsers send Sec-Fetch-Site only to loopback and over TLS, and Origin with every POST.
    own = (None, f"http://{request.host}", f"https://{request.host}")
    return headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") or headers.get("Origin") not in own


def _host_of(authority: str) -> str | None:
    match = _HOST.fullmatch(authority.lower())
    return match["address"] or match["name"] if match else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
