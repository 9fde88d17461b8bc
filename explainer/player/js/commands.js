/** The commands that keys and buttons run. A button's `data-argument` is passed as `argument`. */
/** @import { Player } from "./player.js" */
import { listSelectableNodes, listSelectableRows } from "./selection.js";

/**
 * Each returns the index of the step to go to, or -1 if there is none.
 * @type {Record<string, (player: Player, argument?: string) => number>}
 */
const NAVIGATION_COMMANDS = {
  nextStep: (player) => player.stepIndex + 1,
  previousStep: (player) => player.stepIndex - 1,
  nextChapter: ({ timeline, currentStep }) => {
    const step = timeline.steps.find(({ chapter }) => chapter > currentStep.chapter);
    return step
      ? findPhaseInChapter(timeline.steps, step.chapter, currentStep.phase)
      : timeline.lastStepIndex;
  },
  previousChapter: ({ timeline, currentStep }) => {
    const step = timeline.steps.findLast(({ chapter }) => chapter < currentStep.chapter);
    return step ? findPhaseInChapter(timeline.steps, step.chapter, currentStep.phase) : 0;
  },
  firstStep: () => 0,
  lastStep: (player) => player.timeline.lastStepIndex,
  seekStep: (_, stepIndex) => Number(stepIndex),
  seekPhase: ({ timeline, currentStep }, phase) =>
    timeline.steps.findIndex((step) => step.chapter >= currentStep.chapter && step.phase === phase),
};

/** @type {Record<string, (player: Player, argument?: string) => unknown>} */
const OTHER_COMMANDS = {
  togglePlayback: (player) => (player.isPlaying ? player.stopPlayback() : player.startPlayback()),
  cycleSpeed: (player) => player.cycleSpeed(),
  toggleTheme: (player) => player.setTheme(player.theme === "dark" ? "light" : "dark"),
  toggleFullscreen: (player) => {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) player.controls.host.requestFullscreen();
  },
  clearSelection: (player) => {
    player.controls.closeOverlays();
    player.toggleSelection(null);
  },
  dismissNotice: (player) => player.controls.showNotice(""),
  previousCandidate: (player) => player.shiftCandidate(-1),
  nextCandidate: (player) => player.shiftCandidate(1),
  previousRow: (player) => player.cycleSelection(listSelectableRows, -1),
  nextRow: (player) => player.cycleSelection(listSelectableRows, 1),
  nextNode: (player) => player.cycleSelection(listSelectableNodes, 1),
  submitRow: ({ selectedRow, currentStep, stepIndex, options }) => {
    if (selectedRow !== null && currentStep.clickable_pane) options.onClick?.(stepIndex, -1, -1, selectedRow);
  },
  runAction: (player, actionIndex) => player.options.onAction?.(player.stepIndex, Number(actionIndex)),
};

/**
 * Return the index of the chapter's step with `phase`, or else of its first step.
 * @param {Step[]} steps @param {number} chapter @param {string} phase
 */
function findPhaseInChapter(steps, chapter, phase) {
  const stepIndex = steps.findIndex((step) => step.chapter === chapter && step.phase === phase);
  return stepIndex >= 0 ? stepIndex : steps.findIndex((step) => step.chapter === chapter);
}

/** During a preview, the command waits for the full timeline. @param {Player} player @param {string} command @param {string} [argument] */
export function runCommand(player, command, argument) {
  if (player.pendingTimeline) {
    player.pendingTimeline.promise.then(() => runCommand(player, command, argument));
  } else if (command in NAVIGATION_COMMANDS) {
    const stepIndex = NAVIGATION_COMMANDS[command](player, argument);
    player.stopPlayback();
    if (stepIndex >= 0) player.animateToStep(stepIndex);
  } else {
    OTHER_COMMANDS[command](player, argument);
  }
}
