"""The order reader: a small fine-tuned encoder gives the words their roles, and code does the arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from pathlib import Path

from pipeline.backends.base import Answer, Request
from pipeline.backends.confidence import Confidence
from pipeline.backends.reader.cascade import Cascade
from pipeline.backends.reader.config import load_config
from pipeline.backends.reader.order.encoder import Scores
from pipeline.backends.reader.order.estimate import estimate_confidence
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.order.tagging import alternatives, best_tagging, with_known_products
from pipeline.rules.draft import Draft
from pipeline.rules.order import read_order
from pipeline.rules.parcel import read_parcel
from pipeline.rules.reading import Reading
from pipeline.text import Findings
from pipeline.text.greetings import without_greeting

RULES: dict[str | None, Callable[[Reading], Draft]] = {"order": read_order, "parcel": read_parcel}
# Writers do not agree on which of these a lone amount is, and the answer seldom depends on it.
ALIKE_ROLES = ("price", "subtotal", "total")
# The encoder is spared a message whose every role and label is this likely.
_SURE = 0.99


class OrderReader:
    name = "reader"
    learns_from_errors = False

    def __init__(self, folder: Path, rules: Callable[[Reading], Draft], min_confidence: float | None = None) -> None:
        self.config = load_config(folder)
        self.model = self.config.name
        self._cascade = Cascade(folder, self.config, self._is_sure, _with_tokens_of_both)
        self._alike = [self.config.roles.index(role) for role in ALIKE_ROLES]
        self._rules = rules
        self._threshold = self.config.min_confidence if min_confidence is None else min_confidence

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        # Lazily, so that the model runs on the first messages while the later ones' evidence is still being found.
        to_score, to_read = tee(without_greeting(request.findings) for request in requests)
        scores = self._cascade.score_last([Passage(findings.words)] for findings in to_score)
        return list(map(self._answer, requests, to_read, scores))

    def _is_sure(self, scores: Scores) -> bool:
        roles = scores.roles.copy()
        roles[:, self._alike[0]] = roles[:, self._alike].sum(axis=1)
        return replace(scores, roles=roles).is_surer_than(_SURE)

    def _answer(self, request: Request, findings: Findings, scores: Scores) -> Answer:
        if request.catalogue:
            scores = with_known_products(scores, self.config, request.catalogue.names_in(findings.words))
        best = best_tagging(scores, self.config)
        draft = self._rules(best.reading(findings))
        others = alternatives(scores, self.config, best)
        estimate = estimate_confidence(draft, findings, best, others, self._rules, partial(request.preview, request))
        return Answer(draft, scores.tokens, confidence=Confidence(estimate, self.config.calibration, self._threshold))


def _with_tokens_of_both(lexical: Scores, encoder: Scores) -> Scores:
    """Pooling their opinions is no gain here."""
    return replace(encoder, tokens=lexical.tokens + encoder.tokens)
