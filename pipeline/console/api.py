"""The routes under /api/. They serve the console's own page, and are no public interface."""

from dataclasses import dataclass
from typing import TypeVar

import orjson
from aiohttp import web
from pydantic import BaseModel, TypeAdapter

from pipeline.console.auth import CLERK
from pipeline.console.overview import Overview, Period
from pipeline.console.refresher import Refresher
from pipeline.console.try_message import Sample, TryMessage
from pipeline.console.view.database import Database
from pipeline.console.view.lists import LetterQuery, OrderQuery, Query, known_shops, list_letters, list_orders, sums_of
from pipeline.console.view.requests import longest_wait
from pipeline.console.work.actions import Actions, Bulk, Decision
from pipeline.console.work.cases import Case, Kind, NoSuchCaseError
from pipeline.console.work.edits import Edit, Editor
from pipeline.console.work.forms import describe_task
from pipeline.console.work.products import find_products
from pipeline.console.work.sender import Sender
from pipeline.console.work.sheet import SheetOrder, make_sheet
from pipeline.records import Json
from pipeline.rules.shop.profile import Shops
from pipeline.settings import Settings

_PERIOD: TypeAdapter[Period] = TypeAdapter(Period)
_KIND = "/api/{kind:letters|orders}"
# Seconds for which an answer waits for what is new in Kafka, and for a case that the view lacks so far.
_FRESH, _ABSENT = 0.05, 5
_WORKER_SILENCE = 10
_SMALL_BYTES = 2048

Body = TypeVar("Body", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Api:
    settings: Settings
    shops: Shops | None
    database: Database
    refresher: Refresher
    editor: Editor
    sender: Sender
    actions: Actions
    overview: Overview
    try_box: TryMessage

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/task", self._task),
            web.get("/api/letters", self._letters),
            web.get("/api/orders", self._orders),
            web.get("/api/sums", self._sums),
            web.post(_KIND, self._decide_many),
            web.get(_KIND + "/{uid}", self._show),
            web.post(_KIND + "/{uid}", self._decide),
            web.post(_KIND + "/{uid}/preview", self._preview),
            web.get(_KIND + "/{uid}/products", self._products),
            web.get("/api/requests/{id}", self._outcome),
            web.post("/api/sheet", self._sheet),
            web.get("/api/overview", self._figures),
            web.post("/api/try", self._try),
        ]

    async def _task(self, request: web.Request) -> web.Response:
        clerk, folder = request[CLERK], self.settings.shop
        shops = known_shops(self.database.reading) if clerk.shops is None else sorted(clerk.shops)
        own = {"many_shops": bool(folder and folder.is_dir()), "clerk": clerk.name, "shops": shops}
        return _answer(describe_task(self.editor.task) | own)

    async def _letters(self, request: web.Request) -> web.Response:
        query = LetterQuery.model_validate(dict(request.query))
        return _answer(await self._health() | list_letters(self.database.reading, query, request[CLERK].shops))

    async def _orders(self, request: web.Request) -> web.Response:
        query = OrderQuery.model_validate(dict(request.query))
        return _answer(await self._health() | list_orders(self.database.reading, query, request[CLERK].shops))

    async def _sums(self, request: web.Request) -> web.Response:
        return _answer(sums_of(self.database.reading, Query.model_validate(dict(request.query)), request[CLERK].shops))

    async def _show(self, request: web.Request) -> web.Response:
        health, case = await self._health(), await self._case(request)
        profile = self.editor.profile_of(case)
        own = {"actions": self.actions.allowed(case), "has_catalogue": bool(profile and profile.catalogue)}
        return _answer(health | case.view() | own)

    async def _preview(self, request: web.Request) -> web.Response:
        edit, case = await _body(request, Edit), await self._case(request)
        return _answer(self.editor.view(self.editor.preview(case, edit), edit))

    async def _products(self, request: web.Request) -> web.Response:
        profile = self.editor.profile_of(await self._case(request))
        return _answer(
            {"products": find_products(profile.catalogue if profile else None, request.query.get("search", ""))}
        )

    async def _decide(self, request: web.Request) -> web.Response:
        decision = await _body(request, Decision)
        await self.refresher.catch_up(_FRESH)
        [answer] = await self.actions.decide([(await self._case(request), decision)], request[CLERK])
        return _answer(answer)

    async def _decide_many(self, request: web.Request) -> web.Response:
        decisions = (await _body(request, Bulk)).decisions
        cases = [(await self._case(request, uid), decision) for uid, decision in decisions.items()]
        return _answer({"answers": dict(zip(decisions, await self.actions.decide(cases, request[CLERK]), strict=True))})

    async def _outcome(self, request: web.Request) -> web.Response:
        await self.refresher.catch_up(_FRESH)
        return _answer(self.actions.outcome_of(request.match_info["id"], request[CLERK]))

    async def _sheet(self, request: web.Request) -> web.Response:
        wanted = await _body(request, SheetOrder)
        health = await self.refresher.read_anew(_ABSENT)
        # A cancellation that the view lacks would be shipped.
        if health["trouble"] or not health["complete"]:
            raise web.HTTPServiceUnavailable(text=health["trouble"] or "the console is still reading the orders")
        profiles = self.shops.current if self.shops else None
        async with self.sender.lock:
            return _answer(await make_sheet(self.database, self.sender, wanted, request[CLERK], profiles))

    async def _figures(self, request: web.Request) -> web.Response:
        period, shops = _PERIOD.validate_python(request.query.get("period")), request[CLERK].shops
        # The view says which topics hold letters.
        health, plots = await self._health(), await self.overview.figures(period, shops)
        health |= {
            "complete": health["complete"] and plots["complete"],
            "trouble": health["trouble"] or plots["trouble"],
        }
        waiting = list_letters(self.database.reading, LetterQuery(limit=1), shops)["total"]
        return _answer(plots | health | {"open": waiting})

    async def _try(self, request: web.Request) -> web.Response:
        sample = await _body(request, Sample)
        if sample.shop and not request[CLERK].may_see(sample.shop.strip().casefold()):
            raise NoSuchCaseError("there is no such shop")
        return _answer(await self.try_box.read(sample))

    async def _health(self) -> Json:
        freshness = await self.refresher.catch_up(_FRESH)
        return freshness | {"is_worker_away": longest_wait(self.database.reading) > _WORKER_SILENCE}

    async def _case(self, request: web.Request, uid: str | None = None) -> Case:
        kind: Kind = "orders" if request.match_info["kind"] == "orders" else "letters"
        wanted = (self.database.reading, kind, uid or request.match_info.get("uid", ""), request[CLERK])
        try:
            return Case.find(*wanted)
        except NoSuchCaseError:
            await self.refresher.read_anew(_ABSENT)
            return Case.find(*wanted)


async def _body(request: web.Request, model: type[Body]) -> Body:
    return model.model_validate(orjson.loads(await request.read()))


def _answer(value: Json) -> web.Response:
    body = orjson.dumps(value)
    response = web.Response(body=body, content_type="application/json")
    if len(body) > _SMALL_BYTES:
        response.enable_compression()
    return response
