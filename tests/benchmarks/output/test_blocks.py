import html

from millbench.benchmarks.output.blocks import Heading, Marked, Table, page


def test_text_stays_text_in_every_kind_of_block():
    text = '<img src=x onerror="{{ 1 + 1 }}"> 热轧'
    blocks = [text, Heading(text), Marked(text, "bad"), Table([text], [[text], [Marked(text, "good")]])]
    written = page(text, blocks).decode()
    assert "<img" not in written
    assert html.unescape(written).count(text) == 8
