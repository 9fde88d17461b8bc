from pathlib import Path

import checks
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import explainer
from explainer.animation.timeline import StepName, find_step_index
from explainer.lessons.registry import get_lessons

BLUE = (0, 114, 178)
GREEN = (0, 125, 90)
ACCENT = (106, 61, 184)


def open_named_step(open_exported_lesson, player, step_name, *arguments, **settings):
    """Open an exported lesson at a step, and return the lesson and that step."""
    lesson = open_exported_lesson(*arguments, **settings)
    step_index = find_step_index(lesson.steps, step_name)
    player.go_to_step(step_index)
    return lesson, lesson.steps[step_index]


def is_near(pixel, color, tolerance=45):
    return np.abs(np.array(pixel) - color).max(axis=-1) <= tolerance


@pytest.mark.parametrize("name", get_lessons())
def test_every_step_shows_unshrunk_text_and_every_pane_is_painted(name, open_exported_lesson, player):
    requests = []
    player.page.on("request", lambda request: requests.append(request.url.split(":")[0]))
    lesson = open_exported_lesson(name)
    displayed_text = player.page.evaluate(
        """async () => {
          const { controls } = treereel.player;
          const elements = [".title", ".caption", ".formula"].map((name) => controls.getElement(name));
          const lines = [];
          for (let step = 0; step < treereel.count; step++) {
            if (step) await treereel.player.renderAt(step - 0.6);  // the fixture catches any console error
            await treereel.goto(step);
            const isShrunk = elements.some((element) => element.style.getPropertyValue("--font-scale"));
            lines.push([...elements.map((element) => element.textContent), isShrunk]);
          }
          return lines;
        }"""
    )
    assert displayed_text == [[step.title, step.caption, step.formula, False] for step in lesson.steps]
    for pane in lesson.timeline.panes:
        assert (player.capture_pixels(pane.name)[32:].min(axis=2) < 200).mean() > 0.005
    assert requests.count("file") == 1
    assert set(requests) <= {"file", "blob", "data"}


def test_model_curve_is_drawn_at_its_mark_coordinates(open_exported_lesson, player):
    _, step = open_named_step(open_exported_lesson, player, StepName("add", 3), "boosting")
    pixels = player.capture_pixels("model")
    curve = step.scene["model"]["model"].columns
    midpoints = [(curve[axis][::2] + curve[axis][1::2]) / 2 for axis in "xy"]
    assert (
        is_near(pixels[midpoints[1].round().astype(int), midpoints[0].round().astype(int)], BLUE).mean() > 0.9
    )


def test_surface_has_the_color_of_the_predicted_class(open_exported_lesson, player):
    _, step = open_named_step(
        open_exported_lesson, player, StepName("add", 40), "boosting", "xor", max_depth=3
    )
    rows = step.scene["model"]["rows"].columns
    pixels = player.capture_pixels("model")
    left, right, top, bottom = (
        int(np.quantile(rows[axis], quantile)) for axis in "xy" for quantile in (0.2, 0.8)
    )
    quadrant_colors = [
        np.median(pixels[y - 15 : y + 15, x - 15 : x + 15], axis=(0, 1))
        for y in (top, bottom)
        for x in (left, right)
    ]
    assert [red > blue for red, _, blue in quadrant_colors] == [False, True, True, False]


def test_keys_navigate_and_frame_depends_only_on_position(open_exported_lesson, player):
    open_exported_lesson("boosting")
    for key, expected_index in [
        ("ArrowRight", 1),
        ("PageDown", 2),
        ("Space", 3),
        ("Shift+ArrowRight", 6),
        ("PageUp", 5),
        ("ArrowLeft", 4),
        ("End", 120),
        ("ArrowRight", 120),
        ("Shift+ArrowLeft", 117),
        ("Home", 0),
        ("PageUp", 0),
    ]:
        player.page.keyboard.press(key)  # without a wait, so each key interrupts a transition
        assert player.step_index == expected_index
    player.go_to_step(8)
    player.page.keyboard.press("ArrowRight")
    player.wait_until_rendered()
    pixels_after_next = player.capture_pixels()
    player.go_to_step(10)
    player.page.keyboard.press("ArrowLeft")
    player.wait_until_rendered()
    assert np.array_equal(player.capture_pixels(), pixels_after_next)


