import checks
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from playwright.sync_api import expect

from explainer.datasets import synthetic

CHURN = synthetic.make_churn(400)


def test_dropped_table_is_described_and_every_choice_refits(app_url, player):
    frame = CHURN.assign(customer_id=range(400))
    frame.loc[0, "contract"] = " ONE YEAR"
    page = player.open_url(app_url).page
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "<b>mine</b>.csv"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        "Our customers\n\n" + frame.to_csv(index=False, sep=";", decimal=","),
    )
    expect(page.locator(".title")).to_have_text("All 400 rows start in one node")
    expect(page.locator(".attribution")).to_have_text("<b>mine</b>.csv")
    expect(page.get_by_role("heading", name="<b>mine</b>.csv")).to_be_visible()
    expect(page.get_by_text("merged “ONE YEAR” into “one year”")).to_be_visible()
    expect(page.get_by_text("Left out “customer_id” (ID).")).to_be_visible()
    expect(page.get_by_label("Target", exact=True)).to_have_value("churned")
    page.get_by_label("Target", exact=True).select_option("support_calls")
    expect(page.locator(".formula")).to_contain_text("Gini")
    expect(page.get_by_label("Task").locator("option")).to_have_count(2)
    page.get_by_label("Task").select_option("regression")
    expect(page.locator(".caption")).to_contain_text("their mean support_calls")
    page.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="boosting", exact=True).click()
    page.wait_for_url("**?lesson=boosting&data=upload#step=0")
    expect(page.locator(".title")).to_contain_text("mean")
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("status")).to_contain_text("A link does not carry an upload")
    with page.expect_download() as download:
        page.get_by_role("button", name=".md").click()
    assert "support_calls" in download.value.path().read_text("utf-8").replace("\\", "")

    second_player = player.open_second_page(page.url)
    expect(second_player.page.get_by_role("alert")).to_contain_text("A link does not carry an upload")
    assert second_player.get_text("attribution") == "sine (synthetic)"
    assert "your table" not in second_player.page.get_by_label("Data").text_content()

    for choice, attribution in (("iris", "iris"), ("your table", "<b>mine</b>.csv")):
        page.get_by_label("Data").select_option(choice)
        expect(page.locator(".attribution")).to_have_text(attribution)


def test_unusable_file_is_reported_and_keeps_the_lesson(app_url, player, tmp_path):
    page = player.open_url(f"{app_url}?lesson=boosting#step=4").page
    title = player.get_text("title")
    for name, content, message in (
        ("a.csv", "", "The file is empty"),
        ("a.csv", "x,y\n1,1\n", "A model needs at least 2"),
        ("a.csv", "x,y\n1,1\ninf,2\n", "“x” is infinite"),
        ("a.pkl", b"\x80\x04", "Pickles are never loaded"),
    ):
        player.upload_file(name, content)
        expect(page.get_by_role("alert")).to_contain_text(message)
        assert player.get_text("title") == title
    player.upload_file("a.csv", "x,y\n1,1\n2,1\n")
    expect(page.locator(".attribution")).to_have_text("a.csv")  # x is proposed, since y is constant
    player.upload_file("b.csv", "")
    expect(page.get_by_role("alert")).to_contain_text("The file is empty")
    expect(page.locator(".attribution")).to_have_text("a.csv")
    page.get_by_label("Target", exact=True).select_option("y")
    expect(page.get_by_role("alert")).to_contain_text("Choose another target")
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(101 * 2**20)
    page.locator("input[type=file]").set_input_files(tmp_path / "big.csv")
    expect(page.get_by_role("alert")).to_contain_text("“big.csv” is larger than 100 MB")


def test_file_larger_than_one_message_is_received_completely(app_url, player, tmp_path):
    frame = checks.create_special_character_table(160_000)
    content = frame.to_csv(index=False)
    assert len(content) > 21 * 2**20
    (tmp_path / "odd.csv").write_bytes(content.encode())
    player.open_url(app_url).page.locator("input[type=file]").set_input_files(tmp_path / "odd.csv")
    expect(player.page.locator(".title")).to_have_text("All 160,000 rows start in one node", timeout=60_000)
    assert player.page.locator("th[scope]").nth(2).text_content().startswith("</script>")


