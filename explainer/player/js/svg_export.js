/** The frame as one SVG: the panes from Bokeh's SVG backend, and the HTML text at its laid-out positions. */
/** @import { Player } from "./player.js" */
import { FONT_FAMILY } from "./fonts.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace";
const TEXT_SELECTOR = ".title, .caption, .phases button, .formula, .attribution";
/** Inter's baseline, as a fraction of a character's box height. */
const BASELINE_FRACTION = 0.8;

/** @param {string} tagName @param {Record<string, string | number>} attributes */
function createSvgElement(tagName, attributes) {
  const element = document.createElementNS(SVG_NAMESPACE, tagName);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** Return each wrapped line's text, and the bounding box of its first character. @param {Element} element */
function getTextLines(element) {
  /** @type {{text: string, box: DOMRect}[]} */
  const lines = [];
  const textNode = /** @type {Node} */ (element.firstChild);
  const range = document.createRange();
  let offset = 0;
  for (const character of element.textContent ?? "") {
    range.setStart(textNode, offset);
    offset += character.length;
    range.setEnd(textNode, offset);
    const box = range.getBoundingClientRect();
    const line = lines.at(-1);
    if (line && (!box.width || box.top < line.box.top + line.box.height / 2)) line.text += character;
    else lines.push({ text: character, box });
  }
  return lines;
}

/** Return an element's lines of text, preceded by its background if it is a button. @param {Element} element */
function convertTextToSvg(element) {
  const style = getComputedStyle(element);
  if (style.visibility === "hidden") return [];
  const textElements = getTextLines(element).map(({ text, box }) => {
    const textElement = createSvgElement("text", {
      x: box.left,
      y: box.top + BASELINE_FRACTION * box.height,
      fill: style.color,
      "font-family": `${FONT_FAMILY}, Inter, Arial, sans-serif`,
      "font-size": style.fontSize,
      "font-weight": style.fontWeight,
      "letter-spacing": style.letterSpacing,
    });
    textElement.setAttributeNS(XML_NAMESPACE, "xml:space", "preserve");
    textElement.textContent = text;
    return textElement;
  });
  if (!element.matches("button")) return textElements;
  const { x, y, width, height } = element.getBoundingClientRect();
  const rx = parseFloat(style.borderRadius);
  return [
    createSvgElement("rect", { x, y, width, height, rx, fill: style.backgroundColor }),
    ...textElements,
  ];
}

/** The result omits the fonts, because a document with many frames needs them only once. @param {Player} player */
export function serializeFrameAsSvg({ controls, renderers }) {
  const { clientWidth: width, clientHeight: height } = controls.host;
  const svg = createSvgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
  svg.append(
    createSvgElement("rect", { width, height, fill: getComputedStyle(controls.host).backgroundColor }),
  );
  for (const renderer of renderers.values()) {
    const { x, y } = renderer.element.getBoundingClientRect();
    const group = createSvgElement("g", { transform: `translate(${x} ${y})` });
    group.append(...renderer.cloneSvg().childNodes);
    svg.append(group);
  }
  for (const element of controls.root.querySelectorAll(TEXT_SELECTOR))
    svg.append(...convertTextToSvg(element));
  return new XMLSerializer().serializeToString(svg);
}
