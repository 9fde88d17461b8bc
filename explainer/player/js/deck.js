/**
 * The lesson's end of the protocol with a slide deck; export/slide.js is the deck's end. With that script, the
 * deck controls the position: it sends absolute step indices, and receives key events. In a plain iframe the
 * lesson navigates by itself, and asks reveal.js to change slides at its first and last steps.
 */
/** @import { Player } from "./player.js" */
import { getKeyCommand, hasShortcutModifier } from "./keyboard.js";

/** The commands whose keys are never forwarded to the deck. */
const LOCAL_COMMANDS = new Set([
  "nextChapter",
  "previousChapter",
  "nextCandidate",
  "previousCandidate",
  "togglePlayback",
  "toggleTheme",
  "firstStep",
  "lastStep",
]);

/** @param {object} message */
const postToDeck = (message) => parent.postMessage({ treereel: message }, "*");
/** @param {"next" | "prev"} method */
const callRevealMethod = (method) => parent.postMessage(JSON.stringify({ method }), "*");

/** @param {Player} player */
export function connectDeck(player) {
  let isControlledByDeck = false;
  let isApplyingMessage = false;
  const postStepCount = () => postToDeck({ count: player.timeline.steps.length });

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.treereel) return; // reveal.js sends unrelated messages
    const { step: stepIndex, shown: isSlideVisible } = data.treereel;
    if (stepIndex === undefined) return postStepCount();
    isApplyingMessage = true;
    const isNewStep = stepIndex !== player.stepIndex;
    if (isNewStep || !isSlideVisible) player.stopPlayback();
    if (isNewStep && isControlledByDeck && isSlideVisible) player.animateToStep(stepIndex);
    else if (isNewStep) player.goToStep(stepIndex);
    isApplyingMessage = false;
    isControlledByDeck = true;
  });
  postStepCount();

  return {
    /** Report a navigation that started inside the lesson. @param {number} stepIndex */
    reportStep(stepIndex) {
      if (isControlledByDeck && !isApplyingMessage) postToDeck({ step: stepIndex });
    },

    /** @param {KeyboardEvent} event @returns {boolean} Whether the event was forwarded to the deck. */
    forwardKey(event) {
      const command = getKeyCommand(event) ?? "";
      if (!isControlledByDeck) {
        if (command === "nextStep" && player.stepIndex === player.timeline.lastStepIndex)
          callRevealMethod("next");
        if (command === "previousStep" && player.stepIndex === 0) callRevealMethod("prev");
        return false;
      }
      const operatesControl = ["Tab", "Enter", " "].includes(event.key) && !command;
      const clearsSelection =
        command === "clearSelection" && (player.selection || player.candidateIndex !== null);
      if (LOCAL_COMMANDS.has(command) || operatesControl || clearsSelection || hasShortcutModifier(event))
        return false;
      if (command) event.preventDefault();
      const { key, code, keyCode, shiftKey } = event;
      postToDeck({ key: { key, code, keyCode, which: keyCode, shiftKey } });
      return true;
    },
  };
}
