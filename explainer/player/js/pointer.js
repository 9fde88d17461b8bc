/** Pointer input in a pane: a click selects or seeks, and a drag moves the threshold. */
/** @import { Player } from "./player.js" */
import { runCommand } from "./commands.js";
import { createSelection, findItemAt } from "./selection.js";

const MIN_DRAG_PIXELS = 4;

/** @param {Player} player @param {string} paneName @param {HTMLElement} element */
export function addPointerListeners(player, paneName, element) {
  /** @param {PointerEvent} event */
  function getPaneCoordinates(event) {
    const { left, top } = (element.firstElementChild ?? element).getBoundingClientRect();
    const scale = player.renderers.get(paneName)?.scale ?? 1;
    return { x: (event.clientX - left) / scale, y: (event.clientY - top) / scale };
  }

  /** @param {PointerEvent} event */
  function findTargetItem(event) {
    const { x, y } = getPaneCoordinates(event);
    return findItemAt(player.renderers.get(paneName)?.shapes ?? [], player.timeline.layerKinds, x, y);
  }

  /** @param {PointerEvent} event */
  function selectNearestCandidate(event) {
    const handle = player.findDragHandle(paneName);
    if (!handle) return;
    const coordinate = getPaneCoordinates(event)[handle.axis];
    const positions = player.timeline.decodeColumn(handle.positions);
    const distances = Array.from(positions, (position) => Math.abs(position - coordinate));
    player.selectCandidate(distances.indexOf(Math.min(...distances)));
  }

  /** @param {PointerEvent} event */
  function handleClick(event) {
    const item = findTargetItem(event);
    if (player.options.onClick && player.currentStep.clickable_pane === paneName) {
      const { x, y } = getPaneCoordinates(event);
      player.options.onClick(player.stepIndex, x, y, item?.row ?? -1);
    } else if (item && item.seek >= 0) {
      runCommand(
        player,
        "seekStep",
        String(player.clampStepIndex(item.seek - player.timeline.firstStepIndex)),
      );
    } else if (item) {
      player.toggleSelection(createSelection(item));
    } else if (player.selection) {
      player.toggleSelection(null);
    } else {
      selectNearestCandidate(event);
    }
  }

  /** @type {PointerEvent | null} */
  let pointerDownEvent = null;
  let isDragging = false;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointerDownEvent = event;
    isDragging = false;
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!pointerDownEvent) {
      element.classList.toggle("clickable", Boolean(findTargetItem(event)));
      return;
    }
    isDragging ||= Math.hypot(event.x - pointerDownEvent.x, event.y - pointerDownEvent.y) > MIN_DRAG_PIXELS;
    if (isDragging) selectNearestCandidate(event);
  });
  element.addEventListener("pointerup", (event) => {
    if (pointerDownEvent && !isDragging) handleClick(event);
  });
  element.addEventListener("lostpointercapture", () => (pointerDownEvent = null));
}
