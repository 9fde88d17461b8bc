import re

import numpy as np
import pytest
from playwright.sync_api import expect

import explainer
from explainer.export.formats import FORMATS
from explainer.lessons.registry import get_lessons


def test_app_opens_on_a_lesson_and_stepping_sends_no_message(app_url, player):
    frames = []
    player.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    player.open_url(app_url)
    expect(player.page.locator(".title")).to_have_text("All 150 flowers start in one node")
    player.page.wait_for_url("**/serve?lesson=split#step=0")
    player.page.wait_for_timeout(500)
    frames.clear()
    for _ in range(5):
        player.page.keyboard.press("PageDown")
    player.wait_until_rendered()
    player.page.wait_for_url("**#step=5")
    assert frames == []


def test_changed_setting_reuses_the_canvas_and_is_restored_from_the_url(app_url, player):
    player.open_url(f"{app_url}?lesson=boosting&data=sine&learning_rate=0.5#step=9")
    canvas = player.page.locator("[data-pane=model] canvas").first.element_handle()
    initial_pixels = player.capture_pixels("model")
    player.get_slider("Depth limit").press("ArrowLeft")
    expected = explainer.lesson("boosting", learning_rate=0.5, max_depth=1).steps
    expect(player.page.locator(".caption")).to_have_text(expected[9].caption)
    player.wait_until_rendered()
    assert canvas.evaluate("canvas => canvas.isConnected")
    assert not np.array_equal(player.capture_pixels("model"), initial_pixels)
    player.page.keyboard.press("PageDown")  # the slider still has the focus
    player.page.wait_for_url("**?lesson=boosting&data=sine&learning_rate=0.5&max_depth=1#step=10")
    player.open_url(player.page.url)
    assert player.get_text("title") == expected[10].title


def test_lesson_and_dataset_can_be_selected_and_sidebar_collapses(app_url, player):
    player.open_url(f"{app_url}?criterion=entropy")
    player.page.get_by_label("Data").select_option("diabetes")
    expect(player.page.locator(".title")).to_have_text("All 442 patients start in one node")
    player.page.get_by_role("button", name="bootstrap", exact=True).click()
    expect(player.page.locator(".title")).to_contain_text("One table of 442 rows")
    expect(player.get_slider("Bags")).to_be_visible()
    player.page.get_by_role("button", name="Show or hide").click()
    expect(player.page.locator(".frame")).to_have_css("width", "1280px")


def test_round_opens_and_closes_in_an_embedded_lesson(app_url, player):
    player.open_url(f"{app_url}?lesson=boosting&embed=1#step=8")
    assert player.page.get_by_label("Data").count() == 0
    player.page.get_by_role("button", name="Open this tree").click()
    expect(player.page.locator(".attribution")).to_have_text("sine (synthetic), round 3")
    player.page.wait_for_url("**&open_round=3&embed=1#step=0")
    player.page.get_by_role("button", name="Back to round 3").click()
    expect(player.page.locator(".step-counter")).to_have_text("step 9 / 121")


@pytest.mark.parametrize(
    ("query", "message", "step_count"),
    [
        (
            "lesson=boosting&n_estimators=5&learning_rate=-1",
            "learning_rate must be a number from 0.001 to 2",
            16,
        ),
        ("lesson=boosting&open_round=99&embed=1", "open_round must be from 1 to n_estimators", 121),
        ("lesson=<img src=x>", "lesson must be one of .*, not “<img src=x>”", 17),
        ("data=serve.py", "data must be one of iris", 17),
        ("lesson=split#step=99", "step must be a whole number from 0 to 16", 17),
    ],
)
def test_invalid_url_value_is_reported_and_the_page_works(query, message, step_count, app_url, player):
    player.open_url(f"{app_url}?{query}")
    expect(player.page.get_by_role("alert")).to_have_text(re.compile(message))
    for key in ("Escape", "Home", "ArrowRight"):
        player.page.keyboard.press(key)
    expect(player.page.locator(".step-counter")).to_have_text(f"step 2 / {step_count}")
    expect(player.page.get_by_role("alert")).to_be_hidden()


def test_treereel_serve_runs_the_app(run_server, player):
    with run_server("treereel", "serve") as server:
        player.open_url(f"{server.url}/serve?lesson=bootstrap#step=1")
        assert player.get_text("title").startswith("Bag 1 holds")
        player.page.goto("about:blank")


def test_lesson_is_servable_in_another_app(run_server, player, tmp_path):
    (tmp_path / "mine.py").write_text("import explainer\nexplainer.lesson('boosting').servable()\n")
    with run_server("panel", "serve", str(tmp_path / "mine.py"), "--address", "127.0.0.1") as server:
        player.open_url(f"{server.url}/mine").go_to_step(2)
        player.page.get_by_role("button", name="Open this tree").click()
        expect(player.page.locator(".title")).to_have_text("Round 1's tree starts from the residuals")
        assert player.page.locator(".frame").bounding_box()["width"] > 1200
        player.page.goto("about:blank")


def test_share_copies_a_link_and_an_embed_code(app_url, player):
    player.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    player.open_url(f"{app_url}?lesson=boosting&n_estimators=5#step=4")
    player.page.get_by_role("button", name="Share").click()
    copied = []
    for name in ("Copy link", "Copy embed code"):
        player.page.get_by_role("button", name=name).click()
        expect(player.page.get_by_role("status")).to_have_text("Copied.")
        copied.append(player.page.evaluate("navigator.clipboard.readText()"))
    assert copied[0] == f"{app_url}?lesson=boosting&n_estimators=5#step=4"
    assert copied[1].startswith(
        f'<iframe src="{app_url}?lesson=boosting&amp;n_estimators=5&amp;embed=1#step=4"'
    )


