/** The entry point of the Panel component. component.py declares the model. */
/** @import { PlayerOptions } from "./player.js" */
import { createElement } from "./dom.js";
import { mountFullPage } from "./full_page.js";
import { connectHistory } from "./history.js";
import { handleKeyDown } from "./keyboard.js";
import { createPublicApi, Player } from "./player.js";
import { addShareMenu } from "./share_menu.js";

const DISABLE_INTERVAL_MS = 500;
const CONNECTION_LOST_MESSAGE =
  "The connection to the server is lost. You can still step through this lesson; to change it, reload the page.";

/** @param {{model: any, el: HTMLElement}} context */
export function render({ model, el }) {
  if (model.serialized_timeline.byteLength) return startPlayer(model, el);
  const progressBar = createElement("progress", { ariaLabel: "Fitting" });
  progressBar.style.cssText = "position: absolute; inset: 0; margin: auto";
  el.append(progressBar);
  model.on("serialized_timeline", () =>
    queueMicrotask(() => {
      if (!progressBar.isConnected) return;
      progressBar.remove();
      startPlayer(model, el);
    }),
  );
}

/** @param {any} model @param {HTMLElement} container */
function startPlayer(model, container) {
  const player = createPlayer(model, container);
  window.treereel = createPublicApi(player);
  if (model.formats.length) addShareMenu(player, model);
  observeModel(player, model);
  for (const bokehDocument of Bokeh.documents)
    bokehDocument.on_event("connection_lost", () => handleConnectionLoss(player, model));
}

/** @param {any} model @param {HTMLElement} container */
function createPlayer(model, container) {
  const host = createElement("div");
  host.style.cssText = "position: absolute; inset: 0";
  container.append(host);
  /** @type {PlayerOptions} */
  const options = {
    onAction: (step, action) => model.send_msg({ step, action }),
    onClick: (step, x, y, row) => model.send_msg({ step, x, y, row }),
  };
  if (model.owns_page) return mountFullPage(host, model.serialized_timeline, options);
  const player = new Player(host, model.serialized_timeline, options);
  host.tabIndex = 0;
  host.addEventListener("keydown", (event) => handleKeyDown(player, event));
  return player;
}

/** Apply the model's parameters to the player, now and whenever they change. @param {Player} player @param {any} model */
function observeModel(player, model) {
  const showNotice = () => player.controls.showNotice(model.notice);
  const writeHistory = model.owns_page ? connectHistory(player, model) : () => {};
  let isStale = false;
  let appliedRevision = model.revision;

  function applyChanges() {
    if (!isStale) return;
    isStale = false;
    if (model.revision !== appliedRevision) {
      appliedRevision = model.revision;
      writeHistory();
      showNotice();
    }
    if (model.serialized_preview.byteLength) player.loadPreview(model.serialized_preview);
    else player.loadTimeline(model.serialized_timeline, model.target_step_index ?? undefined);
  }

  // The changed parameters arrive in one message, in any order, so they are applied in a microtask.
  for (const parameter of ["serialized_timeline", "serialized_preview", "revision"]) {
    model.on(parameter, () => {
      isStale = true;
      queueMicrotask(applyChanges);
    });
  }
  model.on("busy", () => player.controls.showBusy(model.busy));
  model.on("notice", showNotice);
  if (model.notice) showNotice();
  writeHistory();
}

/** @param {Player} player @param {any} model */
function handleConnectionLoss(player, model) {
  const { controls, options } = player;
  options.onAction = undefined;
  options.onClick = undefined;
  player.loadTimeline(model.serialized_timeline);
  controls.showBusy(false);
  controls.showNotice(CONNECTION_LOST_MESSAGE);
  disableControls(controls.root, ".needs-server");
  if (!model.owns_page) return;
  // It repeats because widgets render asynchronously, and a page has no event for all shadow trees.
  const disablePageControls = () => disableControls(document, "input, select, button", controls.root);
  disablePageControls();
  setInterval(disablePageControls, DISABLE_INTERVAL_MS);
  // From now on, Back and Forward need a new session.
  addEventListener("popstate", ({ state }) => state && location.reload());
}

/**
 * Disable the elements that match `selector`, in nested shadow trees too, except in `excludedRoot`.
 * @param {Document | ShadowRoot} root @param {string} selector @param {ShadowRoot} [excludedRoot]
 */
function disableControls(root, selector, excludedRoot) {
  for (const element of root.querySelectorAll("*")) {
    if (element.matches(selector)) element.setAttribute("disabled", "");
    const { shadowRoot } = element;
    if (shadowRoot && shadowRoot !== excludedRoot && !element.matches(".works-offline"))
      disableControls(shadowRoot, selector, excludedRoot);
  }
}
