import pytest

from pipeline.console.views import error_views

ERROR = {"code": "missing_field", "layer": "meaning", "field": "/total_taka"}


@pytest.mark.parametrize(
    ("error", "waits"),
    [
        (ERROR | {"message": "in any words", "key": "waits"}, True),
        (ERROR | {"message": "it follows from a field that is not settled"}, True),
        (ERROR | {"message": "the message does not state it", "key": None}, False),
        ({"code": "foreign", "field": None}, False),
    ],
    ids=["by its key", "stored with no key", "another error", "of another program"],
)
def test_an_amount_that_waits_for_other_fields_is_marked(error, waits):
    assert error_views([error, ERROR | {"field": "/district"}])[0] == error | {"waits": waits}
    assert not error_views([error])[0]["waits"]  # with nothing to wait for, it must be typed
