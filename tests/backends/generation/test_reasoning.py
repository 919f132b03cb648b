import json

import pytest

from tests.support.scripted import ORDER, Scripted, answered, extractor, faults, order, save_task
from tests.support.vendors import Server, extract, openai_reply

DRAFT = order(cod=False)
THOUGHTS = [
    f"<think>Perhaps {DRAFT}</think>",
    f'<think>It needs {{district}} and a "quote.</think>\n<think>{DRAFT}</think>',
    f"The template opened it. {DRAFT}\n</think>\n",
    f"<think>They wrote </think> there. {DRAFT}</think>",
    f"<Thinking>{DRAFT}</Thinking>",
    f"[THINK]{DRAFT}[/THINK]",
    f"◁think▷{DRAFT}◁/think▷",
    f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>",
]


@pytest.mark.parametrize("thought", [*THOUGHTS, f"<think>Never closed: {DRAFT}"], ids=range(9))
def test_reasoning_is_never_the_answer(thought):
    assert faults(answered(thought)) == [("syntax", None)]


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize("thought", THOUGHTS, ids=range(8))
def test_the_answer_after_the_reasoning_is_read(thought, repair):
    assert answered(thought + order(), repair=repair).data == ORDER


def test_braces_in_the_talk_are_no_answer():
    assert answered(f"I filled in {{district, product}}: {order()}").data == ORDER


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "<think>Hm.</think>{}"])
def test_a_tag_inside_a_value_is_text(tmp_path, form):
    data = {"a": "x </think> {} <think>", "<think>": ["<think>", "</think>"]}
    loop = extractor(Scripted(form.format(json.dumps(data))), task=save_task(tmp_path, {"properties": {"a": {}}}))
    assert loop.extract("hello")[0].data == data


def test_a_retry_is_not_shown_the_reasoning():
    replies = iter([f"<think>{'musing ' * 400}</think>{order(quantity=7)}", order()])
    with Server(lambda body: openai_reply(next(replies))) as server:
        assert extract("openai", server)[0].data == ORDER
    assert json.loads(server.bodies[1])["messages"][-2]["content"] == order(quantity=7)


def test_of_content_in_chunks_only_the_text_is_read():
    reply = json.loads(openai_reply(""))
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": DRAFT}]}
    texts = [{"type": "text", "text": text} for text in (order()[:20], order()[20:])]
    reply["choices"][0]["message"]["content"] = [thinking, {"type": "reasoning", "text": DRAFT}, *texts]
    with Server(lambda body: json.dumps(reply)) as server:
        assert extract("openai", server)[0].data == ORDER
