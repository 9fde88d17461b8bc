import os
import shutil
from pathlib import Path

from playwright.sync_api import expect

NOTEBOOK_PATH = Path(__file__).parents[2] / "examples" / "treereel.ipynb"
OFFLINE_OPTIONS = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def test_example_plays_in_jupyterlab_without_capturing_its_keys(run_server, player, tmp_path, monkeypatch):
    shutil.copy(NOTEBOOK_PATH, tmp_path)
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    token = os.urandom(8).hex()
    page = player.page
    options = [
        "--no-browser",
        "--allow-root",
        "--expose-app-in-browser",
        f"--IdentityProvider.token={token}",
        f"--ServerApp.root_dir={tmp_path}",
    ]
    with run_server(
        "jupyter-lab", *options, *OFFLINE_OPTIONS, "--ip=127.0.0.1", "--log-level=ERROR"
    ) as server:
        page.set_viewport_size({"width": 1280, "height": 3200})
        page.goto(f"{server.url}/lab/tree/{NOTEBOOK_PATH.name}?token={token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=90_000,
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        first_frame, second_frame = (
            page.locator(".jp-OutputArea iframe").nth(index).content_frame for index in range(2)
        )
        expect(first_frame.locator(".step-counter")).to_have_text("step 1 / 121", timeout=60_000)
        expect(second_frame.locator(".step-text")).to_contain_text("DecisionTreeClassifier")

        first_frame.locator(".title").click()
        page.keyboard.press("ArrowRight")
        expect(first_frame.locator(".step-counter")).to_have_text("step 2 / 121")
        expect(second_frame.locator(".step-counter")).to_contain_text("step 1 /")

        panel_frame = page.locator(".jp-OutputArea .frame")
        title = panel_frame.locator(".title").text_content()
        panel_frame.locator(".pane").first.click()
        expect(panel_frame.locator(".title")).not_to_have_text(title)

        page.locator(".jp-InputPrompt").nth(1).click()
        page.keyboard.press("ArrowDown")
        assert page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex") == 2
        expect(first_frame.locator(".step-counter")).to_have_text("step 2 / 121")
        page.goto("about:blank")