@pytest.mark.parametrize("library", ["XGBoost", "LightGBM"])
def test_saved_model_is_explained_on_an_uploaded_sample(library, app_url, player):
    X = CHURN.drop(columns="churned").apply(
        lambda column: column if column.dtype.kind in "if" else column.astype("category")
    )
    y = np.asarray(CHURN["churned"] == "stayed", int)
    if library == "XGBoost":
        model_file = bytes(
            xgboost.XGBClassifier(n_estimators=5, enable_categorical=True)
            .fit(X, y)
            .get_booster()
            .save_raw("json")
        )
    else:
        model_file = lightgbm.LGBMClassifier(n_estimators=25, verbose=-1).fit(X, y).booster_.model_to_string()
    page = player.open_url(app_url).page
    player.upload_file("model.txt", model_file)
    expect(page.get_by_role("alert")).to_contain_text("Now open a table")
    player.upload_file("sample.csv", CHURN.to_csv(index=False))
    expect(page.locator(".step-text")).to_contain_text(library)
    expect(page.get_by_text("Took the model's classes to be “churned” and “stayed”")).to_be_visible()
    expect(page.get_by_label("Data")).to_have_value("your model")
    page.get_by_role("button", name="split", exact=True).click()
    expect(page.locator(".title")).to_have_text("All 400 rows start in one node")


def test_header_and_encoding_can_be_overridden(app_url, player):
    page = player.open_url(app_url).page
    rows = "".join(f"{index % 7},{'да' if index % 7 > 3 else 'нет'}\n" for index in range(20))
    player.upload_file("a.csv", f"возраст,ответ\n{rows}".encode("cp1251"))
    expect(page.locator(".title")).to_have_text("All 20 rows start in one node")
    page.get_by_label("Encoding").select_option(label="Cyrillic (Windows-1251)")
    expect(page.get_by_label("Target", exact=True)).to_have_value("ответ")
    page.get_by_label("Column names").select_option(label="None")
    expect(page.get_by_label("Target", exact=True)).to_have_value("column 2")
    expect(page.get_by_text("21 rows and 2 columns")).to_be_visible()


def test_sheet_can_be_chosen(app_url, player, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        CHURN[:60].to_excel(writer, sheet_name="all", index=False)
        CHURN[:40].to_excel(writer, sheet_name="some", index=False)
    page = player.open_url(app_url).page
    page.locator("input[type=file]").set_input_files(tmp_path / "book.xlsx")
    expect(page.locator(".title")).to_have_text("All 60 rows start in one node")
    page.get_by_label("Sheet").select_option("some")
    expect(page.locator(".title")).to_have_text("All 40 rows start in one node")


def test_unreadable_column_can_be_unchecked(app_url, player):
    page = player.open_url(app_url).page
    player.upload_file("a.csv", CHURN.assign(years=[*map(str, range(399)), "90+"]).to_csv(index=False))
    expect(page.get_by_role("alert")).to_contain_text("90+")
    page.get_by_role("checkbox", name="years").uncheck()
    expect(page.locator(".title")).to_have_text("All 400 rows start in one node")


def test_model_options_apply_to_one_row_without_a_target(app_url, player):
    X = pd.DataFrame({"load": np.tile([-999.0, 1, 2, 3], 30)})
    model = xgboost.XGBRegressor(n_estimators=20, missing=-999).fit(X, np.tile([50, 10, 20, 50], 30))
    page = player.open_url(app_url).page
    player.upload_file("model.ubj", bytes(model.get_booster().save_raw("ubj")))
    player.upload_file("row.csv", "load\n-999\n")
    expect(page.get_by_label("Data")).to_have_value("your model")
    page.get_by_role("button", name="Training options").click()
    page.get_by_label("Value that means missing").press_sequentially("-999\n")
    expected_title = f"Your XGBoost model predicts {model.predict(X[:1])[0]:.2f}"
    page.wait_for_function(
        "title => treereel.player.timeline.steps.at(-1).title === title", arg=expected_title
    )
