import pytest

from pipeline.backends.reader.cascade import Cascade
from pipeline.backends.reader.config import SHIPPED, load_config
from pipeline.backends.reader.order.encoder import Encoder
from pipeline.backends.reader.order.passages import Passage
from pipeline.text import find

FOLDER = SHIPPED / "order"


@pytest.mark.parametrize("count", [0, 1, 70])
def test_the_encoder_reads_just_the_messages_in_doubt_and_each_keeps_its_place(count):
    config, messages = load_config(FOLDER), [find("panjabi " * at).words for at in range(count)]
    cascade = Cascade(FOLDER, config, lambda own: len(own.roles) % 3 > 0, lambda _, encoders: encoders)
    read = [*cascade.score_last([Passage(words)] for words in messages)]
    by_encoder = [*Encoder(FOLDER, config).score(messages)]
    assert [len(each.roles) for each in read] == [*range(count)]
    assert [at for at in range(1, count) if (read[at].roles == by_encoder[at].roles).all()] == [*range(3, count, 3)]
