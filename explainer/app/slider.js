/** A native range input, which has an accessible name and standard key bindings. See slider.py. */

/** @param {{model: any}} context */
export function render({ model }) {
  const label = Object.assign(document.createElement("label"), { className: "slider" });
  const output = document.createElement("b");
  const input = Object.assign(document.createElement("input"), { type: "range", ariaLabel: model.label });
  const { step, has_none: hasNone } = model;
  let { start, end } = model;

  /** @param {number | null} value */
  const showValue = (value) => (input.ariaValueText = output.textContent = String(value ?? "none"));
  const applyServerValue = () => {
    // A URL can set a value outside the usual range. The position after `end` stands for no limit.
    start = Math.min(start, model.value ?? start);
    end = Math.max(end, model.value ?? end);
    Object.assign(input, {
      min: start,
      max: end + (hasNone ? step : 0),
      step,
      value: model.value ?? end + step,
    });
    showValue(model.value);
  };
  input.addEventListener("input", () => {
    const value = input.valueAsNumber > end ? null : input.valueAsNumber;
    const player = /** @type {any} */ (window.treereel)?.player;
    const stepIndex = player?.stepIndex === player?.requestedStepIndex ? player?.stepIndex : null;
    // A message is handled at once, whereas Panel would delay a changed parameter by 50 ms.
    model.send_msg({ value, step: stepIndex });
    showValue(value);
  });
  model.on("revision", () => queueMicrotask(applyServerValue));
  applyServerValue();
  label.append(`${model.label}: `, output, input);
  return label;
}
