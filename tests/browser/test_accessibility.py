"""Keyboard, screen readers, Firefox and a lost connection."""

import json
import shutil
import subprocess
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import websocket
from PIL import Image
from playwright.sync_api import expect

import explainer

AXE_PATH = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def list_serious_violations(page):
    page.evaluate(AXE_PATH.read_text("utf-8"))
    violations = page.evaluate("axe.run()")["violations"]
    return [
        (violation["id"], [node["html"][:120] for node in violation["nodes"]])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ]


def press_tab_until(page, name):
    focused_element_script = (
        "() => { let element = document.activeElement; while (element.shadowRoot?.activeElement) "
        "element = element.shadowRoot.activeElement; return element; }"
    )
    for _ in range(80):
        page.keyboard.press("Tab")
        label = page.evaluate_handle(focused_element_script).evaluate(
            "element => element.ariaLabel ?? (element.labels?.[0] ?? element).textContent"
        )
        if label.startswith(name):
            return
    raise AssertionError(f"Tab never reaches {name}")


requires_axe = pytest.mark.skipif(not AXE_PATH.exists(), reason="run `npm ci` for axe-core")


@requires_axe
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_serious_violation_in_a_page(theme, open_exported_lesson, player):
    open_exported_lesson("split", fragment=f"#step=3&theme={theme}")
    assert list_serious_violations(player.page) == []


@requires_axe
def test_axe_finds_no_serious_violation_in_the_app(app_url, player):
    page = player.open_url(f"{app_url}?lesson=path#step=23").page
    assert list_serious_violations(page) == []
    player.upload_file("a.csv", "id,x,y\n1,1,a\n2,2,b\n3,3,a\n4,4,b\n")
    expect(page.locator(".attribution")).to_have_text("a.csv")
    page.get_by_role("button", name="Share").click()
    assert list_serious_violations(page) == []


def test_app_is_operable_by_keyboard(app_url, player):
    page = player.open_url(app_url).page
    press_tab_until(page, "boosting")
    page.keyboard.press("Enter")
    page.wait_for_url("**lesson=boosting**")
    press_tab_until(page, "Data")
    page.keyboard.press("ArrowDown")
    page.wait_for_url("**data=iris**")
    press_tab_until(page, "Rounds")
    page.keyboard.press("ArrowLeft")
    page.wait_for_url("**n_estimators=39**")
    for _ in range(2):
        page.keyboard.press("PageDown")
    initial_formula = player.get_text("formula")
    page.keyboard.press(".")
    player.wait_until_rendered()
    assert player.get_text("formula") != initial_formula
    assert "row" in player.get_text("formula")
    press_tab_until(page, "Open this tree")
    page.keyboard.press("Enter")
    page.wait_for_url("**open_round=1**")
    press_tab_until(page, "Share")
    page.keyboard.press("Enter")
    press_tab_until(page, "Copy embed code")


def test_lost_connection_is_reported_and_stepping_still_works(run_server, browser):
    with browser.new_page() as page, run_server("treereel", "serve") as server:
        page.goto(f"{server.url}/serve?lesson=boosting")
        page.wait_for_function("window.treereel")
        expect(page.get_by_role("slider", name="Rounds")).to_be_enabled()
        server.process.kill()
        expect(page.get_by_role("alert")).to_contain_text("The connection to the server is lost")
        for control in (page.get_by_label("Data"), page.get_by_role("slider", name="Rounds")):
            expect(control).to_be_disabled()
        expect(page.get_by_role("button", name="split", exact=True)).to_be_disabled()
        for _ in range(3):
            page.keyboard.press("PageDown")
        expect(page.locator(".title")).to_have_text(explainer.lesson("boosting").steps[3].title)


@pytest.fixture
def firefox(tmp_path):
    """Sends WebDriver BiDi commands to a tab. Playwright can drive only its own build of Firefox."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            socket = websocket.create_connection(f"{address}/session", suppress_origin=True, timeout=60)

            def send_command(method, **params):
                socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                while (response := json.loads(socket.recv())).get("id") != 1:
                    assert response["params"]["level"] != "error", response
                assert response["type"] == "success", response
                assert response["result"].get("type") != "exception", response
                return response["result"]

            send_command("session.new", capabilities={})
            context_id = send_command("browsingContext.create", type="tab")["context"]
            send_command("session.subscribe", events=["log.entryAdded"], contexts=[context_id])
            yield lambda method, **params: send_command(
                method, context=context_id, target={"context": context_id}, **params
            )
        finally:
            process.terminate()


@pytest.mark.parametrize(("name", "data", "step_index"), [("boosting", "moons", 8), ("split", "iris", 5)])
def test_firefox_navigates_and_renders_as_chromium_does(
    name, data, step_index, firefox, open_exported_lesson, player
):
    lesson = open_exported_lesson(name, data, f"#step={step_index}")

    def run_script(script):
        return firefox("script.evaluate", expression=f"(async () => {{ {script} }})()", awaitPromise=True)[
            "result"
        ]

    next_frame = "await new Promise(requestAnimationFrame)"
    firefox("browsingContext.setViewport", viewport=player.page.viewport_size)
    firefox("browsingContext.navigate", url=player.page.url, wait="complete")
    run_script(f"while (!window.treereel) {next_frame}; await treereel.ready")
    page_down = [{"type": kind, "value": "\ue00f"} for kind in ("keyDown", "keyUp")]
    firefox("input.performActions", actions=[{"type": "key", "id": "keys", "actions": page_down}])
    wait_script = (
        f"while (treereel.player.position !== {step_index + 1}) {next_frame}; "
        "await treereel.player.requestRender()"
    )
    assert (
        run_script(f"{wait_script}; return treereel.caption")["value"] == lesson.steps[step_index + 1].caption
    )
    player.go_to_step(step_index + 1)
    screenshot = Image.open(BytesIO(b64decode(firefox("browsingContext.captureScreenshot")["data"])))
    is_different = np.abs(np.asarray(screenshot.convert("RGB")) - player.capture_pixels()).max(axis=2) > 60
    assert is_different[112:622].mean() < 0.01
