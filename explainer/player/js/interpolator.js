/** The shapes at any timeline position. Position 2.5 is the midpoint of the transition from step 2 to step 3. */
/** @import { Timeline } from "./timeline.js" */
import { MarkDecoder } from "./mark_decoder.js";
import { clampProgress, easeInOut, interpolateItem, interpolateSurface, lerp, scaleAlpha } from "./tween.js";

const DEFAULT_DURATION_MS = 400;
const FADE_OUT_MS = 200;

/**
 * The state that a mark's `when` column tests.
 * @typedef {object} ViewState
 * @property {number | null} [candidateIndex] The candidate that the threshold is dragged to.
 * @property {boolean} [isInteractive] False in an exported image.
 * @property {boolean} [hasServer]
 */

export class Interpolator {
  /** @param {Timeline} timeline @param {string} theme */
  constructor(timeline, theme) {
    this.timeline = timeline;
    this.decoder = new MarkDecoder(timeline, theme);
  }

  /** Return the duration of the transition into a step. @param {number} stepIndex */
  getDurationMs(stepIndex) {
    const { timeline } = this;
    const markIndices = Object.values(timeline.steps[stepIndex].scene).flatMap((tracks) =>
      Object.values(tracks),
    );
    const endTimes = markIndices.map((markIndex) => {
      const { delay = 0, duration_ms: durationMs = DEFAULT_DURATION_MS } =
        timeline.serializedMarks[markIndex].columns;
      const maxDelay = typeof delay === "number" ? delay : Math.max(0, ...timeline.decodeColumn(delay));
      return maxDelay + Number(durationMs);
    });
    return Math.max(DEFAULT_DURATION_MS, ...endTimes);
  }

  /** @param {string} paneName @param {number} position @param {ViewState} state @returns {Shape[]} */
  getShapes(paneName, position, { candidateIndex = null, isInteractive = false, hasServer = false } = {}) {
    const { steps } = this.timeline;
    const stepIndex = Math.ceil(position);
    const isInTransition = stepIndex !== position;
    const tracks = steps[stepIndex].scene[paneName];
    const previousTracks = isInTransition ? steps[stepIndex - 1].scene[paneName] : tracks;
    const elapsedMs = isInTransition ? (position - stepIndex + 1) * this.getDurationMs(stepIndex) : Infinity;
    const conditions = {
      moving: isInTransition,
      dragged: candidateIndex !== null,
      still: candidateIndex === null,
      live: isInteractive,
      served: hasServer,
    };
    const previousConditions = { ...conditions, moving: false };
    const trackNames = new Set([...Object.keys(previousTracks), ...Object.keys(tracks)]);
    return [...trackNames].flatMap((trackName) => {
      const from = this.#getVisibleMark(previousTracks[trackName], previousConditions);
      const to = this.#getVisibleMark(tracks[trackName], conditions);
      if (to && candidateIndex !== null && (to.columns.when === "dragged" || to.columns.dragged_width))
        return [{ layer: to.layer, items: selectDraggedItems(to, candidateIndex) }];
      if (from === to) return to ? [this.#getFinalShape(to)] : [];
      return this.#interpolateTrack(from, to, elapsedMs);
    });
  }

  /** @param {number | undefined} markIndex @param {Record<string, boolean>} conditions By value of `when`. */
  #getVisibleMark(markIndex, conditions) {
    if (markIndex === undefined) return undefined;
    const when = /** @type {string} */ (this.timeline.serializedMarks[markIndex].columns.when);
    return conditions[when] === false ? undefined : this.decoder.getMark(markIndex);
  }

  /** Return the shape of a mark whose transition has ended. @param {DecodedMark} mark @returns {Shape} */
  #getFinalShape(mark) {
    const limit = mark.columns.reveal_limit;
    if (limit === undefined) return mark;
    return { layer: mark.layer, items: revealItems(mark.items, Number(limit), this.#isPolyline(mark)) };
  }

  /** @param {Mark} mark */
  #isPolyline(mark) {
    return ["path", "area"].includes(this.timeline.layerKinds[mark.layer]);
  }

  /**
   * Matched items are interpolated. The others fade out of `from`, or into `to`.
   * @param {DecodedMark | undefined} from @param {DecodedMark | undefined} to @param {number} elapsedMs
   * @returns {Shape[]}
   */
  #interpolateTrack(from, to, elapsedMs) {
    if (from?.surface || to?.surface)
      return [interpolateSurface(from, to, easeInOut(elapsedMs / DEFAULT_DURATION_MS))];
    if (!to) return this.#fadeOutItems(from, [], elapsedMs);

