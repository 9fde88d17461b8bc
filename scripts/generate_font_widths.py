"""Regenerate explainer/plotting/widths.json. Run this after changing a font in explainer/player/font/."""

import argparse
import json
from pathlib import Path

from fontTools.ttLib import TTFont

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1] / "explainer"
FONT_DIRECTORY = PACKAGE_DIRECTORY / "player" / "font"
DEFAULT_OUTPUT_PATH = PACKAGE_DIRECTORY / "plotting" / "widths.json"


def read_advance_widths(font_path: Path) -> dict[str, float]:
    """Return the advance width of each character of the font, in ems."""
    with TTFont(font_path) as font:
        units_per_em = font["head"].unitsPerEm
        return {
            chr(code_point): round(font["hmtx"][glyph_name][0] / units_per_em, 3)
            for code_point, glyph_name in font.getBestCmap().items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=DEFAULT_OUTPUT_PATH)
    output_path = parser.parse_args().output
    regular_widths = read_advance_widths(FONT_DIRECTORY / "inter-regular.woff2")
    bold_widths = read_advance_widths(FONT_DIRECTORY / "inter-semibold.woff2")
    characters = sorted(regular_widths)
    table = {
        "characters": "".join(characters),
        "regular": [regular_widths[character] for character in characters],
        "bold": [bold_widths[character] for character in characters],
    }
    output_path.write_text(json.dumps(table), encoding="utf-8")


if __name__ == "__main__":
    main()
