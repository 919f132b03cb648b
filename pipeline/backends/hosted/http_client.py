"""The HTTP client that each vendor's SDK is given."""

import time
from typing import Any

import httpx2

from pipeline.backends.hosted.failures import hidden_status


class HttpClient(httpx2.Client):
    """Bounds the time of a whole reply, and gives an error that came under HTTP 200 its real status."""

    def __init__(self, timeout: float) -> None:
        super().__init__(timeout=timeout, follow_redirects=True, limits=httpx2.Limits(max_connections=None))
        self._seconds = timeout

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        deadline = time.monotonic() + self._seconds
        options["stream"] = True
        streamed, content = super().send(request, **options), bytearray()
        try:
            # A busy server may send blank lines for minutes, and httpx times only the gaps between them.
            for chunk in streamed.iter_raw():
                content += chunk
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("the reply did not end in time", request=request)
        finally:
            streamed.close()
        reply = httpx2.Response(streamed.status_code, headers=streamed.headers, content=bytes(content), request=request)
        if reply.is_success:
            reply.status_code = hidden_status(reply.content) or reply.status_code
        return reply
