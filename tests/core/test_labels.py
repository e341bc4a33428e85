from hypothesis import given, settings
from hypothesis import strategies as st

from qprof_jupyter.core.labels import NestedLabels, numbered

NAMES = st.lists(st.sampled_from(["a", "b", "a #2", "a (2)", "if/a", "/a"]), max_size=12)


@settings(derandomize=True)
@given(NAMES, st.data())
def test_labels_are_distinct_and_a_unique_name_is_kept(names, data):
    uses = [(name, data.draw(st.sampled_from([None, "if", "loop"]))) for name in names]
    nested = NestedLabels(uses)
    for labels in (numbered(names), [nested.claim(*use) for use in uses]):
        assert len(set(labels)) == len(names)
        assert all(label == name for name, label in zip(names, labels, strict=True) if names.count(name) == 1)


def test_a_holder_is_named_only_where_it_tells_two_apart():
    uses = [("/head/MatMul", "if"), ("/head/MatMul", "if"), ("/Add", None), ("/Add", "loop")]
    labels = NestedLabels(uses)
    assert [labels.claim(*use) for use in uses] == ["/head/MatMul", "/head/MatMul (2)", "/Add", "loop/Add"]
