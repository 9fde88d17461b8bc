/** The lessons by group, with buttons for the previous and the next one. See lesson_menu.py. */

/** @param {string} tagName @param {object} properties @param {...Node} children */
function createElement(tagName, properties, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/** @param {{model: any}} context */
export function render({ model }) {
  /** @type {[groupName: string, lessonKeys: string[]][]} */
  const groups = model.groups;
  const keys = groups.flatMap(([, lessonKeys]) => lessonKeys);
  const buttons = new Map(
    keys.map((key) => [
      key,
      createElement("button", { textContent: key, onclick: () => model.send_msg(key) }),
    ]),
  );
  /** @param {string} label @param {number} offset */
  const createPagerButton = (label, offset) =>
    createElement("button", {
      textContent: label,
      className: "pager",
      onclick: () => model.send_msg(keys[keys.indexOf(model.current) + offset]),
    });
  const previousButton = createPagerButton("← Previous lesson", -1);
  const nextButton = createPagerButton("Next →", 1);
  const question = createElement("p", {});

  function showCurrentLesson() {
    for (const [key, button] of buttons) button.ariaCurrent = key === model.current ? "page" : null;
    previousButton.hidden = keys.indexOf(model.current) < 1;
    nextButton.hidden = model.current === keys.at(-1);
    question.textContent = model.question;
  }
  model.on("current", showCurrentLesson);
  model.on("question", showCurrentLesson);
  showCurrentLesson();

  const groupElements = groups.flatMap(([groupName, lessonKeys]) => [
    createElement("h3", { textContent: groupName }),
    ...lessonKeys.map((key) => /** @type {Node} */ (buttons.get(key))),
  ]);
  const pager = createElement("div", {}, previousButton, nextButton);
  return createElement("nav", { ariaLabel: "Lessons" }, ...groupElements, pager, question);
}
