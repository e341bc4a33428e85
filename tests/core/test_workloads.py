from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter.core.workloads import MAX_WORKLOADS, find_workloads


def workloads(calls):
    signatures = [tuple(call.items()) for call in calls]
    return {w.name: w.calls for w in find_workloads(Counter(signatures), signatures)}


def generation(prompt, steps):
    decode = [{"ids": (1, 1), "mask": (1, n + 1), "past": (1, n)} for n in range(prompt, prompt + steps)]
    return [{"ids": (1, prompt), "mask": (1, prompt), "past": (1, 0)}, *decode]


def test_a_cache_that_grows_tenfold_is_one_decode():
    assert workloads(generation(10, 100) + generation(12, 50)) == {"prefill": 2, "decode": 150}


def test_a_prompt_of_one_token_is_still_a_prefill():
    assert workloads(generation(1, 9)) == {"prefill": 1, "decode": 9}


def test_batch_sizes_that_were_each_repeated_stay_apart():
    calls = [{"x": (batch, 4)} for batch in (1, 2, 3) for _ in range(30)]
    assert workloads(calls) == {"x 1×4": 30, "x 2×4": 30, "x 3×4": 30}


def test_a_few_similar_lengths_are_one_workload():
    assert workloads([{"x": (1, n)} for n in (20, 24, 22, 27)]) == {"all": 4}


@given(st.lists(st.tuples(*[st.integers(0, 300)] * 3), min_size=1, max_size=200))
def test_every_call_lands_in_one_of_at_most_eight_named_workloads(shapes):
    found = workloads([{"x": shape} for shape in shapes])
    assert len(found) <= MAX_WORKLOADS
    assert sum(found.values()) == len(shapes)
