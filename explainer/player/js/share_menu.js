/** The app's Share menu. The server writes the files; see app/downloads.py. */
/** @import { Player } from "./player.js" */
import { createElement } from "./dom.js";
import { formatFragment } from "./full_page.js";

const OBJECT_URL_LIFETIME_MS = 60_000;

/** @param {string} label @param {string} detail @param {() => void} onclick */
function createMenuItem(label, detail, onclick) {
  return createElement("button", { onclick }, label, createElement("span", { textContent: detail }));
}

/** @param {{name: string, content: ArrayBuffer}} file */
function saveFile({ name, content }) {
  const href = URL.createObjectURL(new Blob([content]));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

/** @param {Player} player @param {string} query */
function formatLink(player, query) {
  return `${location.origin}${location.pathname}?${query}${formatFragment(player, "light")}`;
}

/** @param {Player} player @param {string} query */
function formatEmbedCode(player, query) {
  const src = formatLink(player, `${query}&embed=1`);
  const iframe = createElement("iframe", { src, title: "treereel lesson", allow: "fullscreen" });
  iframe.style.cssText = "width: 100%; aspect-ratio: 16 / 9; border: 0";
  return iframe.outerHTML;
}

/** @param {Player} player @param {any} model */
export function addShareMenu(player, model) {
  const menu = createElement("div", {
    className: "menu share",
    hidden: true,
    role: "group",
    ariaLabel: "Share",
  });
  const menuButton = createElement("button", { className: "share-button", ariaExpanded: "false" }, "Share");
  const status = createElement("p", { role: "status" });

  /** @param {boolean} isOpen */
  function setMenuOpen(isOpen) {
    menu.hidden = !isOpen;
    menuButton.ariaExpanded = String(isOpen);
    status.textContent = model.progress || model.link_warning;
  }

  /** @param {string} text */
  async function copyText(text) {
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = `Copied. ${model.link_warning}`.trim();
    } catch {
      // The Clipboard API is unavailable over plain HTTP, as on a classroom network.
      prompt("Copy this:", text);
    }
  }

  /** @type {[suffix: string, label: string][]} */
  const formats = model.formats;
  const downloadItems = formats.map(([suffix, label]) =>
    createMenuItem(label, suffix, () =>
      model.send_msg({ download: suffix, step: player.stepIndex, dark: player.theme === "dark" }),
    ),
  );
  for (const item of downloadItems) item.className = "needs-server";
  menu.append(
    createMenuItem("Copy link", "", () => copyText(formatLink(player, model.query))),
    createMenuItem("Copy embed code", "", () => copyText(formatEmbedCode(player, model.query))),
    ...downloadItems,
    status,
  );
  player.controls.getElement(".speed").before(menuButton);
  player.controls.frame.append(menu);

  menuButton.addEventListener("click", () => {
    setMenuOpen(Boolean(menu.hidden));
    if (!menu.hidden) menu.querySelector("button")?.focus();
  });
  addEventListener("pointerdown", (event) => {
    const path = event.composedPath();
    if (!path.includes(menu) && !path.includes(menuButton)) setMenuOpen(false);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (menu.matches(":focus-within")) menuButton.focus();
    setMenuOpen(false);
  });
  model.on("progress", () => {
    status.textContent = model.progress;
    menuButton.textContent = model.progress ? "Share …" : "Share";
    for (const item of downloadItems) item.disabled = Boolean(model.progress);
  });
  model.on("msg:custom", saveFile);
}
