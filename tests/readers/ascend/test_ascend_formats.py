import csv
import io
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qprof_jupyter as qp
from qprof_jupyter.readers.ascend import blocks
from tests.readers.ascend_files import COMPANIONS, CUBE, FILES, inference, lines, op_summary, task, write

OUTPUT = "mindstudio_profiler_output"
SUMMARY = FILES["op_summary.csv"]


@pytest.fixture
def load(tmp_path):
    return lambda content: qp.load(write(tmp_path, {"file": content}) / "file")


@pytest.fixture
def load_export(tmp_path):
    return lambda files: qp.load(write(tmp_path / "PROF_1" / OUTPUT, files).parent)


def times(report):
    return dict(zip(report.ops["op"], report.ops["time_us"], strict=True))


def test_inferences_are_runs_and_communication_stays_apart(load):
    report = load(SUMMARY)
    assert times(report) == {"MatMul1": 10.5, "Cast1": 4, "Relu1": 2}
    assert report.models[["model", "latency_us"]].to_numpy().tolist() == [["net", 17.578]]
    assert report.models["capture_busy_us"][0] == pytest.approx(34)
    assert report.events["start_us"][2] == 10.578
    assert report.communication["time_us"].tolist() == [12]
    assert report.ops["input_shapes"][0] == "float16[8,16] int32[]"


def test_the_busiest_pipe_bounds_a_kernel_and_the_ai_cpu_is_a_fallback(load):
    report = load(SUMMARY)
    ops = report.ops.set_index("op")
    assert ops["bound"].dropna().to_dict() == {"MatMul1": "mte2 (memory loads)", "Relu1": "vec (vector unit)"}
    assert ops["bound_ratio"].dropna().tolist() == pytest.approx([0.9, 0.7])
    assert ops.loc["Cast1", ["device", "core"]].tolist() == ["NPU", "AI_CPU"]
    assert report.fallbacks["node"].tolist() == ["Cast1"]
    utilization = report.resources.set_index("resource")["utilization"]
    assert utilization["mte2 (memory loads)"] == pytest.approx((10.5 * 0.9 + 2 * 0.4) / 12.5)


def test_ratios_are_weighted_by_time_and_corrupt_counters_are_left_out(load):
    corrupt = task("A", 90, 10, counters=CUBE.replace("9.5", "1e8", 1))
    report = load(op_summary(task("A", 0, 10), task("A", 20, 30, counters=CUBE.replace("0.9", "0.5")), corrupt))
    assert report.ops["mte2_ratio"][0] == pytest.approx(0.6)
    assert "counters of 1" in report.notes[0]


@pytest.mark.parametrize("block_bytes", [1, 700])
def test_the_size_of_the_blocks_that_a_file_is_read_in_changes_nothing(load, monkeypatch, block_bytes):
    rows = [row for step in range(1, 9) for device in (0, 1) for row in inference(step, device=device)]
    content = op_summary(*rows[:9], ",,,", *rows[9:])
    whole = load(content)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    in_blocks = load(content)
    for table in ("models", "runs", "events", "ops", "resources"):
        pd.testing.assert_frame_equal(getattr(in_blocks, table), getattr(whole, table), check_categorical=False)


