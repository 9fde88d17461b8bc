"""The controls, the URL and the lesson on screen agree after any sequence of actions."""

import random
import re

import lightgbm
import pytest
from playwright.sync_api import expect

import explainer
from explainer.datasets import synthetic
from explainer.lessons.registry import get_lessons

TABLES = {
    "churn.csv": synthetic.make_churn(120).assign(constant=1),
    "hills.csv": synthetic.make_hills(80),
}
LESSON_KEYS = ["split", "boosting", "adaboost", "extrapolation", "invariance", "overfitting"]
READ_STATE = """() => {
    const { player } = treereel;
    return [player.timeline.attribution, player.timeline.steps.map((step) => step.title + step.caption)];
}"""


def get_selected_label(select):
    return select.evaluate("select => select.selectedOptions[0]?.textContent")


def open_lesson(page, key):
    page.get_by_role("button", name=key, exact=True).click()


class Visitor:
    """Performs actions, and computes the expected lesson from the visible controls alone."""

    def __init__(self, player, seed, directory):
        self.player = player
        self.page = player.page
        self.random = random.Random(seed)
        self.directory = directory
        self.data_select = self.page.get_by_label("Data")
        self.target_select = self.page.get_by_label("Target", exact=True)
        self.first_entry_index = self.get_entry_index()

    def get_entry_index(self):
        return self.page.evaluate("navigation.currentEntry.index")

    def perform_action(self, action):
        """Wait for the server's response, which reloads the timeline even if it is unchanged."""
        self.page.evaluate("() => { window.previousTimeline = treereel.player.timeline; }")
        action()
        self.page.wait_for_function("window.treereel && treereel.player.timeline !== window.previousTimeline")

    def list_actions(self):
        actions = [self.upload_table, self.open_other_lesson, self.open_other_lesson, self.choose_dataset]
        actions += [self.apply_prompt, self.change_seed, self.page.reload]
        if self.target_select.count():
            actions += [self.change_target, self.change_target, self.change_target, self.remove_table]
        if self.get_entry_index() > self.first_entry_index:
            actions += [self.go_back, self.go_back]
        if self.page.evaluate("navigation.canGoForward"):
            actions.append(self.go_forward)
        return actions

    def go_back(self):
        self.page.evaluate("history.back()")

    def go_forward(self):
        self.page.evaluate("history.forward()")

    def upload_table(self):
        name = self.random.choice(list(TABLES))
        self.player.upload_file(name, TABLES[name].to_csv(index=False))

    def remove_table(self):
        self.page.get_by_role("button", name="Remove the table").click()

    def change_target(self):
        labels = self.target_select.locator("option:not(:checked)").all_text_contents()
        self.target_select.select_option(label=self.random.choice(labels))

    def open_other_lesson(self):
        open_lesson(
            self.page, self.random.choice([key for key in LESSON_KEYS if key != self.get_lesson_key()])
        )

    def choose_dataset(self):
        # Under a temporary dataset the visitor's own choice is not selected, and choosing it again is valid.
        values = self.data_select.locator("option:not(:checked)").evaluate_all(
            "all => all.map((o) => o.value)"
        )
        candidates = [value for value in values if value in ("default", "sine", "iris", "your table")]
        self.data_select.select_option(self.random.choice(candidates))

    def change_seed(self):
        self.page.get_by_role("slider", name="Random state").press("ArrowRight")

    def apply_prompt(self):
        self.page.evaluate("treereel.goto(treereel.count - 1)")
        buttons = self.page.locator(".actions button")
        buttons.nth(self.random.randrange(buttons.count())).dispatch_event("click")

    def get_lesson_key(self):
        return self.page.locator("nav button[aria-current]").text_content()

    def create_expected_lesson(self):
        key = self.get_lesson_key()
        data = get_selected_label(self.data_select)
        settings = {}
        if data == "your table":
            name = self.page.get_by_role("heading", name=re.compile(r"\.csv$")).text_content()
            TABLES[name].to_csv(data := self.directory / name, index=False)
            settings["target"] = get_selected_label(self.target_select)
            settings["task"] = get_selected_label(self.page.get_by_label("Task"))
        else:
            data = data.partition(" (")[0]
        names_by_label = {
            setting.label: name for name, setting in get_lessons()[key].get_parameters().items()
        }
        for slider in self.page.locator(".slider input").all():
            settings[names_by_label[slider.get_attribute("aria-label")]] = slider.get_attribute(
                "aria-valuetext"
            )
        for select in self.page.locator(".sidebar select").all()[1:]:
            settings[names_by_label[select.evaluate("s => s.labels[0].textContent")]] = get_selected_label(
                select
            )
        return explainer.lesson(key, data, **settings)

    def assert_lesson_matches_controls(self, history):
        self.page.wait_for_timeout(150)  # new widgets render asynchronously
        lesson = self.create_expected_lesson()
        expected = [lesson.timeline.attribution, [step.title + step.caption for step in lesson.steps]]
        assert self.page.evaluate(READ_STATE) == expected, history
        assert f"lesson={lesson.definition.key}" in self.page.url, history


@pytest.mark.parametrize("seed", range(3))
def test_lesson_matches_controls_after_random_actions(seed, app_url, player, tmp_path):
    player.open_url(app_url)
    visitor = Visitor(player, seed, tmp_path)
    history = []
    for _ in range(20):
        action = visitor.random.choice(visitor.list_actions())
        history.append(action.__name__)
        visitor.perform_action(action)
        visitor.assert_lesson_matches_controls(history)


