/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tagName @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {...(Node | string)} children
 */
export function createElement(tagName, properties = {}, ...children) {
  const element = document.createElement(tagName);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}
