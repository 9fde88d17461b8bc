"""Locates an installed Chromium-based browser."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

lazy from playwright.sync_api import sync_playwright

from explainer.errors import InputError

_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "chrome",
    "msedge",
)
_MACOS_APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_ROOT_VARIABLES = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_EXECUTABLES = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
# Software rendering gives the same pixels on every machine. The other flags disable background requests.
BROWSER_FLAGS = (
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def find_browser(playwright_path: str = "") -> str:
    """Return an executable's path. The last candidate is `playwright_path`, Playwright's own Chromium."""
    if configured_command := os.environ.get("TREEREEL_BROWSER"):
        if path := shutil.which(configured_command):
            return path
        raise InputError(f"TREEREEL_BROWSER is set to “{configured_command}”, which is not a program.")
    windows_roots = filter(None, map(os.environ.get, _WINDOWS_ROOT_VARIABLES))
    candidates = [
        *_COMMANDS,
        *(f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _MACOS_APPLICATIONS),
        *(str(Path(root, executable)) for root in windows_roots for executable in _WINDOWS_EXECUTABLES),
        playwright_path,
    ]
    for candidate in candidates:
        if path := shutil.which(candidate):
            return path
    raise InputError(
        "No Chrome, Edge or Chromium was found. Install one (`sudo apt install chromium` on Debian, or "
        "`playwright install chromium` anywhere), or set TREEREEL_BROWSER to its path."
    )


def _get_playwright_path() -> str:
    with sync_playwright() as playwright:
        return playwright.chromium.executable_path


def has_browser() -> bool:
    with suppress(InputError):
        return bool(find_browser())
    # Playwright is queried last, because it takes 0.5 s to start and needs a thread with no event loop.
    with suppress(InputError), ThreadPoolExecutor(1) as executor:
        return bool(find_browser(executor.submit(_get_playwright_path).result()))
    return False
