import json

import pytest

from pipeline import Extractor, FordoError
from tests.support.scripted import save_task
from tests.support.vendors import REPLIES, Server, extract

COUNTS = {"type": "object", "additionalProperties": {"type": "integer"}}
MAPS = [
    COUNTS,
    {"anyOf": [COUNTS, {"type": "null"}]},
    {"type": "object"},
    {"type": "object", "patternProperties": {"^X": {"type": "integer"}}, "additionalProperties": False},
    COUNTS | {"properties": {"M": {"type": "integer"}}},
]


@pytest.mark.parametrize("vendor", REPLIES)
@pytest.mark.parametrize("field", MAPS)
def test_a_map_gets_its_entries(tmp_path, vendor, field):
    def reply(body):
        is_closed = '"record_answer"' in body or '"output_config"' in body or '"responseJsonSchema"' in body
        return REPLIES[vendor](json.dumps({"sizes": {} if is_closed else {"XL": 2}}))

    with Server(reply) as server:
        [result] = extract(vendor, server, task=save_task(tmp_path, {"properties": {"sizes": field}}))
    assert result.data == {"sizes": {"XL": 2}}


@pytest.mark.parametrize("mode", ["schema", "tool", "evidence"])
@pytest.mark.parametrize(("vendor", "instead"), [("openai", "json"), ("anthropic", "few-shot")])
def test_a_strict_mode_is_refused_for_a_map(tmp_path, vendor, instead, mode):
    task = save_task(tmp_path, {"properties": {"items": {"type": "array", "items": {"properties": {"sizes": COUNTS}}}}})
    with Server(lambda body: 500) as server, pytest.raises(FordoError, match=rf"/items/\*/sizes .*mode `{instead}`"):
        Extractor(task, f"{vendor}:m@{server.url}", mode=mode)


def test_an_object_that_names_its_keys_stays_strict(tmp_path):
    field = {"type": "object", "properties": {"M": {"type": "integer"}}, "additionalProperties": True}
    with Server(lambda body: REPLIES["openai"]('{"sizes": {"M": 1}}')) as server:
        extract("openai", server, task=save_task(tmp_path, {"properties": {"sizes": field}}))
    assert '"strict": true' in server.bodies[0]
