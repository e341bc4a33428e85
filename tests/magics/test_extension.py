from tests.kernel import running_kernel

AWAITING = "%%profile -q\nawait asyncio.sleep(0, 7)"


def test_loading_imports_nothing_heavy(tmp_path):
    with running_kernel(tmp_path) as kernel:
        kernel.ok("%load_ext qprof_jupyter\nimport sys")
        assert kernel.value("sorted({'pandas', 'onnxruntime', 'onnx', 'altair'} & set(sys.modules))") == []


def test_reloading_adds_nothing_twice(kernel):
    count = "len(get_ipython().input_transformers_post)"
    before = kernel.value(count)
    kernel.ok("%reload_ext qprof_jupyter")
    assert kernel.value(count) == before
    assert kernel.ok(AWAITING).value == "7"


def test_unloading_removes_the_magics_and_the_transformer(kernel):
    kernel.ok("%unload_ext qprof_jupyter")
    outcomes = [kernel.run(cell) for cell in (AWAITING, "%%qprof\n1", "%profile path")]
    transformers = kernel.value("str(get_ipython().input_transformers_post)")
    kernel.ok("%load_ext qprof_jupyter")
    assert all("not found" in outcome.stderr for outcome in outcomes)
    assert "qprof" not in transformers