def test_decimal_marks_that_differ_between_blocks_are_refused(load, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    header = "Op Name;OP Type;Task Type;Task Start Time(us);Task Duration(us)"
    with pytest.raises(qp.ProfileError, match="both commas and points"):
        load(lines(header, "A;Add;AI_CORE;1;1.250", "A;Add;AI_CORE;2;2,5", "A;Add;AI_CORE;3;2,5"))


def test_shapes_tell_apart_layers_that_share_a_kernel(load):
    assert times(load(op_summary(task("A", 0, 10), task("A", 20, 9, shapes="4;")))) == {"A": 10, "A #2": 9}


def test_devices_and_graphs_are_never_added_up(load):
    report = load(op_summary(*inference(1), *inference(1, device=1), *inference(1, model="head")))
    assert report.models["model"].tolist() == ["net (device 0)", "net (device 1)", "head (device 0)"]
    assert report.models["ops_us"].tolist() == [16.5] * 3


def test_an_export_joins_its_companions(tmp_path):
    files = {name: FILES[name] for name in ("op_summary.csv", "op_statistic.csv", "api_statistic.csv", "npu_mem.csv")}
    write(tmp_path / OUTPUT, files | COMPANIONS)
    write(tmp_path, {"device_0/info.json.0": b'{"hostname":"secret","DeviceInfo":[{"aic_frequency":"1000"}]}'})
    report = qp.load(tmp_path)
    assert report.ops.loc[0, ["time_us", "cycles", "sources"]].tolist() == [10.5, 10500, ["fc/MatMul", "fc/Add"]]
    assert report.models.loc[0, ["latency_us", "hbm_read_mb_per_s"]].tolist() == [20, 120.5]
    assert report.phases["phase"].tolist() == ["aclmdlExecute"]
    assert report.counters[["counter", "time_us", "value"]].to_numpy().tolist() == [
        ["APP memory", 5, 64],
        ["Device memory", 5, 512],
    ]
    assert "secret" not in str(report.metadata)


def test_slices_of_the_newest_export_are_joined(load_export):
    stamps = {
        "0_20250101000000": 7,
        "1_20250101000001": 8,
        "2_20250101000001": 9,
        "0_20250102000000": 1,
        "1_20250102000001": 2,
    }
    report = load_export({f"op_summary_slice_{stamp}.csv": op_summary(*inference(n)) for stamp, n in stamps.items()})
    assert report.runs["step"].tolist() == [1, 2]


def test_a_missing_slice_and_a_mismatched_statistic_head_the_notes(load_export):
    report = load_export(
        {"op_summary_slice_1.csv": op_summary(*inference(1)), "op_statistic.csv": FILES["op_statistic.csv"]}
    )
    assert "Slice 0" in report.notes[0]
    assert "different captures" in report.notes[1]


def test_old_folders_give_the_device_and_the_iteration(tmp_path):
    header = "Op Name,OP Type,Task Type,Task Start Time,Task Duration(us)"
    for device, n in ((0, 1), (0, 2), (1, 1)):
        content = lines(header, f"a,Add,AI_CORE,{n}000000,2", f"b,Mul,AI_CORE,{n}005000,3")
        write(tmp_path, {f"device_{device}/summary/op_summary_{device}_1_{n}.csv": content})
    assert qp.load(tmp_path).models[["calls", "latency_us"]].to_numpy().tolist() == [[2, 8], [1, 8]]


def test_a_timeline_gives_kernels_to_the_step_that_launched_them(load):
    report = load(FILES["msprof.json"])
    assert report.events["run"].tolist() == [0, 1]
    assert set(report.ops["op_type"]) == {"Mul"}
    assert report.models["clock_mhz"][0] == 1800


def test_the_cores_of_one_launch_run_together(tmp_path):
    files = {name: FILES[name] for name in ("OpBasicInfo.csv", "PipeUtilization.csv")}
    op = qp.load(write(tmp_path / "OPPROF_1" / "my_kernel" / "0", files).parents[1]).ops.iloc[0]
    assert op[["op", "time_us", "bound", "aic_cube_fops"]].tolist() == ["my_kernel", 110, "mac (matrix unit)", 2000]
    assert op[["mac_ratio", "scalar_ratio"]].tolist() == pytest.approx([0.5, 0.09])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kernel_details.csv", {"trans_TransData_0": 5.5}),
        ("task_time.csv", {"Add": 18.5}),
        ("op_statistic.csv", {"MatMul": 21, "Cast": 8, "Relu": 4}),
    ],
)
def test_other_tables_stand_alone(load, name, expected):
    assert times(load(FILES[name])) == expected


def with_semicolons(content):
    text = io.StringIO()
    rows = csv.reader(io.StringIO(content.decode()))
    csv.writer(text, delimiter=";").writerows([cell.replace(".", ",") for cell in row] for row in rows)
    return text.getvalue().encode()


