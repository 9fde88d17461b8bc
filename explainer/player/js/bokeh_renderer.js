/** Renders one pane in a copy of the plot template. No other module uses BokehJS's views. */
import { createGlyphData, vectorizeSurface } from "./glyph_data.js";

const CARD_BORDER_RADIUS = 7;
const UNUSED_GLYPHS = ["decimated_glyph", "selection_glyph", "nonselection_glyph", "muted_glyph"];
const NO_OP_GLYPH_METHODS = {
  set_data() {},
  set_visuals() {},
  after_visuals() {},
  after_lazy_visuals() {},
  map_data() {},
};

/** Resolves after all pending microtasks, without the minimum delay of `setTimeout`. */
function waitForNextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener("message", resolve, { once: true });
    port1.start();
    port2.postMessage(null);
  });
}

export class BokehRenderer {
  /** Screen pixels per pane unit. */
  scale = 0;
  /** The shapes last passed to `drawShapes`. @type {Shape[]} */
  shapes = [];
  /** The current contents of each layer's data source. @type {Map<string, Shape[]>} */
  #shapesByLayer = new Map();

  /** @param {HTMLElement} element */
  static async embedIn(element, backend = "canvas") {
    const template = structuredClone(ASSETS.plotTemplate);
    template.doc.roots[0].attributes.output_backend = backend;
    const views = await Bokeh.embed.embed_item(template, element);
    return new BokehRenderer(element, views.roots[0]);
  }

  /** @param {HTMLElement} element @param {any} view */
  constructor(element, view) {
    this.element = element;
    this.view = view;
    view.el.inert = true; // `element` handles pointer events, and the plot must not take the focus
    /** By layer name. @type {Map<string, any>} */
    this.glyphRenderers = new Map();
    for (const glyphRenderer of view.model.renderers) {
      this.glyphRenderers.set(glyphRenderer.name.slice("layer:".length), glyphRenderer);
      const rendererView = view.views.get_one(glyphRenderer);
      // Bokeh would also apply each data change to four glyphs that the player never displays.
      for (const name of UNUSED_GLYPHS) Object.assign(rendererView[name] ?? {}, NO_OP_GLYPH_METHODS);
      // The player does its own hit testing and every mark is in range, so indexing and culling are disabled.
      Object.assign(rendererView.glyph, { index_data() {}, _mask_data: null });
    }
  }

  /** @param {Pane} pane @param {number} scale */
  async resizePlot(pane, scale) {
    const plot = this.view.model;
    const width = Math.ceil(pane.width * scale);
    const height = Math.ceil(pane.height * scale);
    if (scale === this.scale && width === plot.width && height === plot.height) return;
    this.scale = scale;
    this.#shapesByLayer.clear();
    this.glyphRenderers.get("cards").glyph.border_radius = Math.round(CARD_BORDER_RADIUS * scale);
    plot.x_range.setv({ start: 0, end: width / scale });
    plot.y_range.setv({ start: height / scale, end: 0 });
    plot.setv({ width, height });
    await waitForNextTask();
    this.view.invalidate_layout();
  }

  /** Update the layers that changed, and repaint. @param {Shape[]} shapes @param {LayerKinds} layerKinds @param {Marker[]} markers */
  async drawShapes(shapes, layerKinds, markers) {
    this.shapes = shapes;
    const isSvg = this.view.model.output_backend === "svg";
    const changedLayers = this.#updateShapesByLayer(isSvg ? shapes.map(vectorizeSurface) : shapes);
    if (!changedLayers.size) return;
    // Bokeh's own scheduling would repaint one or two frames later, and each pane in a different frame.
    this.view.pause();
    for (const [layer, layerShapes] of changedLayers) {
      const glyphRenderer = this.glyphRenderers.get(layer);
      glyphRenderer.visible = layerShapes.length > 0;
      if (!layerShapes.length) continue;
      const data = createGlyphData(layerKinds[layer], layerShapes, this.scale, markers);
      glyphRenderer.data_source.setv({ data }, { check_eq: false });
    }
    await waitForNextTask();
    this.view.unpause(true);
    this.view.invalidate_painters();
    this.view.paint();
  }

  /** @param {Shape[]} shapes @returns {Map<string, Shape[]>} The layers that changed. */
  #updateShapesByLayer(shapes) {
    const changedLayers = new Map();
    for (const layer of this.glyphRenderers.keys()) {
      const current = shapes.filter(
        (shape) => shape.layer === layer && (shape.items.length || shape.surface),
      );
      const previous = this.#shapesByLayer.get(layer);
      if (previous?.length === current.length && current.every((shape, index) => shape === previous[index]))
        continue;
      this.#shapesByLayer.set(layer, current);
      changedLayers.set(layer, current);
    }
    return changedLayers;
  }

  /** Requires the `svg` backend. @returns {SVGSVGElement} */
  cloneSvg() {
    const svg = this.view.canvas_view.primary.canvas.cloneNode(true);
    // Bokeh also emits fully transparent fills and strokes, which would duplicate each label in the file.
    const invisibleSelector = '[fill="none"][stroke-opacity="0"], [stroke="none"][fill-opacity="0"]';
    for (const element of svg.querySelectorAll(invisibleSelector)) element.remove();
    return svg;
  }

  dispose() {
    const bokehDocument = this.view.model.document;
    this.view.remove();
    Bokeh.documents.splice(Bokeh.documents.indexOf(bokehDocument), 1);
    this.element.remove();
  }
}
