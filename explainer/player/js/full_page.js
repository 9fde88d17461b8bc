/** A player that owns its page: it handles the page's keys, and stores its step and theme in the URL fragment. */
/** @import { PlayerOptions } from "./player.js" */
import { connectDeck } from "./deck.js";
import { handleKeyDown, trackPointerFocus } from "./keyboard.js";
import { Player } from "./player.js";

const URL_DEBOUNCE_MS = 150; // browsers limit the rate of `history.replaceState`
const MAX_QUOTED_LENGTH = 40;

export const parseFragment = () => new URLSearchParams(location.hash.slice(1));

/** @param {Player} player @param {string} defaultTheme */
export function formatFragment(player, defaultTheme) {
  const themeParameter = player.theme === defaultTheme ? "" : `&theme=${player.theme}`;
  return `#step=${player.stepIndex}${themeParameter}`;
}

/** Show a notice if the fragment's `step` is invalid. @param {Player} player */
function validateFragment(player) {
  const step = parseFragment().get("step");
  const { lastStepIndex } = player.timeline;
  if (step === null || (/^\d+$/.test(step) && Number(step) <= lastStepIndex)) return;
  player.controls.showNotice(
    `step must be a whole number from 0 to ${lastStepIndex}, not “${step.slice(0, MAX_QUOTED_LENGTH)}”.`,
  );
}

/** @param {HTMLElement} host @param {ArrayBuffer} serializedTimeline @param {PlayerOptions} options */
export function mountFullPage(host, serializedTimeline, options) {
  const fragment = parseFragment();
  const defaultTheme = options.theme ?? "light";
  const isStatic = options.isStatic || fragment.has("still");
  let timeoutId = 0;
  /** @type {ReturnType<typeof connectDeck> | undefined} */
  let deck;

  function writeFragment() {
    if (location.protocol === "about:" || isStatic || player.isRestoring) return;
    history.replaceState(history.state, "", formatFragment(player, defaultTheme));
  }

  const player = new Player(host, serializedTimeline, {
    ...options,
    stepIndex: Number(fragment.get("step") ?? options.stepIndex ?? 0),
    theme: fragment.get("theme") ?? defaultTheme,
    isStatic,
    onStateChange(stepIndex) {
      clearTimeout(timeoutId);
      timeoutId = setTimeout(writeFragment, URL_DEBOUNCE_MS);
      deck?.reportStep(stepIndex);
    },
  });
  validateFragment(player);
  addEventListener("hashchange", ({ oldURL, newURL }) => {
    if (player.isRestoring || new URL(oldURL).search !== new URL(newURL).search) return;
    validateFragment(player);
    player.goToStep(Number(parseFragment().get("step")));
  });
  if (parent !== window) deck = connectDeck(player);
  trackPointerFocus();
  addEventListener("keydown", (event) => deck?.forwardKey(event) || handleKeyDown(player, event), {
    capture: true,
  });
  return player;
}
