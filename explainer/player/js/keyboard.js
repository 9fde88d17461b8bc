/** Maps keyboard events to commands. */
/** @import { Player } from "./player.js" */
import { runCommand } from "./commands.js";

/** @type {Record<string, string>} */
const COMMANDS_BY_KEY = {
  ArrowRight: "nextStep",
  ArrowDown: "nextStep",
  PageDown: "nextStep",
  " ": "nextStep",
  ArrowLeft: "previousStep",
  ArrowUp: "previousStep",
  PageUp: "previousStep",
  Home: "firstStep",
  End: "lastStep",
  Escape: "clearSelection",
  "[": "previousCandidate",
  "]": "nextCandidate",
  ".": "nextRow",
  ",": "previousRow",
  n: "nextNode",
  Enter: "submitRow",
  p: "togglePlayback",
  d: "toggleTheme",
  f: "toggleFullscreen",
};

/** @type {Record<string, string>} */
const SHIFTED_COMMANDS = { nextStep: "nextChapter", previousStep: "previousChapter" };

/** The event path of the last `pointerdown`, until Tab moves the focus. @type {EventTarget[]} */
let pointerPath = [];

export function trackPointerFocus() {
  addEventListener("pointerdown", (event) => (pointerPath = event.composedPath()), { capture: true });
  addEventListener("keydown", (event) => event.key === "Tab" && (pointerPath = []), { capture: true });
}

/** @param {Element} control */
function hasPointerFocus(control) {
  const labels = /** @type {HTMLInputElement} */ (control).labels ?? [];
  return [control, ...labels].some((element) => pointerPath.includes(element));
}

/**
 * A text box, or a control that was focused by keyboard, handles the keys that it needs.
 * PageUp and PageDown always reach the player, because presentation remotes send them.
 * @param {KeyboardEvent} event
 */
function isHandledByTarget(event) {
  const [target] = event.composedPath();
  if (event.key.startsWith("Page") || !(target instanceof Element)) return false;
  if (target.matches("input:not([type=range], [type=checkbox]), textarea")) return true;
  if (hasPointerFocus(target)) return false;
  if (target.matches("input:not([type=range]), select")) return true;
  if (/^(Arrow|Home|End)/.test(event.key)) return target.matches("input:not(.seek-bar), [role=slider]");
  return [" ", "Enter"].includes(event.key) && target.matches("button, a, summary");
}

/** @param {KeyboardEvent} event */
export function hasShortcutModifier(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/** @param {KeyboardEvent} event @returns {string | undefined} */
export function getKeyCommand(event) {
  const command = COMMANDS_BY_KEY[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!command || hasShortcutModifier(event) || isHandledByTarget(event)) return undefined;
  if (!event.shiftKey) return command;
  if (event.key === " ") return "previousStep";
  return SHIFTED_COMMANDS[command] ?? command;
}

/** @param {Player} player @param {KeyboardEvent} event */
export function handleKeyDown(player, event) {
  const command = getKeyCommand(event);
  if (!command) return;
  // Escape propagates, because it also closes menus outside the player.
  if (command !== "clearSelection") {
    event.preventDefault();
    event.stopPropagation();
  }
  runCommand(player, command);
}