@pytest.mark.parametrize(
    "resave",
    [
        with_semicolons,
        lambda content: content.replace(b",N/A", b", N/A").replace(b',"', b', "'),
        lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"),
        lambda content: b"My profile\n\n" + content.replace(b"\n", b"\n \n,,,\n"),
        lambda content: content.replace(b"Task", b"TASK").rstrip(),
    ],
)
def test_a_resaved_file_gives_the_same_figures(load, resave):
    clean, resaved = load(SUMMARY), load(resave(SUMMARY))
    assert resaved.ops.equals(clean.ops)
    assert resaved.runs.equals(clean.runs)


@pytest.mark.parametrize("start", [b"1.76E+15", b"1760000000000100"])
def test_rounded_starts_give_durations_and_no_latency(load, start):
    report = load(re.sub(rb"176\d+\.\d+\t", start, SUMMARY))
    assert report.models["latency_us"].isna().all()
    assert report.models["ops_us"][0] == 16.5


def test_a_row_that_lacks_cells_is_reported(load):
    assert "lack cells" in load(SUMMARY.replace(b",95.5\n", b"\n", 1)).notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"device_0/data/stars_soc.data.0.slice_0": b"\1"}, "msprof --export=on"),
        ({f"{OUTPUT}/api_statistic.csv": FILES["api_statistic.csv"]}, "no device tasks"),
        ({f"{OUTPUT}/op_summary.csv": op_summary()}, "no device tasks"),
        ({f"{OUTPUT}/op_summary.csv": SUMMARY[:-30]}, "cut off"),
        ({f"{OUTPUT}/msprof.json": FILES["msprof.json"][:-30]}, "cut off"),
        ({f"{OUTPUT}/a.csv": SUMMARY, f"{OUTPUT}/b.csv": SUMMARY}, "a.csv, b.csv"),
    ],
)
def test_a_bad_export_says_what_is_wrong(tmp_path, files, message):
    with pytest.raises(qp.ProfileError, match=message):
        qp.load(write(tmp_path, files))


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=15)
@given(data=st.data())
def test_a_mutated_file_gives_a_report_or_a_profile_error(tmp_path_factory, name, data):
    content = FILES[name]
    start = data.draw(st.integers(len(content) // 4, len(content)))
    patch = data.draw(st.sampled_from([b"", b",", b"\n", b'"', b"-", b"N/A", b"9" * 25, b"1e999", b"\xff", b"\0"]))
    mutated = content[:start] + patch + content[start + data.draw(st.sampled_from([0, 1, 5, 10_000])) :]
    try:
        report = qp.load(write(tmp_path_factory.mktemp("mutated"), {name: mutated}) / name)
    except qp.ProfileError:
        return
    assert str(report)
    assert not (report.ops["time_us"] < 0).any()


def test_real_files_give_the_figures_of_their_manifest(samples, subtests):
    with (samples / "ascend" / "MANIFEST.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    for row in rows:
        expected = row["expected"]
        tasks = re.match(r"(\d+) tasks, duration sum ([\d.]+)", expected)
        tasks = tasks or re.search(r"(\d+) named kernels = ([\d.]+)", expected)
        totals = re.search(r"count (\d+), total ([\d.]+)", expected)
        cores = re.findall(r"(\d+) (AI_\w+) = ([\d.]+)", expected)
        if not (tasks or totals or cores):
            continue
        with subtests.test(row["file"]):
            report = qp.load(samples / "ascend" / row["file"])
            events = report.events
            if tasks:
                assert (len(events), events["duration_us"].sum()) == pytest.approx((int(tasks[1]), float(tasks[2])))
            if totals:
                assert report.ops[["executions", "time_us"]].sum().tolist() == pytest.approx(
                    list(map(float, totals.groups()))
                )
            for count, core, total in cores:
                durations = events.loc[events["core"] == core, "duration_us"]
                assert (len(durations), durations.sum()) == pytest.approx((int(count), float(total)), abs=0.01)
            if span := re.search(r"span ([\d.]+) us; busy union ([\d.]+)", expected):
                found = report.models.loc[0, ["capture_span_us", "capture_busy_us"]].tolist()
                assert found == pytest.approx(list(map(float, span.groups())), abs=0.01)
            if top := re.search(r"top non-HCCL type (\w+) =", expected):
                assert report.op_types["op_type"][0] == top[1]
