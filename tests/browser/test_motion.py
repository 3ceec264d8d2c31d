"""The other tests ask for reduced motion, which most people do not."""

import random

import pytest

from tests.browser import samples

KEYS = ["e", "e", "c", "Shift+E", "Shift+C", "Enter", "ArrowDown", "ArrowDown", "i", "f", "Shift+F"]
KEYS += ["r", "]", "h", "0", "a", "u", "d", "Escape"]


def fidget(page, rng, steps):
    """Gives input with no wait for the last move to end."""
    for _ in range(steps):
        x, y = rng.randint(380, 880), rng.randint(100, 500)
        match rng.randrange(5):
            case 0:
                page.mouse.dblclick(x, y)
            case 1:
                page.mouse.move(x, y)
                page.mouse.wheel(0, rng.choice([-300, -120, 120]))
            case _:
                page.locator(".graph").focus()
                page.keyboard.press(rng.choice(KEYS))
        page.wait_for_timeout(rng.choice([0, 20, 60]))


@pytest.mark.parametrize("sample", [samples.masked_layers, samples.branching])
def test_input_during_moves_leaves_a_page_that_works(view, sample):
    viewer = view(sample, reduced_motion="no-preference")
    first = viewer.boxes
    fidget(viewer.page, random.Random(0), 60)
    viewer.settle().page.locator(".graph").focus()
    viewer.press("Escape", "h")
    assert (viewer.page.get_attribute("body", "data-state"), viewer.boxes) == ("ready", first)
