from playwright.sync_api import expect


def test_chinese_is_fetched_when_it_is_chosen_and_the_choice_is_kept(page, server):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server)
    switch = page.get_by_role("button", name="中文")
    expect(switch).to_be_visible()
    assert not any("/chinese-" in url for url in asked)
    switch.click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    page.reload()
    expect(page.get_by_role("button", name="English")).to_be_visible()


def test_a_page_whose_chinese_cannot_be_fetched_works_in_english(new_page, server):
    page = new_page(locale="zh-CN")
    page.route("**/chinese-*", lambda route: route.abort())
    page.goto(server)
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "en")
