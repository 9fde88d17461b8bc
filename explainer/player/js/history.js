/** Mirrors the app's state in the browser's history, and reports Back and Forward to the server. */
/** @import { Player } from "./player.js" */
import { formatFragment, parseFragment } from "./full_page.js";

/**
 * An entry's URL holds the public query. Its state holds `history_query`, which can name uploaded columns.
 * @param {Player} player @param {any} model
 * @returns {() => void} Call it before the player loads a new timeline.
 */
export function connectHistory(player, model) {
  let entryCount = model.history_entry_count;
  let currentQuery = model.history_query;
  addEventListener("popstate", ({ state }) => {
    // Editing the fragment creates an entry without state, and the player handles that itself.
    if (!state) return history.replaceState({ query: currentQuery }, "");
    currentQuery = state.query;
    player.isRestoring = true;
    model.send_msg({ query: state.query, step: Math.trunc(Number(parseFragment().get("step"))) || 0 });
  });
  // A page that is restored from the back/forward cache has lost its connection.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  return () => {
    const isNewEntry = model.history_entry_count !== entryCount;
    entryCount = model.history_entry_count;
    currentQuery = model.history_query;
    player.isRestoring = false;
    if (isNewEntry) history.replaceState(history.state, "", formatFragment(player, "light"));
    const writeEntry = isNewEntry ? history.pushState : history.replaceState;
    writeEntry.call(history, { query: currentQuery }, "", `?${model.query}${location.hash}`);
  };
}
