/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * Makes an element. Strings among the children stay text.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Resolves one of the theme's colours, for a canvas.
 * @param {"ink" | "faint" | "line" | "card" | "focus"} name
 */
export function themeColor(name) {
  const probe = document.head.appendChild(make("meta", {}));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** @param {number} pixels */
export function canvasFont(pixels) {
  return `${pixels}px ${getComputedStyle(document.body).fontFamily}`;
}

/**
 * Calls back when an element gets a new width, and not when only its height changes.
 * @param {Element} element
 * @param {() => void} callback
 */
export function onWidth(element, callback) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    // The callback changes heights, which an observer may not do in its own turn.
    requestAnimationFrame(callback);
  }).observe(element);
}

/**
 * Keeps a text that follows the pointer from shrinking again, which would move what the pointer is over.
 * @param {HTMLElement} element
 */
export function keepHeight(element) {
  element.style.minHeight = `${element.offsetHeight}px`;
}