def test_target_that_one_lesson_declines_is_used_by_the_next(app_url, player):
    page = player.open_url(f"{app_url}?lesson=adaboost").page
    player.upload_file("churn.csv", TABLES["churn.csv"].to_csv(index=False))
    expect(page.locator(".attribution")).to_contain_text("churn.csv")
    page.get_by_label("Target", exact=True).select_option("tenure_months")
    expect(page.get_by_role("alert")).to_contain_text("this table's target is a number")
    assert get_selected_label(page.get_by_label("Data")).endswith("(this lesson only)")
    open_lesson(page, "split")
    expect(page.locator(".caption")).to_contain_text("their mean tenure_months")
    expect(page.get_by_label("Data")).to_have_value("your table")


def test_default_dataset_does_not_follow_the_visitor_after_reload(app_url, player):
    page = player.open_url(app_url).page
    page.wait_for_url("**lesson=split**")
    player.open_url(page.url)
    open_lesson(page, "boosting")
    expect(page.locator(".attribution")).to_have_text("sine (synthetic)")
    assert get_selected_label(page.get_by_label("Data")) == "sine (lesson default)"


def test_back_and_forward_restore_lesson_settings_and_step(app_url, player):
    page = player.open_url(f"{app_url}?lesson=boosting&learning_rate=0.5").page
    player.go_to_step(9)
    open_lesson(page, "split")
    page.wait_for_url("**?lesson=split#step=0")
    player.go_to_step(3)
    page.wait_for_url("**#step=3")
    page.go_back()
    expect(page.locator(".title")).to_have_text(
        explainer.lesson("boosting", learning_rate=0.5).steps[9].title
    )
    expect(page.get_by_role("slider", name="Learning rate")).to_have_value("0.5")
    assert page.url == f"{app_url}?lesson=boosting&learning_rate=0.5#step=9"
    page.go_forward()
    expect(page.locator(".title")).to_have_text(explainer.lesson("split").steps[3].title)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_step_is_kept_when_rounds_go_down_and_up_and_the_lesson_name_is_clicked(app_url, player):
    page = player.open_url(f"{app_url}?lesson=boosting&learning_rate=0.5#step=60").page
    rounds = page.get_by_role("slider", name="Rounds")
    rounds.fill("2")
    expect(page.locator(".step-counter")).to_have_text("step 7 / 7")
    open_lesson(page, "boosting")
    rounds.fill("30")
    expect(page.locator(".step-counter")).to_have_text("step 61 / 91")
    expect(page.get_by_role("slider", name="Learning rate")).to_have_value("0.5")


def test_drawn_points_are_kept_when_data_changes_and_returns(app_url, player):
    page = player.open_url(f"{app_url}?data=points&points=A20-30B80-30B70-80").page
    page.get_by_label("Data").select_option("iris")
    expect(page.locator(".attribution")).to_have_text("iris")
    page.get_by_label("Data").select_option("points")
    expect(page.locator(".title")).to_have_text("The tree gets all 3 points right")


def test_arrow_key_steps_the_lesson_after_a_control_is_clicked(app_url, player):
    page = player.open_url(f"{app_url}?lesson=boosting").page
    rounds = page.get_by_role("slider", name="Rounds")
    data_select = page.get_by_label("Data")
    rounds.click()
    page.wait_for_url("**n_estimators=**")
    value = rounds.input_value()
    page.keyboard.press("ArrowRight")
    page.wait_for_url("**#step=1")
    expect(rounds).to_have_value(value)
    data_select.click()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".attribution")).to_have_text("iris")
    page.keyboard.press("ArrowRight")
    page.wait_for_url("**data=iris**#step=1")
    expect(data_select).to_have_value("iris")


def test_tracking_parameter_shows_no_message_and_escape_closes_menus(app_url, player):
    page = player.open_url(f"{app_url}?lesson=split&utm_source=newsletter#step=16").page
    expect(page.get_by_role("alert")).to_be_hidden()
    for label, menu in (("Try this", ".actions .menu"), ("Share", ".menu.share")):
        page.get_by_text(label, exact=True).click()
        expect(page.locator(menu)).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(menu)).to_be_hidden()


def test_model_does_not_take_over_the_table_and_both_can_be_removed(app_url, player):
    table = TABLES["hills.csv"]
    features = table.iloc[:, :-1]
    target = table.iloc[:, -1]
    model = lightgbm.LGBMRegressor(n_estimators=3, min_child_samples=5, verbose=-1).fit(features, target)
    page = player.open_url(app_url).page
    player.upload_file("hills.csv", table.to_csv(index=False))
    player.upload_file("model.txt", model.booster_.model_to_string())
    expect(page.get_by_label("Data")).to_have_value("your model")
    open_lesson(page, "boosting")
    page.wait_for_url("**?lesson=boosting&data=upload#*")
    page.get_by_label("Target", exact=True).select_option(features.columns[0])
    expected = explainer.lesson("boosting", table, features.columns[0]).steps[0].title
    expect(page.locator(".title")).to_have_text(expected)
    player.upload_file("other.csv", table.to_csv(index=False))
    expect(page.locator(".attribution")).to_have_text("other.csv")
    expect(page.get_by_label("Data")).to_have_value("your table")
    page.get_by_label("Data").select_option("your model")
    expect(page.locator(".step-text")).to_contain_text("LightGBM")
    page.get_by_role("button", name="Remove the model").click()
    expect(page.locator(".title")).to_have_text("All 80 rows start in one node")
    page.get_by_role("button", name="Remove the table").click()
    expect(page.locator(".attribution")).to_have_text("iris")
    expect(page.get_by_label("Data")).not_to_contain_text("your")
