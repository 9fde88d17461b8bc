/** Interpolation of numbers, colors and items. `t` is the progress, from 0 to 1. */

/** @param {number} from @param {number} to @param {number} t */
export const lerp = (from, to, t) => from + (to - from) * t;

/** @param {number} t */
export const clampProgress = (t) => Math.min(1, Math.max(0, t));

/** Smoothstep easing. @param {number} progress Clamped to [0, 1]. */
export function easeInOut(progress) {
  const t = clampProgress(progress);
  return t * t * (3 - 2 * t);
}

/**
 * The channels are weighted by alpha, so that a transparent endpoint does not darken the result.
 * @param {Color} from @param {Color} to @param {number} t @returns {Color}
 */
export function interpolateColor(from, to, t) {
  if (from === to) return from;
  const alpha = lerp(from[3], to[3], t);
  const weight = alpha ? (to[3] * t) / alpha : t;
  return [lerp(from[0], to[0], weight), lerp(from[1], to[1], weight), lerp(from[2], to[2], weight), alpha];
}

/** @param {Item} from @param {Item} to @param {number} t @returns {Item} */
export function interpolateItem(from, to, t) {
  return {
    ...to,
    x: lerp(from.x, to.x, t),
    y: lerp(from.y, to.y, t),
    x1: lerp(from.x1, to.x1, t),
    y1: lerp(from.y1, to.y1, t),
    size: lerp(from.size, to.size, t),
    width: lerp(from.width, to.width, t),
    alpha: lerp(from.alpha, to.alpha, t),
    fill: interpolateColor(from.fill, to.fill, t),
    stroke: interpolateColor(from.stroke, to.stroke, t),
  };
}

/** @param {Item} item @param {number} factor @returns {Item} */
export const scaleAlpha = (item, factor) => ({ ...item, alpha: item.alpha * factor });

/**
 * Cross-fade two surfaces. One that is absent, or has another cell count, is treated as transparent.
 * @param {Shape | undefined} from @param {Shape | undefined} to @param {number} t @returns {Shape}
 */
export function interpolateSurface(from, to, t) {
  const { layer, surface } = /** @type {Required<Shape>} */ (to ?? from);
  const [fromRgba, toRgba] = [from, to].map((shape) =>
    shape?.surface?.rgba.length === surface.rgba.length ? shape.surface.rgba : null,
  );
  const rgba = surface.rgba.map((channel, index) => {
    const transparentChannel = index % 4 === 3 ? 0 : channel;
    return lerp(
      fromRgba ? fromRgba[index] : transparentChannel,
      toRgba ? toRgba[index] : transparentChannel,
      t,
    );
  });
  return { layer, items: [], surface: { ...surface, rgba } };
}
