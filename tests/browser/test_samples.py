import qprof_jupyter as qp
from tests.readers.test_samples import each_capture


@each_capture
def test_every_tab_of_a_real_capture_draws(path, show, open_tab):
    page = show(qp.load(path))
    for name in page.get_by_role("tab").all_inner_texts():
        panel = open_tab(page, name)
        assert panel.get_by_role("alert").count() == 0
        assert not {"NaN", "nan", "undefined", "null", "<NA>"} & set(panel.inner_text().split())
