"""The attempt loop: ask a backend, validate its answer, recover if that is possible."""

from pipeline.extract.extractor import Extractor

__all__ = ["Extractor"]
