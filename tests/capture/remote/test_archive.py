import io
import zipfile

import pytest

from qprof_jupyter import ProfileError
from qprof_jupyter.capture.remote import archive
from qprof_jupyter.capture.remote.target import checked
from qprof_jupyter.capture.worker import CPU, Request, Result


def packed(name, content=b"x"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as made:
        made.writestr(name, content)
    return file


def test_files_keep_their_folders(tmp_path):
    archive.unpack(packed("lowered/graph.json"), tmp_path)
    assert (tmp_path / "lowered" / "graph.json").read_bytes() == b"x"


@pytest.mark.parametrize("name", ["../out", "/out", "a/../../out", "a\\..\\out", "C:out"])
def test_no_name_leads_out_of_the_folder(tmp_path, name):
    with pytest.raises(ProfileError, match="sent a file named"):
        archive.unpack(packed(name), tmp_path / "in")
    assert not any(tmp_path.iterdir())
    with pytest.raises(ProfileError, match="not an answer"):
        checked(Result(trace_file=name, providers=[CPU]), Request(b"", []))


def test_the_limit_is_on_the_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 10_000)
    with pytest.raises(ProfileError, match="exceed"):
        archive.unpack(packed("zeros", bytes(20_000)), tmp_path)


def test_a_cut_off_archive_is_refused(tmp_path):
    with pytest.raises(ProfileError, match="damaged"):
        archive.unpack(io.BytesIO(packed("a").getvalue()[:-30]), tmp_path)
