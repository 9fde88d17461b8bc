/** The DOM around the panes: title, caption, formula and buttons. Lesson text is inserted only as text nodes. */
/** @import { Timeline } from "./timeline.js" */
import { createElement } from "./dom.js";
import { PALETTE_INDEX } from "./palette.js";

const FRAME_WIDTH = 1280;
const FRAME_HEIGHT = 720;
const STACKED_BREAKPOINT_PIXELS = 700;
const STACKED_PADDING_PIXELS = 8;
/** In the stacked layout, this many units fill the screen's width. A wider pane scrolls. */
export const STACKED_WIDTH = 600;

const ICON_PATHS = {
  "previous-chapter": "M15 5 8 12l7 7M21 5l-7 7 7 7",
  "previous-step": "M15 4 7 12l8 8",
  play: "M6 4v16l14-8z",
  pause: "M7 5v14h2V5zM15 5v14h2V5z",
  "next-step": "M9 4l8 8-8 8",
  "next-chapter": "M9 5l7 7-7 7M3 5l7 7-7 7",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M15 6v12M18 9v6",
  fullscreen: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
};

/** @param {keyof typeof ICON_PATHS} name */
const renderIcon = (name) =>
  `<svg viewBox="0 0 24 24" aria-hidden="true" class="${name}"><path d="${ICON_PATHS[name]}"/></svg>`;

const TEMPLATE = `
<section class="frame" aria-label="Lesson">
  <header>
    <div class="step-text" aria-live="polite" aria-atomic="true"><h1 class="title"></h1><p class="caption"></p></div>
    <div class="phases" role="group" aria-label="Phases"></div>
  </header>
  <progress class="busy" aria-label="Fitting" hidden></progress>
  <div class="panes"></div>
  <div class="formula-bar"><p class="formula" aria-live="polite"></p><span class="actions"></span></div>
  <div class="notice" hidden><p role="alert"></p><button data-command="dismissNotice" aria-label="Dismiss">×</button></div>
  <nav class="controls" aria-label="Player">
    <button data-command="previousChapter">${renderIcon("previous-chapter")}</button>
    <button data-command="previousStep" aria-label="Previous step" title="Previous step (←)">${renderIcon("previous-step")}</button>
    <button data-command="togglePlayback" aria-label="Play" title="Play or pause (P)">${renderIcon("play")}${renderIcon("pause")}</button>
    <button data-command="nextStep" aria-label="Next step" title="Next step (→)">${renderIcon("next-step")}</button>
    <button data-command="nextChapter">${renderIcon("next-chapter")}</button>
    <input class="seek-bar" type="range" min="0" aria-label="Step">
    <span class="step-counter"></span>
    <span class="attribution"></span>
    <button data-command="cycleSpeed" class="speed" aria-label="Speed 1×" title="Speed">1×</button>
    <button data-command="toggleTheme" aria-label="Switch between light and dark" title="Light or dark (D)">${renderIcon("theme")}</button>
    <button data-command="toggleFullscreen" aria-label="Full screen" title="Full screen (F)">${renderIcon("fullscreen")}</button>
  </nav>
</section>`;

/** @param {string} label @param {string} command @param {string} argument */
function createCommandButton(label, command, argument) {
  const button = createElement("button", { textContent: label });
  Object.assign(button.dataset, { command, argument });
  return button;
}

/** Reduce the font size until the text fits, which long column names can require. @param {HTMLElement} element */
function shrinkTextToFit(element) {
  const isOverflowing = () =>
    element.scrollWidth > element.clientWidth + 1 || element.scrollHeight > element.clientHeight + 2;
  for (let fontScale = 0.95; fontScale > 0.45 && isOverflowing(); fontScale -= 0.05)
    element.style.setProperty("--font-scale", String(fontScale));
}

export class PlayerControls {
  /** The labels of the displayed actions, joined. */
  #actionsKey = "";

  /** @param {HTMLElement} host */
  constructor(host) {
    this.host = host;
    this.root = host.attachShadow({ mode: "open" });
    this.root.innerHTML = `<style>${ASSETS.css}</style>${TEMPLATE}`;
    this.frame = this.getElement(".frame");
    this.seekBar = /** @type {HTMLInputElement} */ (this.getElement(".seek-bar"));
  }

  /** @param {string} selector */
  getElement(selector) {
    return /** @type {HTMLElement} */ (this.root.querySelector(selector));
  }