def record_rendered_positions(player, step_index):
    return player.page.evaluate(
        """async (stepIndex) => {
          const { player } = treereel;
          const { renderFrame } = player;
          const positions = [];
          player.renderFrame = () => {
            positions.push(player.position);
            return renderFrame.call(player);
          };
          await player.animateToStep(stepIndex);
          player.renderFrame = renderFrame;
          return positions;
        }""",
        step_index,
    )


def test_marks_are_interpolated_unless_motion_is_reduced(open_exported_lesson, player):
    sweep = open_exported_lesson("split").steps[1].scene["gains"]["sweep"]
    player.page.evaluate("treereel.player.renderAt(950 / 1750)")
    assert is_near(player.get_color("gains", (sweep.start["x"] + sweep.columns["x"]) / 2, 36), ACCENT)
    player.go_to_step(1)
    assert any(1 < position < 2 for position in record_rendered_positions(player, 2))
    player.page.emulate_media(reduced_motion="reduce")
    assert record_rendered_positions(player, 3) == [3]


def test_playback_stops_at_the_end_and_page_down_works_on_the_seek_bar(open_exported_lesson, player):
    open_exported_lesson("boosting", n_estimators=1)
    for name in ("Speed", "Speed", "Play"):
        player.page.get_by_role("button", name=name).click()
    player.page.wait_for_function("treereel.step === 3 && !treereel.player.isPlaying")
    player.page.get_by_role("slider").fill("1")
    player.page.keyboard.press("PageDown")
    expect(player.page.locator(".step-counter")).to_have_text("step 3 / 4")
    player.page.get_by_role("button", name="Full screen").click()
    player.page.wait_for_function("document.fullscreenElement")


def test_selected_node_highlights_its_rows_and_selected_row_its_path(open_exported_lesson, player):
    _, step = open_named_step(open_exported_lesson, player, StepName("result"), "split")
    cards = step.scene["tree"]["cards"].columns
    rows = step.scene["rows"]["rows"].columns
    setosa, virginica = ((rows["x"][row], rows["y"][row]) for row in (43, 118))
    assert is_near(player.get_color("rows", *setosa), BLUE)
    player.click_pane("tree", cards["x"][4] + 20, cards["y"][4] + 10)
    assert is_near(player.get_color("rows", *virginica), GREEN)
    assert not is_near(player.get_color("rows", *setosa), BLUE)
    player.click_pane("rows", *virginica)
    assert player.get_text("formula").startswith("row 119 is virginica")
    is_outlined = [
        player.get_color("tree", x + 20, y).max() < 90 for x, y in zip(cards["x"], cards["y"], strict=True)
    ]
    assert is_outlined == [True, False, True, False, True]


def test_dragging_the_threshold_shows_that_candidate(open_exported_lesson, player):
    _, step = open_named_step(open_exported_lesson, player, StepName("split", 2), "split")
    positions = step.scrub.handles[0].positions
    player.page.mouse.move(*player.to_page_coordinates("rows", positions[step.scrub.initial_index], 280))
    player.page.mouse.down()
    player.page.mouse.move(*player.to_page_coordinates("rows", positions[3] + 2, 280), steps=4)
    player.page.mouse.up()
    player.wait_until_rendered()
    assert player.get_text("formula") == step.scrub.formula[3]
    assert player.get_text("formula").startswith(
        "your cut, petal width ≤ 1.35:   gain  =  0.5000  −  28/100 × 0.0000"
    )
    assert is_near(player.get_color("rows", positions[3], 280), ACCENT)
    assert is_near(player.get_color("gains", positions[3], 50), ACCENT)
    player.page.keyboard.press("]")
    player.wait_until_rendered()
    assert player.get_text("formula") == step.scrub.formula[4]


