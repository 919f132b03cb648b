"""Settings of all that talks to Kafka."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, SecretStr

from pipeline.settings.types import Strings


class ConnectionSettings(BaseModel):
    bootstrap: str = Field(default="127.0.0.1:9092", description="Kafka's addresses, separated by commas.")
    tls: bool = Field(default=False, description="Connect with TLS. Any other TLS setting implies it.")
    tls_ca: Path | None = Field(default=None, description="PEM file of the brokers' CA. Default: the system's.")
    tls_cert: Path | None = Field(default=None, description="PEM file of the client's certificate, for mutual TLS.")
    tls_key: Path | None = Field(default=None, description="PEM file of that certificate's key.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = Field(
        default=None, description="PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."
    )
    sasl_username: str | None = Field(default=None, description="The password is FORDO_SASL_PASSWORD.")


class SecretSettings(BaseModel):
    """These have no flags, since any user of a machine can read a command line."""

    sasl_password: SecretStr | None = None
    tls_key_password: SecretStr | None = None
    key_secret: SecretStr | None = None


class TopicSettings(BaseModel):
    input_topic: str = Field(default="orders.raw", description="Where messages come from.")
    output_topic: str = Field(default="orders.valid", description="Where results go.")
    dead_topic: str = Field(default="orders.dead", description="Where dead letters go.")
    replay_topic: str | None = Field(
        default=None, description="Replay requests. Default: orders.replay for orders.dead."
    )
    state_topic: str | None = Field(default=None, description="Replay state. Default: orders.state for orders.dead.")
    corrections_topic: str | None = Field(
        default=None, description="Accepted corrections. Default: orders.corrections for orders.dead."
    )
    turns_topic: str | None = Field(
        default=None, description="Turns, keyed by conversation. Default: orders.turns for orders.dead."
    )
    events_topic: str | None = Field(default=None, description="Order events. Default: orders.events for orders.dead.")
    changelog_topic: str | None = Field(
        default=None, description="The state of conversations. Default: orders.changelog for orders.dead."
    )
    outbox_topic: str | None = Field(
        default=None, description="What the gateway is to send. Default: orders.outbox for orders.dead."
    )


class CreationSettings(BaseModel):
    create_topics: bool = Field(default=True, description="Create the topics that are missing.")
    partitions: int = Field(
        default=4, ge=1, description="Partitions of a new topic: the most workers that can share it."
    )
    replication: int | None = Field(
        default=None, ge=1, description="Copies of a new topic. Default: 3, or as many as there are brokers."
    )
    max_record_bytes: int = Field(default=2**20, ge=1024, description="A larger record is a dead letter, `too_large`.")


class WorkerSettings(BaseModel):
    conversations: bool = Field(default=False, description="Read the messages as turns of conversations.")
    group: str = Field(default="fordo", min_length=1, description="The consumer group that workers share.")
    take_over: bool = Field(
        default=False, description="Start even if the dead letters belong to another group, or their state was lost."
    )
    route: Strings = Field(default=[], description="REASON=TOPIC sends those dead letters there. Repeatable.")
    dead_retention_days: float = Field(
        default=30, gt=0, le=36_500, description="How long a new topic keeps dead letters. Then they are lost."
    )
    conversation_retention_days: float = Field(
        default=90,
        gt=0,
        le=36_500,
        description="How long an idle conversation is kept, and new topics' turns and events.",
    )
    batch_size: int = Field(default=128, ge=1, le=10_000, description="The most messages that the model gets at once.")
    batch_wait_ms: int = Field(default=25, ge=10, le=5_000, description="How long a batch that is not full gathers.")
    session_timeout: float = Field(default=10, ge=1, description="Seconds until a silent worker loses its partitions.")
    model_timeout: float = Field(default=120, gt=0, description="Seconds until a model that is stuck is restarted.")
    stall_timeout: float = Field(default=120, gt=0, description="Seconds of lag with no progress until /healthz fails.")
    http_host: str = Field(default="127.0.0.1", description="The address of /metrics, /healthz and /readyz.")
    http_port: int = Field(default=8066, ge=0, le=65_535, description="Their port; 0 picks a free one.")
    log_format: Literal["text", "json"] = Field(default="text", description="text or json.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="debug, info, warning or error."
    )


class StreamSettings(WorkerSettings, CreationSettings, TopicSettings, SecretSettings, ConnectionSettings):
    pass
