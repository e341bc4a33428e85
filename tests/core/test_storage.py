import json
import os
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter.core import storage
from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.files import atomic_write
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.core.storage import load_profile, save_profile

PROFILE = Profile(
    ops=pd.DataFrame(
        {
            "op": ["層", "=1+1"],
            "sources": [["a", "b"], []],
            "macs": pd.array([2**60 + 1, None], "Int64"),
            "inserted": [True, None],
            "own_list": [[1, 2], None],
            "own_count": pd.array([None, None], "Int64"),
            "own_small": pd.array([1, 2], "int8"),
        }
    ),
    events=pd.DataFrame({"op": pd.Categorical(["b", None], ["z", "b", "a"]), "duration_us": [0.1, None]}),
    metadata={"settings": {"threads": [1, 2]}, "date": None},
    notes=("one", "two"),
)


@pytest.fixture
def saved(tmp_path):
    save_profile(PROFILE, tmp_path / "run.qprof")
    return tmp_path / "run.qprof"


def assert_same(loaded, profile):
    for name, table in profile.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table, check_exact=True)
    assert (loaded.metadata, loaded.notes) == (profile.metadata, profile.notes)


def edit_manifest(path, edit):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    edit(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize("profile", [PROFILE, Profile()])
def test_a_round_trip_is_exact(tmp_path, profile):
    save_profile(profile, tmp_path / "run.qprof")
    loaded = load_profile(tmp_path / "run.qprof")
    assert_same(loaded, profile)
    assert all(type(sources) is list for sources in loaded.ops.sources)


def test_a_table_that_the_file_predates_loads_as_empty(saved):
    edit_manifest(saved, lambda manifest: manifest["tables"].pop("events"))
    loaded = load_profile(saved)
    assert (len(loaded.events), len(loaded.ops)) == (0, 2)


def test_a_newer_version_asks_for_an_upgrade(saved):
    edit_manifest(saved, lambda manifest: manifest.update(version=2, tables="laid out differently"))
    with pytest.raises(ProfileError, match=r"newer.*upgrade"):
        load_profile(saved)


def test_missing_and_cut_off_files_are_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(ProfileError, match="cut off"):
        load_profile(saved)
    with pytest.raises(ProfileError, match="Cannot read"):
        load_profile(saved.with_name("absent"))


@pytest.mark.parametrize("limit", ["MAX_MEMBER_BYTES", "MAX_TABLE_VALUES"])
def test_tables_past_a_limit_are_refused(saved, monkeypatch, limit):
    monkeypatch.setattr(storage, limit, 10)
    with pytest.raises(ProfileError, match="past the limit"):
        load_profile(saved)


def test_a_changed_byte_is_harmless_or_refused(saved):
    data = saved.read_bytes()

    @given(st.integers(0, 200) | st.integers(0, len(data) - 1) | st.integers(len(data) - 400, len(data) - 1))
    def check(position):
        saved.write_bytes(data[:position] + bytes([data[position] ^ 0x55]) + data[position + 1 :])
        try:
            loaded = load_profile(saved)
        except ProfileError:
            return
        assert_same(loaded, PROFILE)

    check()


def test_a_failed_write_leaves_the_earlier_file_whole(saved):
    with pytest.raises(ProfileError, match="No space"), atomic_write(saved) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert_same(load_profile(saved), PROFILE)
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_into_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(ProfileError, match="Cannot write"):
        save_profile(PROFILE, tmp_path / "absent" / "run.qprof")


@pytest.mark.skipif(os.name != "posix", reason="POSIX modes")
def test_permissions_are_those_of_an_ordinary_write(saved):
    ordinary = saved.with_name("ordinary")
    ordinary.touch()
    assert saved.stat().st_mode == ordinary.stat().st_mode
    saved.chmod(0o640)
    save_profile(PROFILE, saved)
    assert saved.stat().st_mode & 0o777 == 0o640