def test_loss_curve_and_tree_thumbnails_seek_and_selected_row_shows_its_formula(open_exported_lesson, player):
    lesson, step = open_named_step(open_exported_lesson, player, StepName("add", 3), "boosting")
    scene = step.scene
    player.click_pane("trees", scene["trees"]["slots"].columns["x"][1] + 30, 60)
    assert player.step_index == find_step_index(lesson.steps, StepName("fit", 2))
    player.click_pane("loss", scene["loss"]["whole"].columns["x"][20], 60)
    assert player.step_index == find_step_index(lesson.steps, StepName("add", 20))
    rows = scene["model"]["rows"].columns
    lowest_row = int(rows["y"].argmax())
    player.click_pane("model", rows["x"][lowest_row], rows["y"][lowest_row])
    assert player.get_text("formula") == lesson.steps[player.step_index].row_formula[lowest_row]
    player.go_to_step(find_step_index(lesson.steps, StepName("fit", 3)))
    assert player.page.get_by_role("button", name="Open this tree").count() == 0


def test_markup_in_column_names_is_shown_as_text(open_exported_lesson, player):
    lesson = open_exported_lesson("split", checks.create_special_character_table(), target="kind")
    for name in ("</script>", "年齢", "$$z$$", "<b>cat</b>"):
        index = next(step_index for step_index, step in enumerate(lesson.steps) if name in step.title)
        player.go_to_step(index)
        assert player.get_text("title") == lesson.steps[index].title


def test_frame_scales_stacks_and_switches_theme(open_exported_lesson, player):
    open_exported_lesson("split", fragment="#step=13&theme=dark")
    assert player.capture_pixels().mean() < 60
    player.page.keyboard.press("d")
    player.page.set_viewport_size({"width": 1920, "height": 1080})
    player.wait_until_rendered()
    assert player.capture_pixels().mean() > 200
    assert is_near(player.capture_pixels("rows")[:, 600:], GREEN).sum() > 2000
    player.page.set_viewport_size({"width": 390, "height": 800})
    player.wait_until_rendered()
    rows, gains, tree = (
        player.page.locator(f"[data-pane={name}]").bounding_box() for name in ("rows", "gains", "tree")
    )
    assert rows["y"] < gains["y"] < tree["y"]
    assert rows["x"] == tree["x"]
    assert tree["width"] > 360


def test_wide_pane_leaves_text_and_controls_in_a_phone_viewport(open_exported_lesson, player):
    player.page.set_viewport_size({"width": 390, "height": 800})
    open_exported_lesson("bootstrap", fragment="#step=1")
    for selector in (".caption", ".formula", ".controls"):
        box = player.page.locator(selector).bounding_box()
        assert box["x"] + box["width"] <= 390
        assert box["y"] + box["height"] <= 800


def test_node_selection_is_cleared_at_a_step_without_that_node(open_exported_lesson, player):
    steps = open_exported_lesson("split").steps
    result_index = find_step_index(steps, StepName("result"))
    cards = steps[result_index].scene["tree"]["cards"].columns
    initial_pixels = player.capture_pixels("rows")
    player.go_to_step(result_index)
    player.click_pane("tree", cards["x"][3] + 20, cards["y"][3] + 10)
    player.go_to_step(0)
    assert np.array_equal(player.capture_pixels("rows"), initial_pixels)


def test_repr_html_plays_in_an_iframe(player):
    player.page.set_content(explainer.lesson("split")._repr_html_())
    frame = player.page.frames[1]
    frame.locator(".title").click()
    player.page.keyboard.press("ArrowRight")
    frame.wait_for_function("treereel.step === 1")
    expect(frame.locator(".step-counter")).to_have_text("step 2 / 17")


@pytest.mark.parametrize("name", ["split", "bootstrap", "boosting", "missing", "histograms", "extrapolation"])
def test_thumbnail_step_matches_the_gallery_image(name, open_exported_lesson, player):
    player.page.set_viewport_size({"width": 960, "height": 540})
    open_exported_lesson(name, fragment=f"#step={get_lessons()[name].thumbnail_step}&still")
    expected = np.asarray(
        Image.open(Path(__file__).parents[2] / "docs" / "gallery" / f"{name}.png").convert("RGB")
    )
    # Block means tolerate differences in antialiasing, but not a displaced mark.
    block_differences = (player.capture_pixels() - expected).reshape(90, 6, 160, 6, 3).mean(axis=(1, 3))
    assert (np.abs(block_differences).max(axis=2) > 45).sum() < 12, (
        "If the change is intended, run docs/gallery.py --pictures."
    )