    const hasExplicitStart = Object.keys(to.start).length > 0;
    const startItems = hasExplicitStart
      ? this.decoder.createItems(to, { ...to.columns, ...to.start })
      : this.#matchItems(from, to);
    const shape = { layer: to.layer, items: this.#interpolateItems(from, to, startItems, elapsedMs) };
    // A mark with an explicit start replaces the previous one immediately, unless it starts transparent.
    if (hasExplicitStart && to.start.alpha === undefined) return [shape];
    return [...this.#fadeOutItems(from, startItems, elapsedMs), shape];
  }

  /**
   * @param {DecodedMark | undefined} from @param {DecodedMark} to
   * @param {(Item | undefined)[]} startItems One per item of `to`. @param {number} elapsedMs
   */
  #interpolateItems(from, to, startItems, elapsedMs) {
    const durationMs = Number(to.columns.duration_ms ?? DEFAULT_DURATION_MS);
    const isTransient = to.columns.when === "moving";
    /** @param {Item} item */
    const getProgress = (item) => (elapsedMs - item.delay) / durationMs;
    const items = to.items.flatMap((item, index) => {
      const progress = getProgress(item);
      if (isTransient && (progress <= 0 || progress >= 1)) return [];
      if (progress >= 1) return [item];
      const startItem = startItems[index];
      if (startItem) return [interpolateItem(startItem, item, easeInOut(progress))];
      // The fade-in is delayed until the previous items have almost faded out.
      return [scaleAlpha(item, clampProgress(1.6 * progress - 0.6))];
    });
    const endLimit = to.columns.reveal_limit;
    if (endLimit === undefined || !items.length) return items;
    const startLimit = to.start.reveal_limit ?? from?.columns.reveal_limit ?? endLimit;
    const limit = lerp(Number(startLimit), Number(endLimit), easeInOut(getProgress(items[0])));
    return revealItems(items, limit, this.#isPolyline(to));
  }

  /**
   * @param {DecodedMark | undefined} mark @param {(Item | undefined)[]} matchedItems These are omitted.
   * @param {number} elapsedMs @returns {Shape[]}
   */
  #fadeOutItems(mark, matchedItems, elapsedMs) {
    const opacity = 1 - clampProgress(elapsedMs / FADE_OUT_MS);
    if (!mark || !opacity) return [];
    const matched = new Set(matchedItems);
    const unmatchedItems = this.#getFinalShape(mark).items.filter((item) => !matched.has(item));
    return [{ layer: mark.layer, items: unmatchedItems.map((item) => scaleAlpha(item, opacity)) }];
  }

  /**
   * Return the item of `from` that corresponds to each item of `to`: by `id`, or else by index.
   * Text matches only the same text, with the same `id` or else at the same coordinates.
   * @param {DecodedMark | undefined} from @param {DecodedMark} to @returns {(Item | undefined)[]}
   */
  #matchItems(from, to) {
    if (!from || from.layer !== to.layer) return [];
    const isText = this.timeline.layerKinds[to.layer] === "text";
    if (!isText && (to.columns.id === undefined || this.#isPolyline(to)))
      return from.rowCount === to.rowCount ? from.items : [];
    /** @type {(item: Item) => string | number} */
    const getKey = isText ? getTextKey : (item) => item.id;
    const itemsByKey = new Map(from.items.map((item) => [getKey(item), item]));
    return to.items.map((item) => itemsByKey.get(getKey(item)));
  }
}

/** @param {Item} item */
function getTextKey({ id, x, y, text }) {
  return id === -1 ? `${x},${y} ${text}` : `${id} ${text}`;
}

/**
 * Return the items whose `order` is at most `limit`. A polyline also gets an interpolated last vertex.
 * @param {Item[]} items @param {number} limit @param {boolean} isPolyline
 */
function revealItems(items, limit, isPolyline) {
  const visibleItems = items.filter((item) => item.order <= limit);
  const last = visibleItems.at(-1);
  const next = items[visibleItems.length];
  if (isPolyline && last && next)
    visibleItems.push(interpolateItem(last, next, (limit - last.order) / (next.order - last.order)));
  return visibleItems;
}

/** Return a mark's items while the threshold is at one candidate. @param {DecodedMark} mark @param {number} candidateIndex */
function selectDraggedItems({ items, columns }, candidateIndex) {
  const { candidate: candidates, dragged_width: widths } = /** @type {Record<string, any>} */ (columns);
  if (widths) return items.map((item) => ({ ...item, width: widths[candidateIndex] }));
  if (candidates)
    return items.filter((_, index) => candidates[index] === candidateIndex || candidates[index] < 0);
  return [items[candidateIndex]];
}
