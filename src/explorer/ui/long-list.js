// A list box of any length, of which only the rows in view are in the document.

import {h, redraw} from './dom.js';

const rowHeight = 32;
/** Browsers cut off higher elements, so a longer list scrolls faster instead. */
const highest = 8_000_000;

/** @param {number} length @param {number} view Its height. */
function scaleOf(length, view) {
  const height = Math.min(length * rowHeight, highest);
  return {height, speed: height > view ? (length * rowHeight - view) / (height - view) : 1};
}

/**
 * Which rows to draw, and where the first goes.
 * @param {number} length
 * @param {number} view
 * @param {number} scrolled
 */
export function windowOf(length, view, scrolled) {
  const {height, speed} = scaleOf(length, view);
  const top = Math.max(0, Math.min(scrolled, height - view));
  // The spare rows cover the frame between a scroll and its drawing.
  const spare = 8;
  const first = Math.max(0, Math.floor((top * speed) / rowHeight) - spare);
  const end = Math.min(length, Math.ceil((top * speed + view) / rowHeight) + spare);
  return {height, first, end, offset: top - top * speed + first * rowHeight};
}

/**
 * The nearest scroll position that shows a row.
 * @param {number} index
 * @param {number} length
 * @param {number} view
 * @param {number} scrolled
 */
export function scrollFor(index, length, view, scrolled) {
  const {speed} = scaleOf(length, view);
  return Math.min((index * rowHeight) / speed, Math.max(scrolled, ((index + 1) * rowHeight - view) / speed));
}

/** @template {{key: string}} Item */
export class LongList {
  #view = 600;
  #scrolled = 0;
  #mustReveal = true;
  #options;

  /**
   * @param {{label: string, row: (item: Item) => import('./dom.js').Child, select: (key: string) => void}}
   * options
   */
  constructor(options) {
    this.#options = options;
  }

  /** Scrolls to the selected row, or without one to the top. */
  reveal() {
    this.#mustReveal = true;
  }

  /** @param {Item[]} items @param {string} selected */
  draw(items, selected) {
    const {label, row, select} = this.#options;
    const {height, first, end, offset} = windowOf(items.length, this.#view, this.#scrolled);
    const shown = items.slice(first, end);
    const place = () => items.findIndex((item) => item.key === selected);

    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const page = Math.floor(this.#view / rowHeight);
      const steps = {
        ArrowDown: 1,
        ArrowUp: -1,
        PageDown: page,
        PageUp: -page,
        End: Infinity,
        Home: -Infinity,
      };
      const step = Reflect.get(steps, event.key);
      if (!step || items.length === 0) return;
      event.preventDefault();
      // Noted here too, since another key may come before the next drawing.
      selected = items[Math.max(0, Math.min(items.length - 1, place() + step))].key;
      select(selected);
      this.reveal();
    };

    /** @param {HTMLElement} element */
    const drawn = (element) => {
      if (this.#mustReveal)
        element.scrollTop = scrollFor(place(), items.length, element.clientHeight, element.scrollTop);
      this.#mustReveal = false;
      if (this.#view !== element.clientHeight || this.#scrolled !== element.scrollTop) redraw();
      this.#view = element.clientHeight;
      this.#scrolled = element.scrollTop;
    };

    const rows = shown.map((item, at) =>
      h(
        'div.row',
        {
          key: item.key,
          role: 'option',
          id: `row-${first + at}`,
          style: {height: `${rowHeight}px`},
          'aria-selected': item.key === selected,
          'aria-posinset': first + at + 1,
          'aria-setsize': items.length,
          onclick: () => select(item.key),
        },
        row(item),
      ),
    );
    const active = rows.find((each) => each.props.key === selected);
    return h(
      'div.long-list',
      {
        role: 'listbox',
        tabindex: 0,
        'aria-label': label,
        'aria-activedescendant': active?.props.id,
        onscroll: ({target}) => (this.#scrolled = target.scrollTop),
        onkeydown,
        drawn,
      },
      h('div.all', {style: {height: `${height}px`}}, h('div', {style: {translate: `0 ${offset}px`}}, rows)),
    );
  }
}
