"""A reader's weights: the base encoder's from the hub, plus the stored differences."""

from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.config import WEIGHTS_FILE, Base
from pipeline.errors import FordoError

Weights: TypeAlias = dict[str, Array]

WORD_TABLE = "embeddings.word_embeddings.weight"
_SCALE = ".scale"
# The quantisation step, as a share of the root mean square of a row's differences.
_STEP = 0.25


def base_file(base: Base, name: str) -> Path:
    """Download a file of the base encoder, with a progress bar, unless the hub's cache holds it."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(base.model, name, revision=base.revision))
    except (OSError, ValueError) as error:
        raise FordoError(f"cannot download {base.model}: {str(error).splitlines()[0]}") from None


def base_weights(base: Base, names: list[str]) -> Weights:
    from safetensors import safe_open

    with safe_open(base_file(base, "model.safetensors"), "np") as file:
        return {name: file.get_tensor(name) for name in set(names) & set(file.keys())}


def load_arrays(folder: Path, file_name: str) -> Weights:
    try:
        with np.load(folder / file_name) as file:
            return {name: file[name] for name in file.files}
    except (OSError, ValueError, BadZipFile) as error:
        raise FordoError(f"reader {folder}: cannot read {file_name}: {error}") from None


def load_weights(folder: Path, base: Base) -> Weights:
    stored = load_arrays(folder, WEIGHTS_FILE)
    names = [name for name in stored if not name.endswith(_SCALE)]
    start = base_weights(base, names)
    return {name: np.float32(stored[name] * stored.get(name + _SCALE, 1) + start.get(name, 0)) for name in names}  # type: ignore[misc]


def save_weights(folder: Path, base: Base, weights: Weights, step: float = _STEP) -> None:
    """Store each matrix's difference from the base, in about 4 bits a weight. Twice the `step` saves a bit."""
    start = base_weights(base, list(weights))
    stored: dict[str, NDArray[np.generic]] = {}
    for name, weight in weights.items():
        change = weight - start.get(name, 0)
        if change.ndim < 2 or name.startswith("head."):
            stored[name] = change
            continue
        typical = np.sqrt(np.square(change).mean(axis=1, keepdims=True))
        scale = np.maximum(typical * step, np.abs(change).max(axis=1, keepdims=True) / 127) + np.float32(1e-12)
        stored |= {name: np.rint(change / scale).astype(np.int8), name + _SCALE: scale}
    np.savez_compressed(folder / WEIGHTS_FILE, **stored)  # type: ignore[arg-type]
