import codecs
import gzip

import pytest

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.readers import source
from qprof_jupyter.readers.source import Source

TEXT = b"".join(b"%d," % number for number in range(30_000))


def content(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with Source(tmp_path / "file").open() as stream:
        return stream.read()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_gzip_and_byte_order_mark_are_removed(tmp_path, pack, mark):
    assert content(tmp_path, pack(mark + TEXT)) == TEXT
    assert Source(tmp_path / "file").head == TEXT[:65536]


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[:99] + bytes(9) + data[108:]])
def test_damaged_gzip_is_refused(tmp_path, damage):
    with pytest.raises(ProfileError, match="gzip"):
        content(tmp_path, damage(gzip.compress(TEXT)))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_decompressed_bytes(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(source, "MAX_BYTES", len(TEXT) - 1)
    with pytest.raises(ProfileError, match="limit"):
        content(tmp_path, pack(TEXT))


def test_filler_is_refused_long_before_the_size_limit(tmp_path):
    with pytest.raises(ProfileError, match="expands more than"):
        content(tmp_path, gzip.compress(bytes(2**22)) * 4000)
