"""The op table as CSV that is safe to open in a spreadsheet."""

from qprof_jupyter.analysis.results import Results

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def render_csv(results: Results) -> bytes:
    ops = results.ops.assign(sources=results.ops["sources"].map("; ".join))
    texts = ops.select_dtypes(exclude=["number", "bool"])
    ops = ops.assign(**{str(name): texts[name].map(_as_text) for name in texts}).rename(columns=_as_text)
    # Without the byte-order mark, Excel reads names in the system's legacy code page.
    return ops.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _as_text(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
