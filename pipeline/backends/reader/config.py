"""A trained reader's folder: `reader.json` says what it reads, and `weights.npz` holds what training changed."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pipeline.errors import FordoError

SHIPPED = Path(__file__).parents[2] / "readers"
CONFIG_FILE = "reader.json"
WEIGHTS_FILE = "weights.npz"


class Base(BaseModel, frozen=True):
    """The pretrained encoder. The weights are differences from exactly this revision."""

    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    revision: str = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


class ReaderConfig(BaseModel, frozen=True):
    # 2 is a generic reader with a fine-tuned encoder.
    format: Literal[1, 2] = 1
    name: str
    base: Base = Base()
    layers: int
    # Of a generic reader's fine-tuned encoder, if it has one. `layers` are then those of its frozen one.
    tuned_layers: int = 0
    sound_buckets: int = 2**15
    # Whether it reads a turn after the turns before it, or a message alone.
    reads_turns: bool = False
    roles: tuple[str, ...]
    labels: dict[str, tuple[str, ...]]
    # The slope and intercept that turn the logit of a raw confidence into that of a calibrated one.
    calibration: tuple[float, float] = (1.0, 0.0)
    min_confidence: float = 0.5

    @property
    def outputs(self) -> int:
        """For each word: its roles, whether it begins a mark, and for each label a weight and a vote for each value."""
        return len(self.roles) + 1 + sum(1 + len(values) for values in self.labels.values())

    def save(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_text(self.model_dump_json(indent=2) + "\n", "utf-8")


def load_config(folder: Path) -> ReaderConfig:
    try:
        return ReaderConfig.model_validate_json((folder / CONFIG_FILE).read_bytes())
    except OSError as error:
        raise FordoError(f"reader {folder}: cannot read {CONFIG_FILE}: {error.strerror}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise FordoError(f"reader {folder}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
