import qprof_jupyter as qp
from tests.readers.test_samples import each_capture


@each_capture
def test_every_tab_of_a_real_capture_draws(path, show, open_tab, page, tmp_path):
    report = qp.load(path)
    if report.models.empty:  # nothing ran, so the page is the static summary
        page.goto(report.to_html(tmp_path / "static.html").as_uri())
        assert "No inference was profiled" in page.inner_text("body")
        return
    show(report)
    for name in page.get_by_role("tab").all_inner_texts():
        panel = open_tab(page, name)
        assert panel.get_by_role("alert").count() == 0
        assert not {"NaN", "nan", "undefined", "null", "<NA>"} & set(panel.inner_text().split())
