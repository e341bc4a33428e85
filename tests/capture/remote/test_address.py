import pytest
from hypothesis import given
from hypothesis import strategies as st

from qprof_jupyter import ProfileError
from qprof_jupyter.capture.remote.adb import Adb
from qprof_jupyter.capture.remote.address import parse_address
from qprof_jupyter.capture.remote.ssh import Ssh


@pytest.mark.parametrize(
    ("url", "transport"),
    [
        ("ssh://My-Board", Ssh("My-Board")),
        ("SSH://me@board:2222/", Ssh("board", "me", "2222")),
        ("ssh://me@[::1]:22", Ssh("::1", "me", "22")),
        ("adb://10.0.0.2:5555", Adb("10.0.0.2:5555")),
    ],
)
def test_a_url_names_its_transport(url, transport):
    assert parse_address(url).transport == transport


@pytest.mark.parametrize(
    "url",
    "board http://b ssh:// ssh://-oX=y ssh://-l@b ssh://%2Db ssh://a;b ssh://b/path adb://-d ssh://b?pyton=x".split(),
)
def test_anything_else_is_refused(url):
    with pytest.raises(ProfileError):
        parse_address(url)


def test_a_password_is_not_repeated():
    with pytest.raises(ProfileError, match="no password") as error:
        parse_address("ssh://me:hunter2@board")
    assert "hunter2" not in str(error.value)


def test_ssh_never_prompts_and_keeps_its_host_key_checks():
    command = " ".join(Ssh("board").command("true"))
    assert "BatchMode=yes" in command
    assert "HostKey" not in command and "KnownHosts" not in command


@given(st.sampled_from(["ssh", "adb"]), st.text("-ab@:%2D[] "))
def test_no_name_becomes_an_option(scheme, place):
    try:
        transport = parse_address(f"{scheme}://{place}").transport
    except ProfileError:
        return
    assert not any(str(value).startswith("-") for value in vars(transport).values())
