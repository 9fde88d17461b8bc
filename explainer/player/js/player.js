/** The player's state, which is a timeline position and a selection, and its rendering. It has no lesson logic. */
import { BokehRenderer } from "./bokeh_renderer.js";
import { runCommand } from "./commands.js";
import { PlayerControls, STACKED_WIDTH } from "./controls.js";
import { createElement } from "./dom.js";
import { loadFonts } from "./fonts.js";
import { Interpolator } from "./interpolator.js";
import { addPointerListeners } from "./pointer.js";
import {
  containsSelection,
  findRowLeaves,
  highlightNode,
  highlightRow,
  isSameSelection,
} from "./selection.js";
import { Timeline } from "./timeline.js";

const SPEEDS = [1, 2, 4, 0.5];
const PLAYBACK_PAUSE_MS = 1400;
const REWIND_DURATION_MS = 400;
/** The y coordinate of a pane's heading, which becomes the pane's accessible name. */
const HEADING_Y = 14;

/**
 * @typedef {object} PlayerOptions
 * @property {number} [stepIndex]
 * @property {string} [theme]
 * @property {boolean} [isStatic] Hides the buttons and hints, for an exported image.
 * @property {boolean} [captions]
 * @property {"canvas" | "svg"} [backend]
 * @property {(stepIndex: number) => void} [onStateChange] Called when the step or the theme is set.
 * @property {(stepIndex: number, actionIndex: number) => void} [onAction] If absent, actions are hidden.
 * @property {(stepIndex: number, x: number, y: number, row: number) => void} [onClick] For a clickable pane.
 */

export class Player {
  /** By pane name. @type {Map<string, BokehRenderer>} */
  renderers = new Map();
  /** @type {MarkSelection | null} */
  selection = null;
  /** The candidate that the threshold is dragged to. @type {number | null} */
  candidateIndex = null;
  /** Set during a preview, and resolved when the full timeline arrives. @type {PromiseWithResolvers<void> | null} */
  pendingTimeline = null;
  /** The last step that the user requested. It exceeds `stepIndex` while the timeline has too few steps. */
  requestedStepIndex = 0;
  /** Whether the server is building the history entry that Back or Forward selected. */
  isRestoring = false;
  isPlaying = false;
  speed = 1;
  /** Incremented by each navigation, which cancels a running animation. */
  #navigationId = 0;
  /** Incremented by each start of playback, which cancels a running playback loop. */
  #playbackId = 0;
  /** The render that has been requested and has not started. @type {Promise<void> | null} */
  #queuedRender = null;
  /** Resolves when the next render may start. @type {Promise<unknown>} */
  #renderQueue = loadFonts();

  /** @param {HTMLElement} host @param {ArrayBuffer} serializedTimeline @param {PlayerOptions} options */
  constructor(host, serializedTimeline, options) {
    this.options = options;
    this.theme = options.theme === "dark" ? "dark" : "light";
    this.timeline = new Timeline(serializedTimeline);
    this.interpolator = new Interpolator(this.timeline, this.theme);
    this.stepIndex = this.clampStepIndex(options.stepIndex ?? 0);
    /** Equal to `stepIndex`, except during a transition. */
    this.position = this.stepIndex;
    this.controls = new PlayerControls(host);
    this.controls.frame.classList.toggle("static", Boolean(options.isStatic));
    this.controls.frame.classList.toggle("no-captions", options.captions === false);
    this.controls.showTimeline(this.timeline);
    this.controls.applyTheme(this.timeline.themes[this.theme]);
    this.#addControlListeners();
    this.ready = this.goToStep(this.stepIndex);
  }

  get currentStep() {
    return this.timeline.steps[this.stepIndex];
  }

  get selectedRow() {
    return this.selection && "row" in this.selection ? this.selection.row : null;
  }

  /** @param {number} stepIndex */
  clampStepIndex(stepIndex) {
    return Math.min(this.timeline.lastStepIndex, Math.max(0, Math.trunc(stepIndex) || 0));
  }

