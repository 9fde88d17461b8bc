"""Build a short reveal.js lecture that needs no network. npm supplies reveal.js."""

import argparse
import shutil
import subprocess
from pathlib import Path
from string import Template

import explainer

EXAMPLE_DIRECTORY = Path(__file__).resolve().parent
REVEAL_DIRECTORY = EXAMPLE_DIRECTORY.parents[1] / "node_modules" / "reveal.js"
SETTINGS_BY_LESSON = {"split": {}, "bootstrap": {"n_estimators": 4}, "boosting": {"n_estimators": 8}}


def build_lecture(output_directory: Path) -> Path:
    if not REVEAL_DIRECTORY.is_dir():
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit("This example gets reveal.js with npm. Install Node.js, then run it again.")
        subprocess.run([npm, "ci"], cwd=EXAMPLE_DIRECTORY.parents[1], check=True)
    (output_directory / "reveal").mkdir(parents=True, exist_ok=True)
    for name in ("dist/reveal.js", "dist/reveal.css", "LICENSE"):
        shutil.copy(REVEAL_DIRECTORY / name, output_directory / "reveal")
    snippets = {}
    for name, settings in SETTINGS_BY_LESSON.items():
        lesson = explainer.lesson(name, **settings)
        lesson.save(output_directory / f"{name}.html")
        snippets[name] = lesson.snippet("reveal", f"{name}.html")
    deck_path = output_directory / "lecture.html"
    deck_path.write_text(
        Template((EXAMPLE_DIRECTORY / "deck.html").read_text("utf-8")).substitute(snippets), "utf-8"
    )
    return deck_path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", nargs="?", type=Path, default=Path("build/lecture"))
    print(f"Open {build_lecture(parser.parse_args().output_directory)}")
