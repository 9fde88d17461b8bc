/** Converts shapes to the columns of a Bokeh data source. The names match the glyphs in bokeh_template.py. */

/** @param {ArrayBufferLike | number[]} values @param {number[]} shape */
function createUint32Ndarray(values, shape) {
  return Bokeh.require("core/util/ndarray").ndarray(values, { dtype: "uint32", shape });
}

/** Return the color as 0xRRGGBBAA. @param {Color} color @param {number} opacity Multiplies its alpha. */
function encodeColor([red, green, blue, alpha], opacity) {
  const rgb = (Math.round(red) << 24) | (Math.round(green) << 16) | (Math.round(blue) << 8);
  return (rgb | Math.round(255 * alpha * opacity)) >>> 0;
}

/** Bokeh uses a uint32 ndarray directly, but parses any other array by element. @param {Item[]} items @param {"fill" | "stroke"} property */
function createColorColumn(items, property) {
  const colors = items.map((item) => encodeColor(item[property], item.alpha));
  return createUint32Ndarray(colors, [items.length]);
}

/** @param {Item[]} items @param {number} scale */
function createStrokeColumns(items, scale) {
  return {
    line_color: createColorColumn(items, "stroke"),
    line_width: items.map((item) => item.width * scale),
  };
}

/** Return an image with one pixel per pane unit. @param {Surface} surface */
function rasterizeSurface({ xEdges, yEdges, rgba }) {
  const columnCount = xEdges.length - 1;
  const rowCount = yEdges.length - 1;
  const left = xEdges[0];
  const top = yEdges[0];
  const width = xEdges[columnCount] - left;
  const height = yEdges[rowCount] - top;
  const cells = new Uint32Array(rgba.buffer);
  const pixels = new Uint32Array(width * height);
  for (let row = 0; row < rowCount; row++) {
    const offset = (yEdges[row] - top) * width;
    for (let column = 0; column < columnCount; column++)
      pixels.fill(
        cells[row * columnCount + column],
        offset + xEdges[column] - left,
        offset + xEdges[column + 1] - left,
      );
    for (let y = yEdges[row] + 1; y < yEdges[row + 1]; y++)
      pixels.copyWithin((y - top) * width, offset, offset + width);
  }
  const image = createUint32Ndarray(pixels.buffer, [height, width]);
  return { image: [image], x: [left], y: [top], dw: [width], dh: [height] };
}

/** The first vertex of each path sets its style. @param {Shape[]} paths @param {number} scale */
function createPathData(paths, scale) {
  const firstVertices = paths.map((path) => path.items[0]);
  return {
    xs: paths.map((path) => path.items.map(({ x }) => x)),
    ys: paths.map((path) => path.items.map(({ y }) => y)),
    ...createStrokeColumns(firstVertices, scale),
  };
}

/** Each polygon follows `y` forwards and `base` backwards. @param {Shape[]} areas */
function createAreaData(areas) {
  const firstVertices = areas.map((area) => area.items[0]);
  const polygons = areas.map(({ items }) => [
    ...items,
    ...items.map(({ x, base }) => ({ x, y: base })).toReversed(),
  ]);
  return {
    xs: polygons.map((vertices) => [[vertices.map(({ x }) => x)]]),
    ys: polygons.map((vertices) => [[vertices.map(({ y }) => y)]]),
    fill_color: createColorColumn(firstVertices, "fill"),
  };
}

/**
 * @param {LayerKind} kind @param {Shape[]} shapes
 * @param {number} scale Screen pixels per pane unit. Bokeh scales coordinates by the ranges, but not sizes.
 * @param {Marker[]} markers
 * @returns {Record<string, ArrayLike<unknown>>}
 */
export function createGlyphData(kind, shapes, scale, markers) {
  if (kind === "image") return rasterizeSurface(/** @type {Surface} */ (shapes[shapes.length - 1].surface));
  if (kind === "path") return createPathData(shapes, scale);
  if (kind === "area") return createAreaData(shapes);
  const items = shapes.flatMap((shape) => shape.items).filter((item) => item.alpha > 0 && item.size > 0);
  /** @param {"x" | "y" | "x1" | "y1" | "text" | "align"} property */
  const getColumn = (property) => items.map((item) => item[property]);
  switch (kind) {
    case "box":
      return {
        left: getColumn("x"),
        top: getColumn("y"),
        right: getColumn("x1"),
        bottom: getColumn("y1"),
        fill_color: createColorColumn(items, "fill"),
        ...createStrokeColumns(items, scale),
      };
    case "segment":
      return {
        x0: getColumn("x"),
        y0: getColumn("y"),
        x1: getColumn("x1"),
        y1: getColumn("y1"),
        ...createStrokeColumns(items, scale),
      };
    case "dot":
      return {
        x: getColumn("x"),
        y: getColumn("y"),
        size: items.map((item) => item.size * markers[item.marker][1] * scale),
        marker: items.map((item) => markers[item.marker][0]),
        fill_color: createColorColumn(items, "fill"),
        ...createStrokeColumns(items, scale),
      };
    case "text":
      return {
        x: getColumn("x"),
        y: getColumn("y"),
        text: getColumn("text"),
        angle: items.map((item) => (item.angle * Math.PI) / 180),
        text_font_size: items.map((item) => `${item.size * scale}px`),
        text_font_style: items.map((item) => (item.bold ? "bold" : "normal")),
        text_align: getColumn("align"),
        text_color: createColorColumn(items, "fill"),
        background_fill_color: createColorColumn(items, "stroke"),
      };
  }
}

/**
 * Convert a surface to boxes, for SVG output. Adjacent cells of a row are merged if they have the same color.
 * @param {Shape} shape Returned unchanged unless it is a surface. @returns {Shape}
 */
export function vectorizeSurface(shape) {
  if (!shape.surface) return shape;
  const { xEdges, yEdges, rgba } = shape.surface;
  const cells = new Uint32Array(rgba.buffer);
  const columnCount = xEdges.length - 1;
  const style = { stroke: [0, 0, 0, 0], width: 0, size: 1, alpha: 1 };
  /** @type {any[]} */
  const boxes = [];
  for (let cell = 0; cell < cells.length; cell++) {
    const row = Math.floor(cell / columnCount);
    const column = cell % columnCount;
    // Boxes overlap by one unit, because antialiasing would leave a visible line between them.
    const x1 = Math.min(xEdges[column + 1] + 1, xEdges[columnCount]);
    const y1 = Math.min(yEdges[row + 1] + 1, yEdges[yEdges.length - 1]);
    if (column > 0 && cells[cell] === cells[cell - 1]) {
      boxes.at(-1).x1 = x1;
    } else {
      const fill = [...rgba.subarray(4 * cell, 4 * cell + 3), 1];
      boxes.push({ x: xEdges[column], y: yEdges[row], x1, y1, fill, ...style });
    }
  }
  return { layer: "regions", items: boxes };
}