  /** Replace the timeline after a refit. Resolves once rendered. @param {ArrayBuffer} serializedTimeline */
  loadTimeline(serializedTimeline, stepIndex = this.requestedStepIndex) {
    this.#setTimeline(new Timeline(serializedTimeline));
    this.controls.showTimeline(this.timeline);
    this.stepIndex = this.clampStepIndex(stepIndex);
    this.pendingTimeline?.resolve();
    this.pendingTimeline = null;
    const rendering = this.goToStep(this.stepIndex);
    this.requestedStepIndex = stepIndex;
    return rendering;
  }

  /**
   * Show a refit's version of the current step. Navigation then waits for `loadTimeline`.
   * @param {ArrayBuffer} serializedPreview A timeline with one step.
   */
  async loadPreview(serializedPreview) {
    const preview = new Timeline(serializedPreview);
    if (preview.firstStepIndex !== this.stepIndex) return;
    // Repeating the step preserves the step counter and the seek bar.
    preview.steps = this.timeline.steps.map(() => preview.steps[0]);
    preview.firstStepIndex = 0;
    this.#setTimeline(preview);
    this.pendingTimeline ??= Promise.withResolvers();
    await this.renderAt(this.stepIndex);
  }

  /** @param {Timeline} timeline */
  #setTimeline(timeline) {
    this.timeline = timeline;
    this.interpolator = new Interpolator(timeline, this.theme);
    this.selection = null;
  }

  /** @param {string} theme */
  setTheme(theme) {
    this.theme = theme;
    this.interpolator = new Interpolator(this.timeline, theme);
    this.controls.applyTheme(this.timeline.themes[theme]);
    this.options.onStateChange?.(this.stepIndex);
    return this.requestRender();
  }

  /** Show a step without animation. Resolves once rendered. @param {number} stepIndex */
  async goToStep(stepIndex) {
    if (this.pendingTimeline) await this.pendingTimeline.promise;
    await this.renderAt(this.clampStepIndex(stepIndex));
  }

  /** Play the transition into a later step, or rewind one step. Other moves are immediate. @param {number} requestedIndex */
  async animateToStep(requestedIndex) {
    if (this.pendingTimeline) await this.pendingTimeline.promise;
    const stepIndex = this.clampStepIndex(requestedIndex);
    const isForward = stepIndex > this.stepIndex;
    const isRewind = stepIndex === this.stepIndex - 1;
    if (!(isForward || isRewind) || matchMedia("(prefers-reduced-motion: reduce)").matches)
      return this.goToStep(stepIndex);
    const navigationId = this.#setStepIndex(stepIndex);
    const startPosition = isForward ? stepIndex - 1 : stepIndex + 1;
    const durationMs = isForward
      ? this.interpolator.getDurationMs(stepIndex) / this.speed
      : REWIND_DURATION_MS;
    const startTime = performance.now();
    this.position = startPosition;
    while (navigationId === this.#navigationId && this.position !== stepIndex) {
      const progress = (performance.now() - startTime) / durationMs;
      this.position = progress >= 1 ? stepIndex : startPosition + (stepIndex - startPosition) * progress;
      await this.requestRender();
      await new Promise(requestAnimationFrame);
    }
  }

  /** @param {number} position A step index, or a fractional position in a transition. */
  async renderAt(position) {
    this.#setStepIndex(Math.ceil(position));
    this.position = position;
    await this.requestRender();
  }

  /** @param {number} stepIndex @returns {number} The new navigation ID. */
  #setStepIndex(stepIndex) {
    const previousTree = this.currentStep.tree_id;
    this.stepIndex = this.clampStepIndex(stepIndex);
    this.requestedStepIndex = this.stepIndex;
    this.candidateIndex = null;
    // A node's leaf range is valid only within its tree.
    if (this.selectedRow === null && this.currentStep.tree_id !== previousTree) this.selection = null;
    this.options.onStateChange?.(this.stepIndex);
    return ++this.#navigationId;
  }

  async startPlayback() {
    this.isPlaying = true;
    this.controls.showPlaybackState(true, this.speed);
    const playbackId = ++this.#playbackId;
    const isActive = () => this.isPlaying && playbackId === this.#playbackId;
    const isAtEnd = () => this.stepIndex === this.timeline.lastStepIndex;
    await (isAtEnd() ? this.goToStep(0) : this.animateToStep(this.stepIndex + 1));
    while (isActive() && !isAtEnd()) {
      await new Promise((resolve) => setTimeout(resolve, PLAYBACK_PAUSE_MS / this.speed));
      if (isActive()) await this.animateToStep(this.stepIndex + 1);
    }
    if (isActive()) this.stopPlayback();
  }

  stopPlayback() {
    this.isPlaying = false;
    this.controls.showPlaybackState(false, this.speed);
  }

  cycleSpeed() {
    this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
    this.controls.showPlaybackState(this.isPlaying, this.speed);
  }

  /** @param {string} paneName */
  findDragHandle(paneName) {
    return this.currentStep.scrub?.handles.find((handle) => handle.pane === paneName);
  }

  /** Move the threshold to a candidate, if the step has a draggable one. @param {number} candidateIndex */
  selectCandidate(candidateIndex) {
    const { scrub } = this.currentStep;
    if (!scrub) return;
    this.stopPlayback();
    this.goToStep(this.stepIndex); // ends any animation, and requests a render
    const candidateCount = this.timeline.decodeColumn(scrub.handles[0].positions).length;
    this.candidateIndex = Math.min(candidateCount - 1, Math.max(0, candidateIndex));
  }

  /** @param {number} offset */
  shiftCandidate(offset) {
    this.selectCandidate((this.candidateIndex ?? this.currentStep.scrub?.initial_index ?? 0) + offset);
  }

  /** @param {MarkSelection | null} selection The current selection, or null, clears it. */
  toggleSelection(selection) {
    this.selection = isSameSelection(selection, this.selection) ? null : selection;
    this.candidateIndex = null;
    this.requestRender();
  }

  /**
   * Select the next or the previous row or node, and wrap around at either end.
   * @param {(shapes: Shape[]) => MarkSelection[]} listSelections @param {1 | -1} direction
   */
  cycleSelection(listSelections, direction) {
    const selections = listSelections([...this.renderers.values()].flatMap((renderer) => renderer.shapes));
    const current = this.#getHighlightedSelection();
    const currentIndex = selections.findIndex((selection) => isSameSelection(selection, current));
    const nextIndex = direction > 0 ? currentIndex + 1 : Math.max(currentIndex, 0) - 1;
    this.toggleSelection(selections.at(nextIndex % selections.length) ?? null);
  }

  /** Return the user's selection, or else the step's default row. */
  #getHighlightedSelection() {
    const row = this.currentStep.row_index;
    return this.selection ?? (row === null ? null : { row });
  }

  /** Render the current state. Requests are coalesced until that render starts. */
  requestRender() {
    this.#queuedRender ??= this.#renderQueue.then(() => {
      this.#queuedRender = null;
      return this.renderFrame();
    });
    this.#renderQueue = this.#queuedRender.catch(reportError);
    return this.#queuedRender;
  }

  /** Only `requestRender` calls this, so that renders never overlap. */
  async renderFrame() {
    let timeline;
    do {
      timeline = this.timeline;
      await this.#updatePanes(timeline.panes);
    } while (timeline !== this.timeline); // a refit can replace it during the layout
    const { panes, layerKinds, markers } = timeline;
    const viewState = {
      candidateIndex: this.candidateIndex,
      isInteractive: !this.options.isStatic,
      hasServer: Boolean(this.options.onClick),
    };
    const shapesByPane = panes.map((pane) =>
      this.interpolator.getShapes(pane.name, this.position, viewState),
    );
    const allShapes = shapesByPane.flat();
    if (this.selection && !containsSelection(allShapes, this.selection)) this.selection = null;
    this.controls.showStep(timeline, this.stepIndex, this.#formatFormula(), Boolean(this.options.onAction));

    const leaves = this.selectedRow === null ? [] : findRowLeaves(allShapes, this.selectedRow);
    await Promise.all(
      panes.map(({ name }, paneIndex) => {
        const shapes = shapesByPane[paneIndex];
        const renderer = /** @type {BokehRenderer} */ (this.renderers.get(name));
        const handle = this.findDragHandle(name);
        renderer.element.ariaLabel = findHeading(shapes) ?? name;
        renderer.element.classList.toggle("draggable", Boolean(handle));
        renderer.element.classList.toggle("drags-vertically", handle?.axis === "y");
        return renderer.drawShapes(this.#highlightShapes(shapes, leaves), layerKinds, markers);
      }),
    );
  }

  /** Return the formula of the dragged candidate, or of the selected row, or else of the step. */
  #formatFormula() {
    const { timeline, candidateIndex, selectedRow } = this;
    const { scrub, formula, row_formula: rowTemplate } = this.currentStep;
    if (candidateIndex !== null && scrub) return timeline.formatFormula(scrub.formula, candidateIndex);
    if (selectedRow !== null && rowTemplate !== null) return timeline.formatFormula(rowTemplate, selectedRow);
    return formula;
  }

  /** @param {Shape[]} shapes @param {number[]} leaves Those of the selected row, in all panes. */
  #highlightShapes(shapes, leaves) {
    const selection = this.#getHighlightedSelection();
    if (!selection) return shapes;
    const { palette } = this.interpolator.decoder;
    if ("row" in selection)
      return highlightRow(shapes, this.timeline.layerKinds, palette, selection.row, leaves);
    return highlightNode(shapes, palette, selection);
  }

  /** Create, resize and dispose of renderers so that they match `panes`. @param {Pane[]} panes */
  async #updatePanes(panes) {
    const scale = this.controls.updateScale();
    for (const [name, renderer] of this.renderers) {
      if (panes.some((pane) => pane.name === name)) continue;
      renderer.dispose();
      this.renderers.delete(name);
    }
    await Promise.all(
      panes.map(async (pane, order) => {
        let renderer = this.renderers.get(pane.name);
        const element = renderer?.element ?? this.#createPaneElement(pane.name);
        const { left, top, width, height } = pane;
        for (const [name, value] of Object.entries({ left, top, width, height, order }))
          element.style.setProperty(`--${name}`, String(value));
        element.classList.toggle("wide", width > STACKED_WIDTH);
        renderer ??= await BokehRenderer.embedIn(element, this.options.backend);
        this.renderers.set(pane.name, renderer);
        await renderer.resizePlot(pane, scale);
      }),
    );
  }

  /** @param {string} paneName */
  #createPaneElement(paneName) {
    const element = createElement("div", { className: "pane", role: "img" });
    element.dataset.pane = paneName;
    this.controls.getElement(".panes").append(element);
    addPointerListeners(this, paneName, element);
    return element;
  }

  #addControlListeners() {
    const { frame, seekBar, host } = this.controls;
    frame.addEventListener("click", (event) => {
      const button = /** @type {HTMLElement} */ (event.target).closest("button");
      if (!button?.dataset.command) return;
      // After a pointer click, Space should advance a step instead of activating this button again.
      if (event.detail > 0) button.blur();
      runCommand(this, button.dataset.command, button.dataset.argument);
    });
    seekBar.addEventListener("input", () => {
      this.stopPlayback();
      this.goToStep(seekBar.valueAsNumber);
    });
    new ResizeObserver(() => this.requestRender()).observe(host);
  }
}

/** @param {Shape[]} shapes */
function findHeading(shapes) {
  return shapes.flatMap((shape) => shape.items).findLast((item) => item.bold && item.y === HEADING_Y)?.text;
}

/** Return the value of `window.treereel`. Its `player` member is internal. @param {Player} player */
export function createPublicApi(player) {
  return {
    ready: player.ready,
    get count() {
      return player.timeline.steps.length;
    },
    get step() {
      return player.stepIndex;
    },
    get caption() {
      return player.currentStep.caption;
    },
    goto: player.goToStep.bind(player),
    player,
  };
}
