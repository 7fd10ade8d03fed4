from millbench import LiveLine


def test_a_lost_line_is_announced_and_found_again(visit, expect, free_port, usual, tmp_path):
    options = usual | {"port": free_port(), "store": tmp_path / "own", "period_s": 0.5, "products": ["q345b-3.00x866"]}
    with LiveLine(**options) as line:
        page = visit(line)
        expect(page.locator(".line-state")).to_contain_text("Rolling")
        expect(page.locator(".lost")).to_be_hidden()
        page.may_lose_line = True
    expect(page.locator(".lost")).to_be_visible()
    with LiveLine(**options):
        expect(page.locator(".lost")).to_be_hidden()
        page.close()
