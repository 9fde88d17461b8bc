/** Decodes the binary format that serialization.py writes. */

const HEADER_OFFSET = Uint32Array.BYTES_PER_ELEMENT;
const ARRAY_TYPES = { int8: Int8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array };

/** @typedef {[dtype: keyof typeof ARRAY_TYPES, byteOffset: number, length: number, scale: number]} ArrayInfo */

export class Timeline {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    const headerLength = new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, HEADER_OFFSET, headerLength)));
    this.buffer = buffer;
    this.bodyOffset = HEADER_OFFSET + headerLength;
    /** @type {Step[]} */ this.steps = header.steps;
    /** @type {Pane[]} */ this.panes = header.panes;
    /** @type {string[]} */ this.phases = header.phases;
    /** @type {string} */ this.chapterName = header.chapter_name;
    /** The index of `steps[0]` in the full lesson. @type {number} */ this.firstStepIndex =
      header.first_step_index;
    /** @type {string} */ this.attribution = header.attribution;
    /** @type {LayerKinds} */ this.layerKinds = header.layer_kinds;
    /** @type {Record<string, string[]>} */ this.themes = header.themes;
    /** @type {Marker[]} */ this.markers = header.markers;
    /** @type {SerializedMark[]} */ this.serializedMarks = header.marks;
    /** @type {FormulaPart[][]} */ this.formulaTemplates = header.formula_templates;
    /** @type {ArrayInfo[]} */ this.arrays = header.arrays;
  }

  get lastStepIndex() {
    return this.steps.length - 1;
  }

  /** @param {SerializedColumn} column @returns {any} */
  decodeColumn(column) {
    if (typeof column !== "object" || Array.isArray(column)) return column;
    const [dtype, byteOffset, length, scale] = this.arrays[column.array];
    const values = new ARRAY_TYPES[dtype](this.buffer, this.bodyOffset + byteOffset, length);
    return scale === 1 ? values : new Float32Array(values).map((value) => value / scale);
  }

  /** @param {Record<string, SerializedColumn>} columns @returns {Record<string, any>} */
  #decodeColumns(columns) {
    return Object.fromEntries(
      Object.entries(columns).map(([name, column]) => [name, this.decodeColumn(column)]),
    );
  }

  /** @param {number} markIndex @returns {Mark} */
  decodeMark(markIndex) {
    const mark = this.serializedMarks[markIndex];
    const columns = this.#decodeColumns(mark.columns);
    const rowCount = Object.values(columns).find((column) => typeof column === "object")?.length ?? 1;
    return { layer: mark.layer, rowCount, columns, start: this.#decodeColumns(mark.start) };
  }

  /** @param {number} templateIndex @param {number} index A table row or a candidate threshold. */
  formatFormula(templateIndex, index) {
    return this.formulaTemplates[templateIndex].map((part) => this.#formatFormulaPart(part, index)).join("");
  }

  /** @param {FormulaPart} part @param {number} index */
  #formatFormulaPart(part, index) {
    if (typeof part === "string") return part;
    if (Array.isArray(part)) return part[index];
    const [scaledInteger, decimals] = [part.scaled_integers, part.decimals].map((column) => {
      const values = this.decodeColumn(column);
      return values[index % values.length]; // an array of length 1 is broadcast
    });
    const text = (scaledInteger / 10 ** decimals).toFixed(decimals).replace("-", "−");
    return part.parenthesize_negatives && scaledInteger < 0 ? `(${text})` : text;
  }
}
