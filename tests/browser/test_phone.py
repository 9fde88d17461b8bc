"""The served app under mobile emulation, where a page without a viewport tag is 980 pixels wide."""

import pytest
from playwright.sync_api import expect

import explainer


@pytest.fixture(scope="module")
def browser_context(browser, playwright):
    with browser.new_context(**playwright.devices["Pixel 7"]) as context:
        context.new_page()
        yield context


def test_lesson_comes_first_in_the_phone_layout(app_url, player):
    page = player.open_url(f"{app_url}?lesson=boosting").page
    assert page.evaluate("innerWidth") == page.viewport_size["width"]
    expect(page.locator(".frame")).to_contain_class("stacked")
    expect(page.locator(".caption")).to_have_css("font-size", "16px")
    expect(page.get_by_label("Data")).to_be_hidden()
    page.get_by_role("button", name="Show or hide").tap()
    page.get_by_role("button", name="split", exact=True).tap()
    page.get_by_role("button", name="Show or hide").tap()
    page.get_by_role("button", name="Next step").tap()
    expect(page.locator(".title")).to_have_text(explainer.lesson("split").steps[1].title)


def test_horizontal_split_follows_a_vertical_touch_drag(app_url, player):
    index, handle = next(
        (index, handle)
        for index, step in enumerate(explainer.lesson("split", "moons").steps)
        for handle in (step.scrub.handles if step.scrub else ())
        if handle.axis == "y"
    )
    page = player.open_url(f"{app_url}?lesson=split&data=moons#step={index}").page
    box = page.locator(f"[data-pane={handle.pane}]").bounding_box()
    scale = page.evaluate("name => treereel.player.renderers.get(name).scale", handle.pane)
    session = page.context.new_cdp_session(page)
    for candidate, position in enumerate(handle.positions):
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + scale * position}
        event_type = "touchMove" if candidate else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("last => treereel.player.candidateIndex === last", arg=len(handle.positions) - 1)
