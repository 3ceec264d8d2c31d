"""Keyboard, screen readers, themes and languages."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.people import pick
from tests.browser.viewer import serious_faults


def test_arrows_walk_from_node_to_node_and_each_is_announced(view):
    viewer = view(query="open=")
    announced = viewer.page.locator(".cursor[aria-live]")
    for key, expected in [
        ("ArrowDown", "Input tokens"),
        ("ArrowDown", "Scope stem"),
        ("Enter", "Scope stem"),
        ("i", "MatMul /stem/MatMul"),
        ("ArrowDown", "Identity /stem/Identity"),
        ("ArrowUp", "MatMul /stem/MatMul"),
        ("Backspace", "Scope stem"),
    ]:
        viewer.press(key)
        expect(announced).to_have_text(expected)


def test_the_tree_works_by_keyboard(view):
    viewer = view(query="open=")
    viewer.page.get_by_role("tree").focus()
    viewer.press("Home", "ArrowDown", "ArrowRight", "ArrowRight")
    expect(viewer.name).to_have_text("/stem/MatMul")
    viewer.press("ArrowLeft", "ArrowLeft")
    expect(viewer.row("Scope stem")).to_have_attribute("aria-expanded", "false")


def test_the_keys_and_the_legend_are_listed(view):
    viewer = view()
    viewer.press("?")
    expect(viewer.page.get_by_role("dialog")).to_contain_text("Trace upstream")
    viewer.press("Escape", "l")
    legend = viewer.page.get_by_role("region", name="Legend")
    expect(legend).to_contain_text("Matrix product")
    expect(legend).not_to_contain_text("Convolution")


def test_the_guide_is_shown_once(view):
    viewer = view()
    for button in ("Next", "Next", "Done"):
        viewer.page.get_by_role("button", name=button, exact=True).click()
    viewer.page.reload()
    expect(viewer.drawn().page.locator(".guide")).to_have_count(0)


def test_the_theme_follows_the_system_until_it_is_chosen(view):
    corner = {"x": 2, "y": 50, "width": 2, "height": 2}
    viewer = view(color_scheme="dark")
    assert viewer.ink(corner) > 200
    pick(viewer.page, "More", "Light theme")
    viewer.page.reload()
    assert viewer.drawn().ink(corner) < 20


def test_chinese_reaches_the_panel_and_the_picture(view):
    viewer = view(query="open=", locale="zh-CN")
    expect(viewer.page.locator("html")).to_have_attribute("lang", "zh-Hans")
    assert any(re.search("[一-鿿]", text) for text in viewer.texts())
    pick(viewer.page, "更多", "English")
    expect(viewer.page.get_by_role("tree", name="Scopes")).to_be_visible()
    assert not any(re.search("[一-鿿]", text) for text in viewer.settle().texts())


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(view, server, theme):
    viewer = view(color_scheme=theme)
    assert serious_faults(viewer.page) == []
    viewer.choose("Softmax")
    viewer.press("l", "u")
    viewer.page.get_by_title("View", exact=True).click()
    assert serious_faults(viewer.page) == []
    viewer.press("Escape")
    expect(viewer.search("MatMul").first).to_be_visible()
    assert serious_faults(viewer.page) == []
    viewer.page.locator(".graph").press("?")
    assert serious_faults(viewer.page) == []
    viewer.page.goto(f"{server}/models")
    expect(viewer.page.get_by_role("table")).to_be_visible()
    assert serious_faults(viewer.page) == []