def test_share_downloads_the_lesson_with_its_settings(app_url, player):
    player.open_url(f"{app_url}?lesson=boosting&n_estimators=1&learning_rate=0.7#step=3")
    player.page.get_by_role("button", name="Share").click()
    assert player.page.locator(".share span:not(:empty)").all_text_contents() == list(FORMATS)
    for suffix, name in ((".md", "boosting-sine.md"), (".svg", "boosting-sine-003.svg")):
        with player.page.expect_download() as download:
            player.page.get_by_role("button", name=suffix).click()
        assert download.value.suggested_filename == name
        assert "Round 1: add 70% of the new tree" in download.value.path().read_text("utf-8")


def test_slow_export_does_not_block_another_session(app_url, player):
    player.open_url(f"{app_url}?lesson=boosting&n_estimators=300")
    player.page.get_by_role("button", name="Share").click()
    player.page.get_by_role("button", name=".mp4").click()
    expect(player.page.get_by_role("status")).to_contain_text("Making the .mp4 file: ")
    second_player = player.open_second_page(f"{app_url}?lesson=split")
    second_player.page.get_by_label("Data").select_option("penguins")
    expect(second_player.page.locator(".title")).to_have_text("All 344 penguins start in one node")
    second_player.page.get_by_role("button", name="Share").click()
    with second_player.page.expect_download():
        second_player.page.get_by_role("button", name=".html").click()
    expect(player.page.get_by_role("status")).to_contain_text("Making the .mp4 file: ")


def test_suggested_settings_apply_and_next_lesson_keeps_the_dataset(app_url, player):
    player.open_url(f"{app_url}?lesson=bootstrap&max_depth=1#step=41")
    player.page.get_by_text("Try this").click()
    player.page.get_by_role("button", name="Average noisy curves").click()
    player.page.wait_for_url("**?lesson=bootstrap&data=sine&chosen=default&n_samples=60#step=0")
    expect(player.page.get_by_label("Data").locator(":checked")).to_have_text("sine (this lesson only)")
    player.page.get_by_label("Data").select_option("hills")
    player.page.wait_for_url("**data=hills#*")
    next_key = list(get_lessons())[list(get_lessons()).index("bootstrap") + 1]
    player.page.get_by_role("button", name="Next →").click()
    player.page.wait_for_url(f"**?lesson={next_key}&data=hills#step=0")


def test_slow_refit_shows_progress_and_is_superseded_by_a_newer_one(app_url, player):
    player.open_url(f"{app_url}?lesson=importance&data=churn&n_samples=50000&n_estimators=5")
    player.get_slider("Trees").press("End")  # 500 trees take several times BUSY_DELAY_SECONDS
    expect(player.page.get_by_role("progressbar")).to_be_visible()
    player.page.get_by_label("Data").select_option("iris")
    expect(player.page.locator(".attribution")).to_have_text("iris", timeout=60_000)
    expect(player.page.get_by_role("progressbar")).to_be_hidden()


def test_lesson_that_rejects_the_dataset_reports_it_and_uses_its_default(app_url, player):
    player.open_url(f"{app_url}?lesson=split&data=sine")
    player.page.get_by_role("button", name="invariance").click()
    expect(player.page.get_by_role("alert")).to_contain_text("The invariance lesson works on iris.")
    expect(player.page.locator(".attribution")).to_have_text("iris")
    player.page.get_by_label("Data").select_option("dose")
    player.page.wait_for_url("**data=iris&chosen=dose#*")
    expect(player.page.get_by_label("Data").locator(":checked")).to_have_text("iris (this lesson only)")


def test_unchanged_control_keeps_the_focus_after_a_dataset_change(app_url, player):
    page = player.open_url(f"{app_url}?lesson=boosting").page
    player.get_slider("Rounds").press("ArrowLeft")
    page.wait_for_url("**n_estimators=39**")
    page.get_by_label("Data").select_option("quadratic")
    player.get_slider("Rounds").focus()
    page.wait_for_url("**data=quadratic**")
    page.wait_for_timeout(1000)  # for any new controls to arrive
    page.keyboard.press("ArrowLeft")
    page.wait_for_url("**n_estimators=38**")


def test_dragged_slider_shows_previews_and_then_the_full_timeline(app_url, player):
    page = player.open_url(f"{app_url}?lesson=boosting#step=9").page
    box = player.get_slider("Learning rate").bounding_box()
    titles = set()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    for fraction in (0.5, 0.7, 0.9, 1.1):
        page.mouse.move(box["x"] + fraction * box["width"], box["y"] + box["height"] / 2, steps=5)
        learning_rate = float(player.get_slider("Learning rate").input_value())
        expect(page.locator(".formula")).to_contain_text(f"{learning_rate:g} ×")
        titles.add(player.get_text("title"))
    page.mouse.up()
    page.keyboard.press("PageDown")
    expect(page.locator(".caption")).to_have_text(
        explainer.lesson("boosting", learning_rate=1).steps[10].caption
    )
    assert len(titles) == 4


def test_slow_lesson_shows_a_preview_and_then_the_full_timeline(app_url, player):
    page = player.open_url(f"{app_url}?lesson=xgboost&n_estimators=20#step=9").page
    player.get_slider("reg_lambda").press("ArrowRight")
    steps = explainer.lesson("xgboost", n_estimators=20, reg_lambda=10.5).steps
    expect(page.locator(".title")).to_have_text(steps[9].title)
    assert "10.5" in steps[9].title
    player.go_to_step(len(steps) - 1)
    expect(page.locator(".caption")).to_have_text(steps[-1].caption)
