"""Several files of one's own data on one graph."""

from playwright.sync_api import expect

from tests.browser.test_recovering import DROP


def drop(page, name, text):
    page.evaluate(DROP, [name, list(text.encode())])


def test_further_files_keep_the_columns_of_earlier_ones(view):
    page = view(query="open=").page
    headings = page.get_by_role("columnheader")
    drop(page, "times.csv", "node,time (ms)\n/head/MatMul,1500\n/head/Softmax,53\ngone,447\n")
    expect(page.get_by_text("time: 447 ms of 2 s is left out.")).to_be_visible()
    expect(page.get_by_role("cell").filter(has_text="1.55 s").first).to_be_visible()
    expect(page.locator("tr.total")).to_contain_text("1.55 s+")
    drop(page, "junk.csv", "no numbers here")
    expect(page.get_by_role("alert")).to_contain_text("junk.csv")
    expect(headings.nth(1)).to_have_text("time")
    drop(page, "memory.csv", "node,memory (MB)\n/head/MatMul,3\n")
    expect(headings.nth(2)).to_have_text("memory")
    expect(headings.nth(1)).to_have_text("time")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Remove this data").last.click()
    expect(headings.filter(has_text="memory")).to_have_count(0)
    expect(page.locator(".colour-key")).to_contain_text("time")
