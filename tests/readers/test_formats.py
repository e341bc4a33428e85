import csv
import gzip

import pytest

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.storage import save_profile
from qprof_jupyter.readers.formats import read_profile
from tests.readers import qhas_files, qnn_log_files
from tests.readers.traces import assert_same_tables, assert_valid, plain_trace


def figures(profile):
    events, ops = profile.events, profile.ops
    by_type = events.groupby("op_type").span_us.sum()
    outer = events.op.isin(ops.op[ops.inside.isna()])
    return {
        "runs": len(profile.runs),
        "model_run_us": int(profile.runs.latency_us.sum()),
        "kernel_time_events": len(events),
        "distinct_names": ops.name.nunique(),
        "distinct_name_op_index": len(ops),
        "top_op": by_type.idxmax() if len(events) else None,
        "top_op_us": int(by_type.max()) if len(events) else None,
        "all_kernel_time_us": int(events.span_us.sum()),
        "nested_events": (~outer).sum(),
        "top_level_us": int(events.span_us[outer].sum()),
    }


@pytest.mark.parametrize("form", ["as is", "renamed", "gzipped", "saved"])
def test_real_traces_give_the_manifests_figures(samples, tmp_path, form):
    with (samples / "onnxruntime" / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["expected"].startswith("runs=")]
    assert rows
    for row in rows:
        path, copy = samples / "onnxruntime" / row["file"], tmp_path / "x.bin"
        if form == "saved":
            original = read_profile(path)
            save_profile(original, copy)
            assert_same_tables(read_profile(copy), original)
        else:
            copy.write_bytes(gzip.compress(path.read_bytes(), 1) if form == "gzipped" else path.read_bytes())
        profile = read_profile(path if form == "as is" else copy)
        expected = dict(item.split("=") for item in row["expected"].split("; "))
        found = figures(profile)
        assert {key: str(found[key]) for key in expected} == expected, row["file"]
        assert len(profile.models) == 1
        assert_valid(profile)


def test_the_file_names_the_model_and_no_path_is_kept(tmp_path):
    (tmp_path / "bert.v2.json.gz").write_bytes(gzip.compress(plain_trace()))
    profile = read_profile(tmp_path / "bert.v2.json.gz")
    assert profile.models.model.tolist() == ["bert.v2"]
    assert profile.metadata == {"format": "ONNX Runtime trace", "source": "bert.v2.json.gz"}


def test_a_gzipped_qprof_keeps_its_models_and_origin(tmp_path):
    (tmp_path / "bert.json").write_bytes(plain_trace())
    original = read_profile(tmp_path / "bert.json")
    save_profile(original, tmp_path / "saved")
    (tmp_path / "packed").write_bytes(gzip.compress((tmp_path / "saved").read_bytes()))
    loaded = read_profile(tmp_path / "packed")
    assert_same_tables(loaded, original)
    assert loaded.metadata == original.metadata


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "does not exist"), (b"", "end_profiling"), (b"a,b\n1,2\n", "known format"), (b"[1]", "known format")],
)
def test_other_files_say_what_is_wrong(tmp_path, content, message):
    if content is not None:
        (tmp_path / "trace.json").write_bytes(content)
    with pytest.raises(ProfileError, match=message):
        read_profile(tmp_path / "trace.json")


def test_a_folder_opens_only_when_it_holds_one_capture(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "never_ended.json").touch()
    (tmp_path / "sub").mkdir()
    with pytest.raises(ProfileError, match="holds no profile"):
        read_profile(tmp_path)
    (tmp_path / "a.json").write_bytes(plain_trace())
    assert read_profile(tmp_path).metadata["source"] == "a.json"
    (tmp_path / "b.json").write_bytes(plain_trace())
    with pytest.raises(ProfileError, match=r"2 captures.*a\.json, b\.json"):
        read_profile(tmp_path)


def test_a_raw_log_and_a_converter_graph_do_not_hide_the_converted_log(tmp_path):
    (tmp_path / "qnn-profiling-data_0.log").write_bytes(bytes(64))
    (tmp_path / "tiny_net.json").write_bytes(qhas_files.FILES["tiny_net.json"])
    (tmp_path / "profile.csv").write_bytes(qnn_log_files.FILES["linting.csv"])
    assert read_profile(tmp_path).metadata["source"] == "profile.csv"