  /** @param {Timeline} timeline */
  showTimeline({ lastStepIndex, phases, chapterName }) {
    this.seekBar.max = String(lastStepIndex);
    this.getElement(".phases").replaceChildren(
      ...phases.map((phase) => createCommandButton(phase, "seekPhase", phase)),
    );
    for (const [command, label, arrow] of [
      ["previousChapter", `Previous ${chapterName}`, "←"],
      ["nextChapter", `Next ${chapterName}`, "→"],
    ]) {
      const button = this.getElement(`[data-command=${command}]`);
      button.ariaLabel = label;
      button.title = `${label} (Shift ${arrow})`;
    }
  }

  /** @param {string} message An empty one hides the notice. */
  showNotice(message) {
    this.getElement(".notice").hidden = !message;
    this.getElement(".notice p").textContent = message;
  }

  /** @param {boolean} isBusy */
  showBusy(isBusy) {
    this.getElement(".busy").hidden = !isBusy;
  }

  /** Hide the notice and the "Try this" menu. */
  closeOverlays() {
    this.showNotice("");
    const menu = this.root.querySelector("details");
    if (!menu?.open) return;
    if (menu.matches(":focus-within")) menu.querySelector("summary")?.focus();
    menu.open = false;
  }

  /** @param {string[]} colors */
  applyTheme(colors) {
    for (const [name, index] of Object.entries(PALETTE_INDEX))
      this.host.style.setProperty(`--${name}`, colors[index]);
  }

  /** Fit the frame to its host, with the panes stacked on a narrow screen. @returns {number} Pixels per unit. */
  updateScale() {
    const { clientWidth: width, clientHeight: height } = this.host;
    const isStacked = width < STACKED_BREAKPOINT_PIXELS && height > width && !this.frame.matches(".static");
    this.frame.classList.toggle("stacked", isStacked);
    const fittingScale = isStacked
      ? (width - 2 * STACKED_PADDING_PIXELS) / STACKED_WIDTH
      : Math.min(width / FRAME_WIDTH, height / FRAME_HEIGHT);
    const scale = Math.max(0.1, fittingScale);
    this.frame.style.setProperty("--unit", `${scale}px`);
    return scale;
  }

  /** @param {Timeline} timeline @param {number} stepIndex @param {string} formula @param {boolean} hasServer */
  showStep(timeline, stepIndex, formula, hasServer) {
    const step = timeline.steps[stepIndex];
    this.#showActions(hasServer ? step.actions : []);
    for (const button of this.getElement(".phases").children)
      button.ariaCurrent = button.textContent === step.phase ? "step" : null;
    const counterText = `step ${stepIndex + 1} / ${timeline.steps.length}`;
    this.seekBar.value = String(stepIndex);
    this.seekBar.ariaValueText = counterText;
    this.seekBar.style.setProperty("--progress", String(stepIndex / Math.max(1, timeline.lastStepIndex)));
    this.getElement(".step-counter").textContent = counterText;
    const attribution = step.attribution ?? timeline.attribution;
    const attributionElement = this.getElement(".attribution");
    if (attributionElement.textContent !== attribution) attributionElement.textContent = attribution;
    this.#showText({ ".title": step.title, ".caption": step.caption, ".formula": formula });
  }

  /** All text is written before any is measured, so that it costs one reflow. @param {Record<string, string>} textBySelector */
  #showText(textBySelector) {
    const changedElements = [];
    for (const [selector, text] of Object.entries(textBySelector)) {
      const element = this.getElement(selector);
      if (element.textContent === text) continue;
      element.textContent = text;
      element.style.removeProperty("--font-scale");
      changedElements.push(element);
    }
    changedElements.forEach(shrinkTextToFit);
  }

  /** Show one action as a button, and several as a menu. @param {string[]} labels */
  #showActions(labels) {
    const actionsKey = labels.join("\n");
    if (actionsKey === this.#actionsKey) return;
    this.#actionsKey = actionsKey;
    const container = this.getElement(".actions");
    const buttons = labels.map((label, index) => createCommandButton(label, "runAction", String(index)));
    if (buttons.length < 2) {
      container.replaceChildren(...buttons);
    } else {
      const menu = createElement("div", { className: "menu" }, ...buttons);
      container.replaceChildren(createElement("details", {}, createElement("summary", {}, "Try this"), menu));
    }
  }

  /** @param {boolean} isPlaying @param {number} speed */
  showPlaybackState(isPlaying, speed) {
    this.frame.classList.toggle("playing", isPlaying);
    this.getElement("[data-command=togglePlayback]").ariaLabel = isPlaying ? "Pause" : "Play";
    Object.assign(this.getElement(".speed"), { textContent: `${speed}×`, ariaLabel: `Speed ${speed}×` });
  }
}
