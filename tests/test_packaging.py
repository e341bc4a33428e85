import subprocess
import sys
import zipfile


def test_the_wheel_holds_the_extension_and_the_bundles(tmp_path, pytestconfig):
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, pytestconfig.rootpath]
    subprocess.run(command, check=True, capture_output=True)
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {"qprof_jupyter/static/standalone.js", "qprof_jupyter/static/widget.js"} <= set(names)
    assert any("share/jupyter/labextensions/qprof-jupyter/static/remoteEntry" in name for name in names)
    assert not any("node_modules" in name for name in names)
