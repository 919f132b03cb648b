"""What is built from a reader's weights on first use, and kept in the user's cache."""

import hashlib
import shutil
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from pipeline.backends.reader.config import WEIGHTS_FILE, Base, ReaderConfig
from pipeline.backends.reader.features import TOKENIZER_FILE
from pipeline.backends.reader.weights import WORD_TABLE, base_file, base_weights, load_weights
from pipeline.errors import FordoError

GRAPH_FILE = "encoder.onnx"
TABLES_FILE = "tables.npz"
PIECES_FILE = "pieces.npy"
_CHECKSUMS_FILE = "checksums"
_LAYOUT = 3


def built_base(base: Base) -> Path:
    """The tokenizer and the frozen word table, which all readers share."""
    return cached(f"{base.model}@{base.revision}".encode(), lambda into: _build_base(base, into))


def built_reader(folder: Path, config: ReaderConfig) -> Path:
    try:
        weights = (folder / WEIGHTS_FILE).read_bytes()
    except OSError as error:
        raise FordoError(f"reader {folder}: cannot read {WEIGHTS_FILE}: {error.strerror}") from None
    return cached(config.base.revision.encode() + weights, lambda into: _build_reader(folder, config, into))


def built_untrained(config: ReaderConfig) -> Path:
    """The base encoder's first layers as they came, which all generic readers share."""
    return cached(f"{config.base.revision} {config.layers}".encode(), lambda into: _build_untrained(config, into))


def cached(source: bytes, build: Callable[[Path], None]) -> Path:
    folder = user_cache_path("fordo") / "readers" / f"{_LAYOUT}-{hashlib.sha256(source).hexdigest()[:16]}"
    if not _is_whole(folder):
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                if not _is_whole(folder):
                    (partial := Path(scratch) / "partial").mkdir()
                    build(partial)
                    (partial / _CHECKSUMS_FILE).write_bytes(_checksums(partial))
                    if folder.exists():
                        folder.rename(Path(scratch) / "damaged")
                    partial.rename(folder)
        except OSError as error:
            raise FordoError(f"cannot build the reader in {folder.parent}: {error}") from None
    return folder


def _is_whole(folder: Path) -> bool:
    """A file that a crash or a full disk has cut or zeroed may still load, and give other answers."""
    try:
        return (folder / _CHECKSUMS_FILE).read_bytes() == _checksums(folder)
    except OSError:
        return False


def _checksums(folder: Path) -> bytes:
    lines = []
    for path in sorted(path for path in folder.iterdir() if path.name != _CHECKSUMS_FILE):
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(2**20):
                checksum = zlib.crc32(block, checksum)
        lines.append(f"{checksum:08x} {path.name}\n")
    return "".join(lines).encode(errors="replace")


def _build_base(base: Base, into: Path) -> None:
    shutil.copyfile(base_file(base, TOKENIZER_FILE), into / TOKENIZER_FILE)
    np.save(into / PIECES_FILE, base_weights(base, [WORD_TABLE])[WORD_TABLE].astype(np.float16))


def _build_reader(folder: Path, config: ReaderConfig, into: Path) -> None:
    from pipeline.backends.reader.graph import build_graph

    weights = load_weights(folder, config.base)
    (into / GRAPH_FILE).write_bytes(build_graph(config, weights).SerializeToString())
    np.savez(
        into / TABLES_FILE,
        positions=weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0],
        sounds=weights["sounds.weight"],
        projection=weights["projection.weight"].T,
        kinds=weights["kinds.weight"],
    )


def _build_untrained(config: ReaderConfig, into: Path) -> None:
    from safetensors.numpy import load_file

    from pipeline.backends.reader.graph import build_graph

    weights = load_file(base_file(config.base, "model.safetensors"))
    positions = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    width = positions.shape[1]
    no_head = {"head.weight": np.eye(width, dtype=np.float32), "head.bias": np.zeros(width, np.float32)}
    (into / GRAPH_FILE).write_bytes(build_graph(config, weights | no_head).SerializeToString())
    np.savez(into / TABLES_FILE, positions=positions)
