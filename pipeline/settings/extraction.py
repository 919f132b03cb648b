"""Settings of extraction, with or without Kafka."""

from pydantic import BaseModel, Field

from pipeline.settings.types import Strings


class ExtractionSettings(BaseModel):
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
