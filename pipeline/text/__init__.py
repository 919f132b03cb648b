"""Normalisation, numbers, places and phones: pure functions with no model."""

from pipeline.text.findings import Findings, Word, find
from pipeline.text.gazetteer import district_of
from pipeline.text.normal import normalise
from pipeline.text.numbers import Number
from pipeline.text.phones import Phone
from pipeline.text.places import Place

__all__ = ["Findings", "Number", "Phone", "Place", "Word", "district_of", "find", "normalise"]
