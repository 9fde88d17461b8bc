"""Isolation of right-to-left names in left-to-right text (Unicode Standard Annex 9).

Digits and operators take the direction of the preceding letter, so after a Hebrew or Arabic name
`30 / 219` displays as `219 / 30`. Steps hold plain text, which is isolated where it is serialized.
"""

import re

FIRST_STRONG_ISOLATE = "\u2068"
POP_DIRECTIONAL_ISOLATE = "\u2069"

# The right-to-left blocks, and the controls RLM, RLE and RLO.
_RTL = (
    r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff\u200f\u202b\u202e]"
)
_WORD = rf"{_RTL}(?:{_RTL}|[\d\u0300-\u036f\u200c\u200d])*"
# What joins the words of one name. Commas and operators separate two names, which must keep their order.
_JOINER = r"""(?:[_./'"’…-]| ?… ?| - | \d+ | )"""
_PHRASE = rf"{_WORD}(?:{_JOINER}{_WORD}|_\d+)*"
_RTL_RUN = re.compile(rf"{_PHRASE}(?: ?\({_PHRASE}\))?")


def isolate_rtl_runs(text: str, space: str = " ") -> str:
    """Return `text` with each right-to-left run in an isolate, and `space` between the words of a run."""
    if text.isascii():
        return text
    return _RTL_RUN.sub(
        lambda run: FIRST_STRONG_ISOLATE + run[0].replace(" ", space) + POP_DIRECTIONAL_ISOLATE, text
    )
