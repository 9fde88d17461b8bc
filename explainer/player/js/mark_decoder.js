/** Converts a mark's columns to items or a surface, with default values and a theme's colors. */
/** @import { Timeline } from "./timeline.js" */
import { PALETTE_INDEX, parseColor } from "./palette.js";
import { interpolateColor, lerp } from "./tween.js";

const MAX_CACHED_MARK_COUNT = 600;

export class MarkDecoder {
  /** @type {Map<number, DecodedMark>} */
  #cache = new Map();

  /** @param {Timeline} timeline @param {string} theme */
  constructor(timeline, theme) {
    this.timeline = timeline;
    this.palette = timeline.themes[theme].map(parseColor);
  }

  /**
   * A cached mark is the same object on each call, which lets the renderer skip unchanged layers.
   * @param {number} markIndex
   */
  getMark(markIndex) {
    const cachedMark = this.#cache.get(markIndex);
    if (cachedMark) return cachedMark;
    if (this.#cache.size > MAX_CACHED_MARK_COUNT) {
      const [oldestIndex] = this.#cache.keys();
      this.#cache.delete(oldestIndex);
    }
    const mark = this.timeline.decodeMark(markIndex);
    /** @type {DecodedMark} */
    const decodedMark =
      this.timeline.layerKinds[mark.layer] === "image"
        ? { ...mark, items: [], surface: this.#createSurface(mark.columns) }
        : { ...mark, items: this.createItems(mark, mark.columns) };
    this.#cache.set(markIndex, decodedMark);
    return decodedMark;
  }

  /** @param {Mark} mark @param {Record<string, any>} columns @returns {Item[]} */
  createItems(mark, columns) {
    const isText = this.timeline.layerKinds[mark.layer] === "text";
    const defaultFill = isText ? PALETTE_INDEX.muted : PALETTE_INDEX.transparent;
    return Array.from({ length: mark.rowCount }, (_, rowIndex) => {
      const saturation = getCell(columns.saturation, rowIndex, 1);
      const fillAlpha = getCell(columns.fill_alpha, rowIndex, 1);
      return {
        x: getCell(columns.x, rowIndex, 0),
        y: getCell(columns.y, rowIndex, 0),
        x1: getCell(columns.x1, rowIndex, 0),
        y1: getCell(columns.y1, rowIndex, 0),
        base: getCell(columns.base, rowIndex, 0),
        size: getCell(columns.size, rowIndex, 16),
        width: getCell(columns.width, rowIndex, 0),
        angle: getCell(columns.angle, rowIndex, 0),
        alpha: getCell(columns.alpha, rowIndex, 1),
        fill: this.#resolveColor(getCell(columns.fill, rowIndex, defaultFill), saturation, fillAlpha),
        stroke: this.#resolveColor(
          getCell(columns.stroke, rowIndex, PALETTE_INDEX.transparent),
          saturation,
          1,
        ),
        marker: getCell(columns.shape, rowIndex, 0),
        bold: getCell(columns.bold, rowIndex, 0),
        text: getCell(columns.text, rowIndex, ""),
        align: getCell(columns.align, rowIndex, "center"),
        delay: getCell(columns.delay, rowIndex, 0),
        order: getCell(columns.order, rowIndex, 0),
        id: getCell(columns.id, rowIndex, -1),
        row: getCell(columns.row, rowIndex, -1),
        firstLeaf: getCell(columns.first_leaf, rowIndex, -1),
        lastLeaf: getCell(columns.last_leaf, rowIndex, -1),
        seek: getCell(columns.seek, rowIndex, -1),
      };
    });
  }

  /**
   * @param {number} paletteIndex @param {number} saturation 0 gives gray, and 1 the palette's color.
   * @param {number} alpha @returns {Color}
   */
  #resolveColor(paletteIndex, saturation, alpha) {
    const { palette } = this;
    const color = palette[paletteIndex];
    if (paletteIndex === PALETTE_INDEX.transparent || (saturation === 1 && alpha === 1)) return color;
    const gray = interpolateColor(palette[PALETTE_INDEX.muted], palette[PALETTE_INDEX.background], 0.4);
    const [red, green, blue] = interpolateColor(gray, color, saturation);
    return [red, green, blue, alpha];
  }

  /** Each cell is composited over the background, so it is opaque. @param {Record<string, any>} columns @returns {Surface} */
  #createSurface({ x_edges: xEdges, y_edges: yEdges, fill, fill_alpha: fillAlpha }) {
    const rgba = new Uint8ClampedArray(4 * fillAlpha.length);
    const background = this.palette[PALETTE_INDEX.background];
    for (let cell = 0; cell < fillAlpha.length; cell++) {
      const color = this.palette[fill[cell]];
      for (let channel = 0; channel < 3; channel++)
        rgba[4 * cell + channel] = lerp(background[channel], color[channel], fillAlpha[cell]);
      rgba[4 * cell + 3] = 255;
    }
    return { xEdges, yEdges, rgba };
  }
}

/** @param {any} column @param {number} rowIndex @param {number | string} defaultValue */
function getCell(column, rowIndex, defaultValue) {
  return typeof column === "object" ? column[rowIndex] : (column ?? defaultValue);
}
