"""Shop profiles: what their files come to, and which of them serves a message as those files change."""

import contextlib
import hashlib
import logging
import math
import time as clock
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import time
from fractions import Fraction
from pathlib import Path

from pydantic import ValidationError

from pipeline.errors import FordoError
from pipeline.records import Json
from pipeline.rules.shop.catalogue import Catalogue
from pipeline.rules.shop.delivery import Delivery
from pipeline.rules.shop.products import read_products
from pipeline.rules.shop.profile_file import Bargaining, Defaults, HoldRules, ProfileFile
from pipeline.rules.shop.sending import Courier, Questions

log = logging.getLogger(__name__)

# How often the files are looked at, and how long a changed one must have been left alone.
CHECK_SECONDS = 2.0
_DAY = 86_400
# Bangladesh keeps one time all year.
_UTC_OFFSET = 6 * 3600


@dataclass(frozen=True, slots=True, eq=False)
class Profile:
    """`expires` is when a sale next starts or ends."""

    name: str
    digest: str
    expires: float
    ids: frozenset[str]
    catalogue: Catalogue | None
    defaults: Defaults
    bargaining: Bargaining
    delivery: Delivery
    dispatch: tuple[time, ...] = ()
    hold: HoldRules | None = None
    account: str = ""
    questions: Questions = field(default_factory=Questions)
    courier: Courier | None = None

    def next_dispatch(self, earliest: float) -> float:
        """The first dispatch time at or after this one, in Unix seconds. With no such times, that moment itself."""
        seconds = (each.hour * 3600 + each.minute * 60 + each.second - _UTC_OFFSET for each in self.dispatch)
        return earliest + min(((each - earliest) % _DAY for each in seconds), default=0)

    def least_for(self, price: Fraction) -> Fraction:
        """The lowest that a customer may have bargained a price down to."""
        return price - max(price * Fraction(str(self.bargaining.percent)) / 100, Fraction(self.bargaining.taka))


@dataclass(frozen=True, slots=True)
class Profiles:
    """The profiles at one moment. `faults` say why a file or an id has none."""

    only: Profile | None
    by_id: Mapping[str, Profile]
    faults: tuple[str, ...] = ()

    def serves(self, meta: Json) -> bool:
        """False for a shop that has no profile. A message that names no shop is read without one."""
        return bool(self.only) or meta.get("shop") is None or self.choose(meta) is not None

    def choose(self, meta: Json) -> Profile | None:
        return self.only or (None if meta.get("shop") is None else self.by_id.get(str(meta["shop"]).strip().casefold()))

    def ids_of(self, name: str) -> frozenset[str]:
        """All ids of the profile with this name. Any other name is an id itself."""
        profile = self.by_id.get(name.casefold())
        return profile.ids if profile and profile.name == name.casefold() else frozenset([name])


