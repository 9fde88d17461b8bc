/** Types shared by the player's modules. serialization.py writes the serialized ones. */

type SerializedColumn = number | string | number[] | string[] | { array: number };
/** One value for all rows, or one value per row. */
type Column = number | string | ArrayLike<number> | string[];
/** Red, green and blue in [0, 255], and alpha in [0, 1]. */
type Color = [number, number, number, number];
type Marker = [name: string, sizeFactor: number];
type Pane = { name: string; left: number; top: number; width: number; height: number };
type LayerKind = "image" | "box" | "area" | "path" | "segment" | "dot" | "text";
type LayerKinds = Record<string, LayerKind>;

interface SerializedMark {
  layer: string;
  columns: Record<string, SerializedColumn>;
  start: Record<string, SerializedColumn>;
}

interface Mark {
  layer: string;
  rowCount: number;
  columns: Record<string, Column>;
  /** Overrides of `columns` at the start of the transition in which the mark appears. */
  start: Record<string, Column>;
}

/** Each number equals `scaled_integers / 10 ** decimals`. */
type RoundedNumbers = {
  scaled_integers: SerializedColumn;
  decimals: SerializedColumn;
  parenthesize_negatives: boolean;
};
type FormulaPart = string | string[] | RoundedNumbers;
/** The position of each candidate threshold along one axis of a pane. */
type DragHandle = { pane: string; axis: "x" | "y"; positions: SerializedColumn };

interface Step {
  title: string;
  caption: string;
  formula: string;
  phase: string;
  chapter: number;
  /** Identifies the tree that the marks' leaf ranges refer to. */
  tree_id: number;
  /** The row that is highlighted while nothing is selected. */
  row_index: number | null;
  /** Indices into `Timeline.serializedMarks`, by pane name and then by track name. */
  scene: Record<string, Record<string, number>>;
  /** An index into `Timeline.formulaTemplates`, as is `scrub.formula`. */
  row_formula: number | null;
  scrub: { handles: DragHandle[]; formula: number; initial_index: number } | null;
  actions: string[];
  clickable_pane: string | null;
  attribution: string | null;
}

/** One row of a mark, with its colors resolved. `id`, `row`, the leaves and `seek` are -1 if absent. */
interface Item {
  x: number;
  y: number;
  x1: number;
  y1: number;
  base: number;
  size: number;
  width: number;
  angle: number;
  alpha: number;
  fill: Color;
  stroke: Color;
  marker: number;
  bold: number;
  text: string;
  align: string;
  delay: number;
  order: number;
  id: number;
  row: number;
  firstLeaf: number;
  lastLeaf: number;
  seek: number;
}

/** A grid of cells between integer edges, with four color channels per cell, in row-major order. */
type Surface = { xEdges: ArrayLike<number>; yEdges: ArrayLike<number>; rgba: Uint8ClampedArray };
/** A mark at one timeline position. The items of a path or an area are its vertices. */
type Shape = { layer: string; items: Item[]; surface?: Surface };
type DecodedMark = Mark & Shape;
/** A table row, or a tree node as the range of its leaves. */
type MarkSelection = { row: number } | { firstLeaf: number; lastLeaf: number };

declare const Bokeh: any;
/** assets.py prepends this constant to a bundle. `fonts` maps each font weight to WOFF2 data in base64. */
declare const ASSETS: { plotTemplate: any; fonts: Record<string, string>; css: string };
interface Window {
  treereel?: unknown;
}
