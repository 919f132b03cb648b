from dataclasses import replace

from pipeline.conversation.tagger import Tagger
from pipeline.conversation.turns import Turn
from tests.support.dialogues import ORDER, MarkedReader, turns_of

TURNS = tuple(Turn(each["id"], each["meta"]["author"], at, each["text"]) for at, each in enumerate(turns_of(ORDER)))


def test_turns_that_were_read_ahead_are_read_once_and_the_same():
    tagger = Tagger(reader := MarkedReader(ORDER))
    tagger.read_ahead([TURNS])
    assert tagger.read(tagger.read(TURNS[:2]) + TURNS[2:]) == Tagger(MarkedReader(ORDER)).read(TURNS)
    assert reader.turns_read == len(TURNS)


def test_what_was_read_ahead_is_not_used_after_another_context():
    tagger = Tagger(reader := MarkedReader(ORDER))
    tagger.read_ahead([TURNS])
    tagger.read((TURNS[0], replace(TURNS[1], text="edited"), *TURNS[2:]))
    assert reader.turns_read == 2 * len(TURNS) - 1
