import pytest
from playwright.sync_api import expect

from tests.browser.viewer import centre

EMPTY = (60, 200)


@pytest.fixture
def viewer(view):
    return view(query="open=&select=tokens", has_touch=True)


def moved(before, after):
    return pytest.approx((after["x"] - before["x"], after["y"] - before["y"]), abs=1)


def touch(viewer, *moments):
    session = viewer.page.context.new_cdp_session(viewer.page)
    kinds = ["touchStart"] + ["touchMove"] * (len(moments) - 1)
    for kind, fingers in [*zip(kinds, moments, strict=True), ("touchEnd", [])]:
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    viewer.settle()


def test_dragging_pans_and_fit_comes_back(viewer):
    viewer.press("0")
    before, mouse = viewer.selected, viewer.page.mouse
    mouse.move(*EMPTY)
    mouse.down()
    mouse.move(EMPTY[0] + 90, EMPTY[1] + 40, steps=3)
    mouse.up()
    assert moved(before, viewer.settle().selected) == (90, 40)
    viewer.page.get_by_role("button", name="Fit to the window").click()
    assert moved(before, viewer.settle().selected) == (0, 0)


def test_the_wheel_zooms_about_the_pointer(viewer):
    before = viewer.selected
    viewer.page.mouse.move(*centre(before))
    viewer.page.mouse.wheel(0, -240)
    after = viewer.settle().selected
    assert after["width"] > 1.3 * before["width"]
    assert centre(after) == pytest.approx(centre(before), abs=2)


def test_a_trackpad_pans_with_two_fingers_and_zooms_with_a_pinch(viewer):
    before = viewer.selected
    viewer.page.mouse.move(*EMPTY)
    viewer.page.mouse.wheel(12, -7)
    assert moved(before, viewer.settle().selected) == (-12, 7)
    viewer.page.keyboard.down("Control")
    viewer.page.mouse.wheel(0, -20)
    assert viewer.settle().selected["width"] > 1.1 * before["width"]


def test_touch_pans_and_pinches(viewer):
    before = viewer.selected
    touch(viewer, [(60, 200)], [(100, 230)], [(140, 260)])
    assert moved(before, viewer.selected) == (80, 60)
    touch(viewer, [(200, 300), (300, 300)], [(175, 300), (325, 300)], [(150, 300), (350, 300)])
    assert viewer.selected["width"] == pytest.approx(2 * before["width"], rel=0.05)


def test_a_tap_on_the_plus_opens_a_scope(viewer):
    viewer.choose("head")
    box = viewer.selected
    viewer.page.touchscreen.tap(box["x"] + 16, box["y"] + 16)
    expect(viewer.row("Scope head")).to_have_attribute("aria-expanded", "true")


def test_the_minimap_appears_when_needed_and_steers(viewer):
    minimap = viewer.page.locator(".minimap")
    viewer.press("0")
    expect(minimap).to_have_count(0)
    viewer.press("+", "+", "+")
    before, area = viewer.selected, minimap.bounding_box()
    viewer.click(centre(area)[0], area["y"] + 10)
    assert viewer.selected["y"] > before["y"] + 100


def test_left_to_right(viewer):
    viewer.press("v")
    first = viewer.selected
    viewer.press("ArrowRight")
    expect(viewer.title).to_have_text("stem")
    assert viewer.selected["x"] > first["x"] + first["width"]


def test_full_screen(viewer):
    viewer.page.get_by_role("button", name="Full screen").click()
    expect(viewer.page.locator(":fullscreen")).to_have_count(1)


def test_the_picture_follows_the_window_until_the_camera_is_moved(viewer):
    def size_at(height):
        viewer.page.set_viewport_size({"width": 1280, "height": height})
        return viewer.settle().selected["width"]

    viewer.press("h")
    assert size_at(720) < 0.9 * size_at(1000)
    assert size_at(420) == size_at(300)  # it has stopped shrinking, to stay legible
    viewer.press("Shift+ArrowUp")
    assert size_at(720) == size_at(1000)
