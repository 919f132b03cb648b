"""Puts the console together, and serves it."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from pipeline.console.api import Api
from pipeline.console.auth import Auth
from pipeline.console.overview import Overview
from pipeline.console.page import page_routes
from pipeline.console.refresher import Refresher
from pipeline.console.try_message import TryMessage
from pipeline.console.view.database import open_database
from pipeline.console.view.follower import Follower
from pipeline.console.work.actions import Actions
from pipeline.console.work.cases import NoSuchCaseError
from pipeline.console.work.edits import Editor
from pipeline.console.work.sender import Sender
from pipeline.console.work.sheet import TooManyError
from pipeline.errors import FordoError
from pipeline.rules.shop.profile import Shops
from pipeline.settings import Settings

log = logging.getLogger(__name__)

# A longer first read goes on behind the page, which says so.
_FIRST_READ_SECONDS = 1


@contextlib.asynccontextmanager
async def open_console(settings: Settings, patience: float) -> AsyncIterator[str]:
    """Serve, and give the page's URL. An action waits `patience` seconds for a worker, and is then shown as queued."""
    if settings.conversations and "task" not in settings.model_fields_set:
        settings = settings.model_copy(update={"task": "parcel"})
    shops = Shops(settings.shop) if settings.shop else None
    auth, editor = Auth(settings, shops), Editor(settings, shops)
    async with contextlib.AsyncExitStack() as stack:
        database = stack.enter_context(open_database(settings))
        follower = await stack.enter_async_context(contextlib.aclosing(Follower(settings, database)))
        refresher = await stack.enter_async_context(contextlib.aclosing(Refresher(follower.refresh)))
        overview = await stack.enter_async_context(
            contextlib.aclosing(Overview(settings, follower, editor.task.fields))
        )
        try_box = stack.enter_context(contextlib.closing(TryMessage(settings)))
        sender = Sender(settings, database, follower)
        actions = Actions(database.reading, sender, refresher, editor, patience)
        app = web.Application()
        auth.protect(app)
        app.middlewares.append(_explain_failures)
        app.add_routes(page_routes())
        app.add_routes(Api(settings, shops, database, refresher, editor, sender, actions, overview, try_box).routes())
        url = await stack.enter_async_context(_serving(app, settings))
        await follower.check()
        await refresher.catch_up(_FIRST_READ_SECONDS)
        if follower.keying and editor.task.rules != "parcel":
            log.warning("these topics hold conversations: add --conversations, or their orders cannot be edited")
        # So that an erasure reaches the file though no clerk is looking.
        stack.callback(asyncio.create_task(refresher.keep_up()).cancel)
        yield url


@contextlib.asynccontextmanager
async def _serving(app: web.Application, settings: Settings) -> AsyncIterator[str]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.console_host, settings.console_port).start()
        except OSError as error:
            place = f"{settings.console_host}:{settings.console_port}"
            raise FordoError(f"cannot serve on {place}; see --console-host and --console-port: {error}") from None
        host, port = runner.addresses[0][:2]
        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        yield f"http://{host}:{port}/"
    finally:
        await runner.cleanup()


@web.middleware
async def _explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException:
        raise
    except orjson.JSONDecodeError:
        raise web.HTTPBadRequest(text="the request is not JSON") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise web.HTTPBadRequest(text=" ".join([*map(str, fault["loc"]), fault["msg"]])) from None
    except NoSuchCaseError as error:
        raise web.HTTPNotFound(text=str(error)) from None
    except TooManyError as error:
        raise web.HTTPUnprocessableEntity(text=str(error)) from None
    except FordoError as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from None
    except Exception as error:
        # The exception's own text may quote a message, and logs hold none.
        log.error("%s %s failed: %s", request.method, request.rel_url.raw_path, type(error).__name__)
        raise web.HTTPInternalServerError(text=f"the console failed: {type(error).__name__}") from None
