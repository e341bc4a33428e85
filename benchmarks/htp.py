"""What qprof adds to the HTP compiler's and the emulator's own time."""

import statistics
import subprocess
import sys

import qprof_jupyter as qp
from benchmarks.harness import print_table, seconds
from benchmarks.models import model_path

CASES = {"inception_v3": {}, "minilm": {"batch_size": 1, "sequence_length": 16}}
# The same compile and the same three runs by hand, timed from inside so that starting Python counts against us.
BY_HAND = """
import sys, time, numpy as np, onnxruntime as ort, onnxruntime_qnn as qnn
ort.register_execution_provider_library(qnn.get_ep_name(), qnn.get_library_path())
options = ort.SessionOptions()
for name, size in {shapes}.items():
    options.add_free_dimension_override_by_name(name, size)
devices = [device for device in ort.get_ep_devices() if device.ep_name == qnn.get_ep_name()]
options.add_provider_for_devices(devices, {options})
start = time.perf_counter()
session = ort.InferenceSession(sys.argv[1], options)
feed = {{port.name: np.ones(port.shape, "i8" if "int" in port.type else "f4") for port in session.get_inputs()}}
for _ in range(3):
    session.run(None, feed)
print(time.perf_counter() - start)
"""


def one_round(name, shapes):
    reports = []
    ours = seconds(lambda: reports.append(qp.profile(model_path(name), shapes=shapes, soc="SM8750")))
    script = BY_HAND.format(shapes=shapes, options=reports[0].metadata["options"])
    output = subprocess.check_output([sys.executable, "-c", script, model_path(name)], stderr=subprocess.DEVNULL)
    return ours, float(output.split()[-1])


def main():
    rows = []
    for name, shapes in CASES.items():
        ours, vendor = map(statistics.median, zip(*[one_round(name, shapes) for _ in range(3)], strict=True))
        rows.append(
            {
                "model": name,
                "qp.profile": f"{ours:.2f} s",
                "by hand": f"{vendor:.2f} s",
                "added": f"{ours - vendor:.2f} s",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()
