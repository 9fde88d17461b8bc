import assert from "node:assert/strict";
import { test } from "node:test";
import { Interpolator } from "../../explainer/player/js/interpolator.js";
import { Timeline } from "../../explainer/player/js/timeline.js";

const RED = 3;
const BLUE = 4;

/** Return an interpolator for a timeline with one step per mark, all on one track. */
function createInterpolator(...marks) {
  const header = new TextEncoder().encode(
    JSON.stringify({
      steps: marks.map((_, index) => ({ scene: { pane: { track: index } } })),
      marks: marks.map((mark) => ({ layer: "dots", start: {}, ...mark })),
      layer_kinds: { dots: "dot", lines: "path" },
      themes: { light: ["#00000000", "#000000", "#808080", "#ff0000", "#0000ff", "#ffffff"] },
    }),
  );
  const bytes = new Uint8Array([...new Uint8Array(new Uint32Array([header.length]).buffer), ...header]);
  return new Interpolator(new Timeline(bytes.buffer), "light");
}

const getItems = (interpolator, position, state) =>
  interpolator.getShapes("pane", position, state).flatMap((shape) => shape.items);
const getXValues = (interpolator, position, state) =>
  getItems(interpolator, position, state).map((item) => item.x);

test("coordinates and colors are interpolated", () => {
  const interpolator = createInterpolator(
    { columns: { x: [0, 10], fill: RED } },
    { columns: { x: [100, 30], fill: BLUE } },
  );
  assert.deepEqual(getXValues(interpolator, 0), [0, 10]);
  assert.deepEqual(getXValues(interpolator, 0.5), [50, 20]);
  assert.deepEqual(getXValues(interpolator, 1), [100, 30]);
  assert.deepEqual(getItems(interpolator, 0.5)[0].fill, [127.5, 0, 127.5, 1]);
});

test("items are matched by id, and unmatched items fade", () => {
  const interpolator = createInterpolator(
    { columns: { x: [0, 10], id: [1, 2] } },
    { columns: { x: [30, 70], id: [2, 3] } },
  );
  assert.deepEqual(
    getItems(interpolator, 0.25).map((item) => [item.id, item.alpha]),
    [
      [1, 0.5],
      [2, 1],
      [3, 0],
    ],
  );
  assert.deepEqual(getXValues(interpolator, 0.5), [20, 70]);
});

test("delays stagger items and extend the transition", () => {
  const interpolator = createInterpolator(
    { columns: { x: [] } },
    { columns: { x: [10, 10], delay: [0, 400] }, start: { x: 0 } },
  );
  assert.equal(interpolator.getDurationMs(1), 800);
  assert.deepEqual(getXValues(interpolator, 0.5), [10, 0]);
});

test("a partly revealed path ends between two vertices", () => {
  const createPath = (limit) => ({
    layer: "lines",
    columns: { x: [0, 10, 20], order: [0, 1, 2], reveal_limit: limit },
  });
  assert.deepEqual(getXValues(createInterpolator(createPath(1), createPath(2)), 0.5), [0, 10, 15]);
});

test("a dragged mark shows only the selected candidate", () => {
  const interpolator = createInterpolator({ columns: { x: [5, 6, 7], when: "dragged" } });
  assert.deepEqual(getXValues(interpolator, 0), []);
  assert.deepEqual(getXValues(interpolator, 0, { candidateIndex: 1 }), [6]);
});

test("a dragged mark shows the items of its candidate and the shared items", () => {
  const interpolator = createInterpolator({
    columns: { x: [1, 2, 3, 4], candidate: [-1, 0, 1, 1], when: "dragged" },
  });
  assert.deepEqual(getXValues(interpolator, 0, { candidateIndex: 1 }), [1, 3, 4]);
  assert.deepEqual(getXValues(interpolator, 0), []);
});
