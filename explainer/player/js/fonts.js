/** The embedded typeface. plotting/text_metrics.py measures text in the same one. */

export const FONT_FAMILY = "Treereel Inter";

/** @type {Promise<unknown> | undefined} */
let loadingPromise;

/** Add the fonts to the document, once for all its players. */
export function loadFonts() {
  loadingPromise ??= Promise.all(
    Object.entries(ASSETS.fonts).map(async ([weight, base64]) => {
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      document.fonts.add(await new FontFace(FONT_FAMILY, bytes, { weight }).load());
    }),
  );
  return loadingPromise;
}

export function getFontCss() {
  const rules = Object.entries(ASSETS.fonts).map(
    ([weight, base64]) =>
      `@font-face { font-family: "${FONT_FAMILY}"; font-weight: ${weight}; src: url(data:font/woff2;base64,${base64}); }`,
  );
  return rules.join("\n");
}
