/** Theme colors. */

/** Indices into every palette; see plotting/theme.py. */
export const PALETTE_INDEX = {
  transparent: 0,
  foreground: 1,
  muted: 2,
  grid: 3,
  panel: 4,
  background: 5,
  accent: 6,
};

/** @param {string} hex `#rrggbb` or `#rrggbbaa`. @returns {Color} */
export function parseColor(hex) {
  const [red, green, blue, alpha = 255] = (hex.match(/\w\w/g) ?? []).map((digits) => parseInt(digits, 16));
  return [red, green, blue, alpha / 255];
}
