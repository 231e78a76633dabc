// Makes elements. Strings become text and never markup, so users' text is safe to pass.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
export function link(text, action) {
  const button = make("button", "link", text);
  button.onclick = action;
  return button;
}

/**
 * A cell that may be cut short, and shows all of its text under the pointer.
 * @param {string} className
 * @param {string} text
 */
export function cell(className, text) {
  const element = make("span", className, text);
  element.title = text;
  return element;
}

/** @param {string[][]} facts each a name and its value */
export const factList = (facts) =>
  make("dl", "", ...facts.flatMap(([name, fact]) => [make("dt", "", name), make("dd", "", fact)]));

/**
 * Scrolls the window as little as it can. Where not all parts fit, the later ones win.
 * @param {string[]} ids
 */
export function reveal(...ids) {
  for (const id of ids) byId(id).scrollIntoView({ block: "nearest" });
}
