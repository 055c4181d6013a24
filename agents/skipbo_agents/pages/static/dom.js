/** Build an element. Strings among the children are added as text, never as markup. */
export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export const byId = (id) => document.getElementById(id);

export const percent = (chance) => `${Math.round(100 * chance)}%`;

/** Whether a key press is meant for the page, and not for a field, a dialog or the browser. */
export function isShortcut(event) {
  const inField = event.target.matches("select, input[type=number]");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !inField && !modified && !document.querySelector("dialog[open]");
}
