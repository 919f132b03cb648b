"""Settings of extraction, with or without Kafka."""

from typing import Literal, TypeAlias

from pydantic import Field

from pipeline.settings.shop import ProfileSettings
from pipeline.settings.types import Strings

Mode: TypeAlias = Literal["prompt", "schema-prompt", "few-shot", "json", "schema", "tool", "evidence"]


class ExtractionSettings(ProfileSettings):
    task: str = Field(default="order", description="A built-in task's name, or the path of a JSON Schema.")
    backend: Strings = Field(default=[], description="reader, local:MODEL, openai:MODEL, ... Repeat it for a ladder.")
    min_confidence: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Below this a reader's answer is `unsure`. Each reader has its own default.",
    )
    rule: Strings = Field(
        default=[], description="A business rule, as MODULE:FUNCTION or FILE.py:FUNCTION. Repeatable."
    )
    retries: int = Field(default=2, ge=0, le=10, description="How often a generator may mend a faulty answer.")
    token_budget: int = Field(
        default=20_000, gt=0, description="No further attempt starts once a message has cost this many tokens."
    )
    repair: bool = Field(default=True, description="Mend the form of a generator's answer in code, before any retry.")
    mode: Mode | None = Field(
        default=None,
        description="How a generator is held to the schema: prompt, schema-prompt, few-shot, json, schema, tool or "
        "evidence. Each backend has its own default.",
    )
    max_output_tokens: int | None = Field(
        default=None, gt=0, description="The longest answer. Default: 1024 for a local model, 4096 for a hosted one."
    )
    generator_batch_size: int = Field(default=16, gt=0, description="How many messages a local model decodes at once.")
    hosted_concurrency: int = Field(default=8, gt=0, description="How many calls to a hosted model run at once.")
    hosted_timeout: float = Field(default=60, gt=0, description="Seconds to wait for a hosted model's answer.")
    hosted_patience: float = Field(
        default=15, ge=0, description="Seconds of failures after which a hosted model's outage is reported."
    )
    hosted_temperature: float | None = Field(
        default=None, ge=0, description="Sent to a hosted model only if it is set, since some refuse it."
    )
    allow_personal_data: bool = Field(
        default=False, description="Let a task that extracts personal data send messages to a hosted model."
    )
