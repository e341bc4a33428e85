"""How fast a comparison is, how often it cries wolf, and whether it finds a planted slowdown."""

import numpy as np

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.models import model_inputs, model_path
from tests.models import build

TRIALS = 20
LAYERS, WIDTH, HIDDEN = 16, 256, 640


def stack(widened=None):
    """Equal layers of about 6 % each. A widened one has a fifth more hidden units."""
    lines, weights = [], {}
    for n in range(LAYERS):
        hidden = HIDDEN * 6 // 5 if n == widened else HIDDEN
        weights |= {f"u{n}": (WIDTH, hidden), f"d{n}": (hidden, WIDTH)}
        lines.append(f'["/layer{n}/Up"] h{n} = MatMul(t{n}, u{n}) ["/layer{n}/Down"] o{n} = MatMul(h{n}, d{n})')
        lines.append(f'["/layer{n}/Tanh"] t{n + 1} = Tanh(o{n})')
    return build(f"stack (float[64, {WIDTH}] t0) => (float[64, {WIDTH}] t{LAYERS}) {{ {' '.join(lines)} }}", **weights)


def main(trials=TRIALS):
    found = []
    taken = seconds(
        lambda: found.append(qp.compare(model_path("minilm"), model_path("minilm_int8"), inputs=model_inputs("minilm")))
    )
    placed = found[0].modules.query("module != '(unknown)'")[["share_a", "share_b"]].sum().min()
    rows = [
        {
            "check": "MiniLM against MiniLM INT8",
            "result": f"{taken:.1f} s, {placed:.1%} of time in a module or inserted",
        }
    ]

    model = qp.examples.mobilenet_v2()
    flagged = [qp.compare(model, model).ops.verdict.isin(["faster", "slower"]).mean() for _ in range(trials)]
    rows.append(
        {"check": f"MobileNetV2 against itself, {trials} trials", "result": f"{np.mean(flagged):.2%} of ops flagged"}
    )

    hits = 0
    for trial in range(trials):
        first = qp.compare(stack(), stack(trial % LAYERS)).modules.iloc[0]
        hits += (first.module, first.verdict) == (f"layer{trial % LAYERS}", "slower")
    rows.append({"check": "One layer of 16 made 20 % wider", "result": f"found and first in {hits} of {trials}"})
    print_table(rows)


if __name__ == "__main__":
    main()
