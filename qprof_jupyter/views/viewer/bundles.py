"""The compiled viewer, which the wheel's build puts in `static`."""

from importlib.resources import files


def bundle(host: str) -> str:
    return files("qprof_jupyter").joinpath("static", f"{host}.js").read_text(encoding="utf-8")
