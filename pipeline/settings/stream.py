"""Settings of all that talks to Kafka."""

from pydantic import BaseModel, Field


class StreamSettings(BaseModel):
    bootstrap: str = Field(default="127.0.0.1:9092", description="Kafka's addresses, separated by commas.")
