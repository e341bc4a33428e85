import numpy as np
import pytest

import qprof_jupyter as qp
from qprof_jupyter.capture.inputs import generate_feed
from qprof_jupyter.capture.ports import Port, ports_of_graph
from tests.models import decoder

INT = np.dtype("int64")


def test_token_ids_stay_inside_the_embedding_table():
    ids = generate_feed(ports_of_graph(decoder().graph), {"tokens": 500, "cached": 0})["input_ids"]
    assert (ids.min(), ids.max()) == (1, 49)


def test_masks_positions_and_lengths_agree_with_the_sequence():
    ports = [
        Port("input_ids", INT, ("batch", "tokens")),
        Port("attention_mask", INT, ("batch", "past + tokens")),
        Port("position_ids", INT, ("batch", "tokens")),
        Port("input_lengths", INT, ("batch",)),
    ]
    feed = generate_feed(ports, {"input_ids": (1, 3), "past": 2})
    assert feed["attention_mask"].tolist() == [[1] * 5]
    assert feed["position_ids"].tolist() == [[0, 1, 2]]
    assert feed["input_lengths"].tolist() == [3]


@pytest.mark.parametrize(
    ("shape", "shapes", "message"),
    [
        (("batch", "tokens"), {"batch": 1}, "--shape tokens=N"),
        ((None, 3), {}, "--shape x=1x3"),
        (("batch", 3), {"bach": 1}, "no dimension or input 'bach'"),
        (("batch", 3), {"x": (1, 4)}, r"cannot have the shape \[1, 4\]"),
        (("batch", 3), {"batch": -1}, "whole numbers"),
        (("batch", 3), {"batch": 10**12}, "smaller"),
    ],
)
def test_a_missing_or_wrong_size_is_named(shape, shapes, message):
    with pytest.raises(qp.ProfileError, match=message):
        generate_feed([Port("x", INT, shape)], shapes)
