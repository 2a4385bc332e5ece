from voxtally.results import Tabular


class Names(Tabular):
    def __init__(self, *names):
        self.names = names

    def rows(self):
        return ({"<name>": name, "share": 1 / 3, "note": None} for name in self.names)


def test_a_notebook_shows_text_as_text():
    page = Names("<script>\udce9")._repr_html_()
    assert "<th>&lt;name&gt;</th>" in page
    assert "<td>&lt;script&gt;\\udce9</td><td>0.3333</td><td></td>" in page


def test_a_notebook_shows_only_the_first_rows():
    page = Names(*range(2000))._repr_html_()
    assert (page.count("<tr>"), "30 of 2,000 rows" in page) == (31, True)
