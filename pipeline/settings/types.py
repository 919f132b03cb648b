"""Types that several settings share."""

from typing import Annotated, TypeAlias

from pydantic import BeforeValidator


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


# A repeated flag, a TOML array, or a variable with commas.
Strings: TypeAlias = Annotated[list[str], BeforeValidator(_split)]
