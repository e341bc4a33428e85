import pytest

from qprof_jupyter.capture import worker
from qprof_jupyter.capture.peaks import cpu_peaks


@pytest.fixture
def requests():
    return []


@pytest.fixture
def peaks(requests, tmp_path, monkeypatch):
    monkeypatch.setenv("QPROF_CACHE_DIR", str(tmp_path / "cache"))

    def run(request, folder):
        requests.append(request)
        return worker.measure(request, folder)

    return lambda threads=1: cpu_peaks(worker.describe_machine(), threads, run)


def test_peaks_are_measured_once_for_each_thread_count(peaks, requests):
    first = peaks()
    assert set(first["precision"].dropna()) == {"float32", "float16", "int8"}
    assert list(first["size_bytes"].dropna() / 2**20) == [1, 8, 128]
    assert first["rate"].gt(0).all()
    assert peaks().equals(first)
    peaks(threads=2)
    assert [request.threads for request in requests] == [1, 2]


def test_a_damaged_cache_is_measured_again(peaks, requests, tmp_path):
    peaks()
    (file,) = (tmp_path / "cache").iterdir()
    file.write_text('[{"rate": ')
    assert len(peaks()) == 6
    assert len(requests) == 2


def test_an_unwritable_cache_does_no_harm(peaks, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert len(peaks()) == 6
