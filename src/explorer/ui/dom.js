// Draws descriptions of elements into the document. Elements that stay are kept, with their focus, selection
// and scroll position. Nothing is ever parsed as markup.

/**
 * Attributes, and: `key`, which tells siblings apart; `on...` handlers; `style`, an object; `value` and
 * `checked`; `takesFocus`, as it appears; and `drawn`, which gets the element after each drawing.
 * @typedef {{[name: string]: unknown, key?: string | number, style?: Record<string, string>,
 *   drawn?: (element: HTMLElement) => unknown, oninput?: (event: {target: HTMLInputElement}) => unknown,
 *   onclick?: (event: MouseEvent) => unknown, onkeydown?: (event: KeyboardEvent) => unknown,
 *   onsubmit?: (event: SubmitEvent & {target: HTMLFormElement}) => unknown,
 *   onscroll?: (event: {target: HTMLElement}) => unknown}} Props
 * @typedef {Tag | string | number | false | null | undefined} Leaf
 * @typedef {Leaf | Children} Child
 * @typedef {Child[]} Children
 */

const svgNames = new Set(['svg', 'path']);
const notAttributes = new Set(['key', 'class', 'takesFocus', 'drawn']);
/** Changes that nobody waits for are drawn at most this often, in milliseconds. */
const calmPace = 100;

/** A class, so that no value out of JSON can pass for one. */
export class Tag {
  /** @param {string} selector @param {Props} props @param {Children} children */
  constructor(selector, props, children) {
    this.selector = selector;
    this.props = props;
    this.children = children;
    this.identity = `${selector}#${props.key ?? ''}`;
  }
}

/** @param {string} selector As in `div.card.wide`. @param {Props} props @param {Children} children */
export const h = (selector, props = {}, ...children) => new Tag(selector, props, children);

/** @type {WeakMap<Node, Tag>} */
const drawnAs = new WeakMap();
/** @type {Set<() => void>} */
const painters = new Set();
let isFrameDue = false;
let isTimerSet = false;

/** Draws at the next frame. Event handlers need not call it. */
export function redraw() {
  if (isFrameDue) return;
  isFrameDue = true;
  requestAnimationFrame(() => {
    isFrameDue = false;
    painters.forEach((paint) => paint());
  });
}

export function redrawSoon() {
  if (isTimerSet) return;
  isTimerSet = true;
  setTimeout(() => {
    isTimerSet = false;
    redraw();
  }, calmPace);
}

/**
 * Keeps an element showing a view, until the result is called.
 * @param {Element} root
 * @param {() => Child} view
 */
export function mount(root, view) {
  const paint = () => drawChildren(root, [view()]);
  painters.add(paint);
  paint();
  return () => painters.delete(paint);
}

/** @param {Children} children @param {(Tag | string)[]} flat */
function flatten(children, flat = []) {
  for (const child of children) {
    if (Array.isArray(child)) flatten(child, flat);
    else if (child instanceof Tag) flat.push(child);
    else if (child || child === 0)
      flat.push(typeof child === 'object' ? JSON.stringify(child) : String(child));
  }
  return flat;
}

/** @param {Tag | string} child */
function create(child) {
  if (typeof child === 'string') return document.createTextNode('');
  const [name] = child.selector.split('.');
  return svgNames.has(name)
    ? document.createElementNS('http://www.w3.org/2000/svg', name)
    : document.createElement(name);
}

/** @param {Element} parent @param {Children} children */
function drawChildren(parent, children) {
  /** @type {Map<string | undefined, ChildNode[]>} */
  const spare = new Map();
  for (let node = parent.lastChild; node; node = node.previousSibling) {
    const identity = drawnAs.get(node)?.identity;
    if (!spare.get(identity)?.push(node)) spare.set(identity, [node]);
  }
  const wanted = flatten(children);
  const nodes = wanted.map(
    (child) => spare.get(child instanceof Tag ? child.identity : undefined)?.pop() ?? create(child),
  );
  spare.forEach((left) => left.forEach((node) => node.remove()));
  let next = parent.firstChild;
  nodes.forEach((node, index) => {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    const child = wanted[index];
    if (child instanceof Tag) drawElement(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  });
}

/** @param {HTMLElement} element @param {Tag} tag */
function drawElement(element, tag) {
  const before = drawnAs.get(element);
  if (before === tag) return;
  drawnAs.set(element, tag);
  if (!before || before.props.class !== tag.props.class) {
    const classes = [...tag.selector.split('.').slice(1), tag.props.class].filter(Boolean);
    setProp(element, 'class', classes.join(' ') || null);
  }
  for (const name of Object.keys({...before?.props, ...tag.props})) {
    if (!notAttributes.has(name) && before?.props[name] !== tag.props[name]) {
      setProp(element, name, tag.props[name]);
    }
  }
  drawChildren(element, tag.children);
  const {drawn, takesFocus} = tag.props;
  if (takesFocus && !before) element.focus();
  if (drawn) queueMicrotask(() => drawn(element));
}

/** @param {HTMLElement} element @param {string} name @param {unknown} value */
function setProp(element, name, value) {
  if (name.startsWith('on')) {
    Reflect.set(element, name, typeof value === 'function' ? redrawing(value) : null);
  } else if (name === 'style') {
    // The content security policy forbids the attribute, and allows this.
    Object.assign(element.style, value);
  } else if (name === 'value' || name === 'checked') {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
  } else if (name.startsWith('aria-') ? value === undefined : !value && value !== 0 && value !== '') {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

/** @param {Function} handler */
function redrawing(handler) {
  return (/** @type {Event} */ event) => {
    const result = handler(event);
    redraw();
    if (result instanceof Promise) result.finally(redraw);
  };
}
