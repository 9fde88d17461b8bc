/**
 * Hit testing, and highlighting of the marks that are linked to the selection. Nodes are numbered in preorder,
 * so a node is the range from `firstLeaf` to `lastLeaf`, and a row's range contains only its own leaf.
 */
import { PALETTE_INDEX } from "./palette.js";
import { scaleAlpha } from "./tween.js";

const MIN_HIT_RADIUS = 9;
const OUTLINE_WIDTH = 3;
const RING_PADDING = 11;
const DIMMED_NODE_ALPHA_FACTOR = 0.45;
const DIMMED_ROW_ALPHA = 0.14;

/** @param {Shape[]} shapes @param {LayerKinds} layerKinds @param {LayerKind} kind */
function getItemsOfKind(shapes, layerKinds, kind) {
  return shapes.filter((shape) => layerKinds[shape.layer] === kind).flatMap((shape) => shape.items);
}

/**
 * Return the nearest row's dot within its hit radius, or else the topmost linked box that contains the point.
 * @param {Shape[]} shapes @param {LayerKinds} layerKinds @param {number} x @param {number} y
 */
export function findItemAt(shapes, layerKinds, x, y) {
  /** @param {Item} item */
  const getDistance = (item) => Math.hypot(item.x - x, item.y - y);
  const dots = getItemsOfKind(shapes, layerKinds, "dot").filter(
    (dot) => dot.row >= 0 && dot.alpha > 0 && getDistance(dot) <= Math.max(MIN_HIT_RADIUS, dot.size / 2),
  );
  if (dots.length)
    return dots.reduce((nearest, dot) => (getDistance(dot) <= getDistance(nearest) ? dot : nearest));
  /** @param {Item} box */
  const containsPoint = (box) => (x - box.x) * (x - box.x1) <= 0 && (y - box.y) * (y - box.y1) <= 0;
  return getItemsOfKind(shapes, layerKinds, "box").findLast(
    (box) => (box.firstLeaf >= 0 || box.seek >= 0) && containsPoint(box),
  );
}

/** @param {Item} item @returns {MarkSelection} */
export function createSelection({ row, firstLeaf, lastLeaf }) {
  return row >= 0 ? { row } : { firstLeaf, lastLeaf };
}

/** @param {MarkSelection | null} first @param {MarkSelection | null} second */
export function isSameSelection(first, second) {
  return JSON.stringify(first) === JSON.stringify(second);
}

/** @param {Shape[]} shapes @param {MarkSelection} selection */
export function containsSelection(shapes, selection) {
  /** @param {Item} item */
  const isSelected = (item) =>
    "row" in selection
      ? item.row === selection.row
      : item.row < 0 && item.firstLeaf === selection.firstLeaf && item.lastLeaf === selection.lastLeaf;
  return shapes.some(({ items }) => items.some(isSelected));
}

/** Return the distinct rows in `shapes`, in ascending order. @param {Shape[]} shapes @returns {MarkSelection[]} */
export function listSelectableRows(shapes) {
  const rows = new Set(shapes.flatMap(({ items }) => items.map((item) => item.row)));
  return [...rows]
    .filter((row) => row >= 0)
    .toSorted((first, second) => first - second)
    .map((row) => ({ row }));
}

/** Return the distinct nodes in `shapes`, ordered by first leaf. @param {Shape[]} shapes @returns {MarkSelection[]} */
export function listSelectableNodes(shapes) {
  const nodes = shapes
    .flatMap((shape) => shape.items)
    .filter((item) => item.row < 0 && item.firstLeaf >= 0)
    .toSorted((first, second) => first.firstLeaf - second.firstLeaf);
  return [
    ...new Map(nodes.map((node) => [`${node.firstLeaf} ${node.lastLeaf}`, createSelection(node)])).values(),
  ];
}

/** Return the leaf that `row` reaches in each displayed tree. @param {Shape[]} shapes @param {number} row */
export function findRowLeaves(shapes, row) {
  return shapes.flatMap(({ items }) =>
    items.filter((item) => item.row === row && item.firstLeaf >= 0).map((item) => item.firstLeaf),
  );
}

/** @param {Item} item @param {Color[]} palette @returns {Item} */
function addOutline(item, palette) {
  return { ...item, stroke: palette[PALETTE_INDEX.foreground], width: Math.max(item.width, OUTLINE_WIDTH) };
}

/** Apply `restyle` to the items that have a leaf range. @param {Shape[]} shapes @param {(item: Item) => Item} restyle */
function restyleLinkedItems(shapes, restyle) {
  return shapes.map((shape) => {
    if (!(shape.items[0]?.firstLeaf >= 0)) return shape;
    return { ...shape, items: shape.items.map((item) => (item.firstLeaf < 0 ? item : restyle(item))) };
  });
}

/**
 * Draw a ring around the dots of `row`, and outline the nodes on the paths to `leaves`.
 * @param {Shape[]} shapes @param {LayerKinds} layerKinds @param {Color[]} palette
 * @param {number} row @param {number[]} leaves @returns {Shape[]}
 */
export function highlightRow(shapes, layerKinds, palette, row, leaves) {
  /** @param {Item} item */
  const isOnPath = (item) =>
    item.row < 0 && leaves.some((leaf) => item.firstLeaf <= leaf && leaf <= item.lastLeaf);
  const outlinedShapes = leaves.length
    ? restyleLinkedItems(shapes, (item) => (isOnPath(item) ? addOutline(item, palette) : item))
    : shapes;
  const dots = getItemsOfKind(shapes, layerKinds, "dot").filter((dot) => dot.row === row);
  const rings = dots.map((dot) => ({
    ...addOutline(dot, palette),
    fill: palette[PALETTE_INDEX.transparent],
    marker: 0,
    size: dot.size + RING_PADDING,
    alpha: Math.min(1, 8 * dot.alpha), // opaque around a dimmed dot, but absent around an invisible one
  }));
  return [...outlinedShapes, { layer: "pins", items: rings }];
}

/**
 * Outline the subtree of `node`, make its rows opaque, and dim all other nodes and rows.
 * @param {Shape[]} shapes @param {Color[]} palette @param {{firstLeaf: number, lastLeaf: number}} node
 */
export function highlightNode(shapes, palette, node) {
  return restyleLinkedItems(shapes, (item) => {
    const isInSubtree = node.firstLeaf <= item.firstLeaf && item.lastLeaf <= node.lastLeaf;
    if (item.row < 0)
      return isInSubtree ? addOutline(item, palette) : scaleAlpha(item, DIMMED_NODE_ALPHA_FACTOR);
    if (!isInSubtree) return { ...item, alpha: Math.min(item.alpha, DIMMED_ROW_ALPHA) };
    return item.alpha ? { ...item, alpha: 1 } : item;
  });
}