class Shops:
    """One profile for all messages, or a folder in which `meta.shop` names a file or one of its `ids`."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_folder = path, path.is_dir()
        self._files: dict[Path, _WatchedFile] = {}
        self._profiles, self._checked = Profiles(None, {}), clock.monotonic()
        if not (profiles := self._gather()).by_id:
            raise FordoError(next(iter(profiles.faults), f"shop profiles {path}: the folder has no .toml file"))
        self._adopt(profiles)

    @property
    def current(self) -> Profiles:
        if clock.monotonic() - self._checked >= CHECK_SECONDS:
            self._adopt(self._gather())
        return self._profiles

    def serves(self, meta: Json) -> bool:
        return self.current.serves(meta)

    def choose(self, meta: Json) -> Profile | None:
        return self.current.choose(meta)

    def _adopt(self, profiles: Profiles) -> None:
        for fault in profiles.faults:
            if fault not in self._profiles.faults:
                log.error("%s", fault)
        self._profiles, self._checked = profiles, clock.monotonic()

    def _gather(self) -> Profiles:
        # A folder that is empty or away for a moment does not end every shop.
        paths = self._listed() or [*self._files]
        files = self._files = {path: self._files.get(path) or _WatchedFile(path) for path in paths}
        claims: dict[str, list[Profile]] = defaultdict(list)
        for profile in filter(None, (file.refreshed() for file in files.values())):
            for each in profile.ids:
                claims[each].append(profile)
        by_id, faults = {}, [file.fault for file in files.values() if file.fault]
        for each, rivals in claims.items():
            if rivals[1:]:
                names = " and ".join(profile.name for profile in rivals)
                faults.append(f"shop profiles {self._path}: {names} are both for {each}")
                owner = self._profiles.by_id.get(each)
                rivals[:] = [profile for profile in rivals if owner and profile.name == owner.name]
            if rivals:
                by_id[each] = rivals[0]
        return Profiles(None if self._is_folder else files[self._path].profile, by_id, tuple(faults))

    def _listed(self) -> list[Path]:
        if not self._is_folder:
            return [self._path]
        with contextlib.suppress(OSError):
            # Editors and macOS leave hidden copies.
            return sorted(path for path in self._path.glob("[!.]*") if path.suffix.lower() == ".toml")
        return []


class _WatchedFile:
    """The last good profile of a file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.profile: Profile | None = None
        self.fault: str | None = None
        self._load()

    def refreshed(self) -> Profile | None:
        stamps, now = _stamps(self._stamps), clock.time()
        # Half of a file that is being saved may be a valid one.
        is_settled = all(abs(now - stamp[0]) >= CHECK_SECONDS for stamp in stamps.values() if stamp)
        is_expired = self.profile and not self.fault and now >= self.profile.expires
        if is_settled and (stamps != self._stamps or is_expired):
            self._load()
        return self.profile

    def _load(self) -> None:
        self._stamps = _stamps([self._path])
        try:
            file = _read(self._path)
            self._stamps |= _stamps([self._path.parent / file.catalogue] if file.catalogue else [])
            profile = _profile(self._path, file)
        except FordoError as error:
            self.fault = f"{error}; the last good profile stays in use" if self.profile else str(error)
            return
        if self.profile and self.profile.digest != profile.digest:
            log.info("shop profile %s: now %s", self._path, profile.digest)
        self.profile, self.fault = profile, None


def load_profile(path: Path) -> Profile:
    return _profile(path, _read(path))


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[float, ...]]:
    stamps: dict[Path, tuple[float, ...]] = dict.fromkeys(paths, ())
    for path in stamps:
        with contextlib.suppress(OSError, ValueError):
            status = path.stat()
            stamps[path] = status.st_mtime, status.st_ctime, status.st_size, status.st_ino
    return stamps


def _read(path: Path) -> ProfileFile:
    try:
        return ProfileFile.model_validate(_folded(tomllib.loads(path.read_text("utf-8-sig"))))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "no such key" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise FordoError(f"shop profile {path}: {'.'.join(map(str, fault['loc']))}: {cause}") from None
    except (OSError, ValueError) as error:
        raise _fault(path, error) from None


def _profile(path: Path, file: ProfileFile) -> Profile:
    listing, now = file.catalogue and path.parent / file.catalogue, clock.time()
    try:
        delivery, products = Delivery.from_table(file.delivery), read_products(listing) if listing else []
        content = b"".join(each.read_bytes() for each in (path, listing) if each)
    except (OSError, ValueError) as error:
        raise _fault(path, error) from None
    changes = [moment for product in products if product.sale for moment in product.sale[1:]]
    return Profile(
        name=path.stem.casefold(),
        digest=hashlib.sha256(content + bytes(sum(moment <= now for moment in changes))).hexdigest()[:8],
        expires=min((float(moment) for moment in changes if moment > now), default=math.inf),
        ids=frozenset(name.casefold() for name in (path.stem, *file.ids, *file.questions.platforms)),
        catalogue=Catalogue(product.at(now) for product in products) if products else None,
        defaults=file.defaults,
        bargaining=file.bargaining,
        delivery=delivery,
        dispatch=tuple(file.dispatch),
        hold=file.hold,
        account=file.account,
        questions=file.questions,
        courier=file.courier,
    )


def _fault(path: Path, error: Exception) -> FordoError:
    return FordoError(f"shop profile {path}: {error.strerror if isinstance(error, OSError) else error}")


def _folded(table: Json) -> Json:
    folded = {name.lower(): _folded(value) if isinstance(value, dict) else value for name, value in table.items()}
    if len(folded) < len(table):
        raise ValueError("a key is given twice, in different letter case")
    return folded
