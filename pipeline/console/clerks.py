"""Who a token belongs to, and which shops they may see."""

import hmac
import logging
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from pipeline.errors import FordoError
from pipeline.rules.shop.profile import Shops
from pipeline.settings import Settings

log = logging.getLogger(__name__)

_TOKEN = re.compile(r"[!-~]{16,}")
_TOKEN_RULE = "must be 16 or more ASCII characters, with no space"
_LONGEST_NAME = 60


@dataclass(frozen=True, slots=True)
class Clerk:
    """`shops` are values of `meta.shop`, in lower case. None stands for all."""

    name: str
    shops: frozenset[str] | None = None

    def may_see(self, shop: str) -> bool:
        return self.shops is None or shop in self.shops


# Whoever has the shared token, or opens a console that needs none.
ANYONE = Clerk("console")


class _Entry(BaseModel, extra="forbid", strict=True):
    token: str
    shops: list[str] | None = Field(default=None, min_length=1)


_ENTRIES = TypeAdapter(dict[str, _Entry])


class Clerks:
    """The file is read again when it changes. While it is faulty, none of its clerks is let in."""

    def __init__(self, settings: Settings, shops: Shops | None = None) -> None:
        self._path, self._shops = settings.console_clerks, shops
        self._shared = settings.console_token.get_secret_value() if settings.console_token else ""
        if self._shared and not _TOKEN.fullmatch(self._shared):
            raise FordoError(f"FORDO_CONSOLE_TOKEN {_TOKEN_RULE}")
        self._stamp = _stamp(self._path)
        self._entries = self._read(self._path) if self._path else {}

    @property
    def need_tokens(self) -> bool:
        return bool(self._shared or self._path)

    def with_token(self, token: str) -> Clerk | None:
        if not self.need_tokens or _is_same(token, self._shared):
            return ANYONE
        self._refresh()
        for name, entry in self._entries.items():
            if _is_same(token, entry.token):
                return Clerk(name, None if entry.shops is None else self._ids_of(entry.shops))
        return None

    def _ids_of(self, names: list[str]) -> frozenset[str]:
        """A profile's name stands for all of its pages."""
        ids = (each for name in names for each in (self._shops.current.ids_of(name) if self._shops else [name]))
        return frozenset(each.strip().casefold() for each in ids)

    def _refresh(self) -> None:
        if self._path and (stamp := _stamp(self._path)) != self._stamp:
            self._stamp, self._entries = stamp, {}
            try:
                self._entries = self._read(self._path)
            except FordoError as error:
                log.error("%s", error)

    def _read(self, path: Path) -> dict[str, _Entry]:
        try:
            entries = _ENTRIES.validate_python(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            fault = error.errors()[0]
            raise FordoError(f"clerks {path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
        except (OSError, ValueError) as error:
            cause = (
                error.strerror
                if isinstance(error, OSError)
                else "it is not UTF-8"
                if isinstance(error, UnicodeError)
                else error
            )
            raise FordoError(f"clerks {path}: {cause}") from None
        tokens = [self._shared, *(entry.token for entry in entries.values())]
        for name, entry in entries.items():
            if not 0 < len(name.strip()) <= _LONGEST_NAME or name == ANYONE.name:
                raise FordoError(f"clerks {path}: a name has 1 to {_LONGEST_NAME} characters, and is not {ANYONE.name}")
            if not _TOKEN.fullmatch(entry.token):
                raise FordoError(f"clerks {path}: the token of {name} {_TOKEN_RULE}")
            if tokens.count(entry.token) > 1:
                raise FordoError(f"clerks {path}: the token of {name} is also another's")
        return entries


def _is_same(given: str, token: str) -> bool:
    return bool(token) and hmac.compare_digest(given.encode(errors="replace"), token.encode())


def _stamp(path: Path | None) -> object:
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return status and (status.st_mtime_ns, status.st_size, status.st_ino)
