import re

import numpy as np
from playwright.sync_api import expect

import explainer
from explainer.lessons.point_editor.plots import PLANE_PLOT, TOOL_BOXES


def click_editor(player, *targets):
    """Click tools, given by name, and (x, y) data points, without waiting for the server in between."""
    pane_positions = [
        np.add(TOOL_BOXES[target][:2], 20)
        if target in TOOL_BOXES
        else (PLANE_PLOT.x_axis(target[0]), PLANE_PLOT.y_axis(target[1]))
        for target in targets
    ]
    page_positions = [player.to_page_coordinates("plane", *position) for position in pane_positions]
    for position in page_positions:
        player.page.mouse.click(*position)


def expect_title(player, title):
    expect(player.page.locator(".title")).to_have_text(title)
    player.wait_until_rendered()


def measure_red_minus_blue(player, x, y):
    """Return a value that is positive in class B's orange region, and negative in class A's blue one."""
    page_x, page_y = player.to_page_coordinates("plane", PLANE_PLOT.x_axis(x), PLANE_PLOT.y_axis(y))
    red, _, blue = player.capture_pixels()[round(page_y), round(page_x)]
    return red - blue


def test_points_can_be_drawn_used_in_the_lesson_and_edited(app_url, player):
    page = player.open_url(app_url).page
    page.get_by_label("Data").select_option("points")
    expect_title(player, "Draw your own data")
    click_editor(player, (20, 30))
    expect_title(player, "With one class, the tree says A everywhere")
    expect(page.locator(".actions button")).to_have_count(0)
    click_editor(player, "B", (80, 30), (70, 80))
    expect_title(player, "The tree gets all 3 points right")
    expect(page.get_by_label("Pen", exact=True)).to_have_value("B")
    assert measure_red_minus_blue(player, 10, 60) < -10
    assert measure_red_minus_blue(player, 90, 60) > 10

    page.get_by_role("button", name="Run the lesson on these points").click()
    expect_title(player, "All 3 points start in one node")
    page.wait_for_url(re.compile("pen=off&points=A20-30B80-30B70-80"))
    player.open_url(page.url)
    page.get_by_role("button", name="Edit the points").click()
    expect_title(player, "The tree gets all 3 points right")
    click_editor(player, "erase", (25, 35))
    expect_title(player, "With one class, the tree says B everywhere")
    click_editor(player, "clear")
    expect_title(player, "Draw your own data")


def test_rapid_clicks_lose_no_point_or_tool_change(app_url, player):
    player.open_url(f"{app_url}?lesson=forest&data=points&embed=1")
    lower_points, upper_points = ([(x, y) for x in range(5, 100, 10)] for y in (20, 80))
    click_editor(player, *lower_points, "C", *upper_points)
    expect(player.page.locator(".title")).to_have_text("The forest gets all 20 points right", timeout=30_000)
    points = "".join(
        f"{pen}{x}-{y}"
        for pen, pen_points in (("A", lower_points), ("C", upper_points))
        for x, y in pen_points
    )
    player.page.wait_for_url(re.compile(f"points={points}&"))


def test_clicking_a_row_selects_it_for_the_path_lesson(app_url, player):
    player.open_url(f"{app_url}?lesson=path&data=diabetes")
    lesson = explainer.lesson("path", "diabetes")
    for step_index, pane, find_extreme in ((0, "model", np.argmax), (-1, "rules", np.argmin)):
        player.go_to_step(step_index % len(lesson.steps))
        dots = lesson.steps[step_index].scene[pane]["rows"].columns
        dot_index = find_extreme(dots["x"])
        player.click_pane(pane, dots["x"][dot_index], dots["y"][dot_index])
        lesson = lesson.but(row=int(dots["row"][dot_index]) + 1)
        expect_title(player, f"Three models are asked about row {lesson.definition.row}")


def test_invalid_typed_row_is_reported_and_can_be_corrected(app_url, player):
    page = player.open_url(f"{app_url}?lesson=path").page
    text_box = page.get_by_label("Change its values")
    text_box.press_sequentially("contract = two yeer\n")
    expect(page.get_by_role("alert")).to_contain_text("contract cannot be “two yeer”")
    expect(text_box).to_have_value("contract = two yeer")
    text_box.fill("contract = two year")
    text_box.press("Enter")
    expect_title(player, "Three models are asked about the typed row")
    expect(page.locator(".notice")).to_be_hidden()
    player.go_to_step(2)
    expect_title(player, "contract is not month-to-month: go left")
