"""Flags made from the settings, so that each setting is named, typed and described once."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from pipeline.settings import Settings, load_settings

Command = Callable[..., None]


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Give a command `--config` and a flag for each named setting, and pass it the merged `settings`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None = None, **arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in names}
            command(settings=load_settings(config, **flags), **arguments)

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "settings"]
        parameters = [*own, _flag("config", Path, "A TOML file of settings."), *map(_setting_flag, names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _setting_flag(name: str) -> inspect.Parameter:
    setting = Settings.model_fields[name]
    # Pydantic converts and checks the value, so the flag only needs its shape.
    kind = bool if setting.annotation is bool else list[str] if get_origin(setting.annotation) is list else str
    default = "" if setting.default in (None, []) else f" Default: {setting.default}."
    return _flag(name, kind, f"{setting.description}{default}")


def _flag(name: str, kind: Any, description: str) -> inspect.Parameter:
    option = typer.Option(help=description, show_default=False)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
