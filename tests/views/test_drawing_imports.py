import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "fixtures" / "version_1"
PROGRAM = """
import sys, qprof_jupyter as qp
qp.load(sys.argv[1])._repr_mimebundle_()
assert "altair" in sys.modules and "rfc3987_syntax" not in sys.modules
from jsonschema import Draft7Validator
print([Draft7Validator.FORMAT_CHECKER.conforms(text, "iri") for text in ("http://example.test/", "not an iri")])
"""


@pytest.mark.skipif(not find_spec("rfc3987_syntax"), reason="jsonschema has no grammars to compile")
def test_showing_a_report_compiles_no_grammar_and_leaves_jsonschema_whole():
    stored = next(STORED.glob("*.qprof"))
    assert subprocess.check_output([sys.executable, "-c", PROGRAM, stored], text=True).strip() == "[True, False]"
