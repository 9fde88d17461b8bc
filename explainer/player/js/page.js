/** The entry point of an exported page; export/page.html imports its bundle. */
/** @import { PlayerOptions } from "./player.js" */
import { getFontCss } from "./fonts.js";
import { mountFullPage } from "./full_page.js";
import { createPublicApi } from "./player.js";
import { serializeFrameAsSvg } from "./svg_export.js";

/**
 * Return the value of `window.treereel`, with the internal members that export/frame_capture.py calls.
 * @param {ArrayBuffer} serializedTimeline @param {PlayerOptions} options
 */
export function startPlayer(serializedTimeline, options) {
  const host = /** @type {HTMLElement} */ (document.querySelector("main"));
  const player = mountFullPage(host, serializedTimeline, options);
  return Object.assign(createPublicApi(player), { getSvg: () => serializeFrameAsSvg(player), getFontCss });
}
