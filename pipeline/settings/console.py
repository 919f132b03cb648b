"""Settings of the console."""

from pathlib import Path

from pydantic import BaseModel, Field, SecretStr

from pipeline.settings.types import Strings


class ConsoleAddressSettings(BaseModel):
    console_host: str = Field(
        default="127.0.0.1", min_length=1, description="Where to listen. Off loopback it needs FORDO_CONSOLE_TOKEN."
    )
    console_port: int = Field(default=8067, ge=0, le=65_535, description="The port; 0 picks a free one.")
    console_name: Strings = Field(
        default=[], description="A host name under which clerks open it, such as a proxy's. Repeatable."
    )
    console_clerks: Path | None = Field(default=None, description="A TOML file with each clerk's token and shops.")
    console_view: Path | None = Field(
        default=None, description="The SQLite file of the console's view. Default: one in the user's cache folder."
    )


class ConsoleSettings(ConsoleAddressSettings):
    # It has no flag, since any user of a machine can read a command line.
    console_token: SecretStr | None = None
