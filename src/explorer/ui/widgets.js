// The small parts that pages are made of.

import {h} from './dom.js';
import {ago, clock, count} from './format.js';
import {icon} from './icons.js';
import {href} from './route.js';
import {toneOf} from './services.js';

/**
 * @import {Child, Children} from './dom.js'
 * @import {IconName} from './icons.js'
 * @import {Tone} from './services.js'
 * @typedef {{draw: () => Child, close?: () => void, go?: (steps: string[]) => void}} Page With `go`, it stays
 *   open as the address moves within its section.
 */

/** @param {Child} title @param {Children} more */
export const heading = (title, ...more) => h('header.heading', {}, h('h1', {tabindex: -1}, title), more);

/** @param {Children} children */
export const atEnd = (...children) => h('div.at-end', {}, children);

/** @param {string} title @param {Child} tools @param {Children} body */
export const card = (title, tools, ...body) =>
  h(
    'section.card',
    {key: title, 'aria-label': title},
    h('header', {}, h('h2', {}, title), atEnd(tools)),
    body,
  );

/** @param {string} word @param {Tone} tone */
export const badge = (word, tone = toneOf(word)) => h('span.badge', {class: tone}, word);

/** @param {Child} text */
export const chip = (text) => h('span.chip', {}, text);

/** @param {Children} text */
export const muted = (...text) => h('span.muted', {}, text);

/** @param {Tone} tone @param {Children} text */
export const notice = (tone, ...text) =>
  h('div.notice', {class: tone, role: tone === 'bad' ? 'alert' : 'status'}, text);

/** @param {string} message Nothing is drawn for an empty one. */
export const fault = (message) => message && notice('bad', message);

/** @param {IconName} picture @param {string} title @param {Children} text */
export const blank = (picture, title, ...text) =>
  h('div.blank', {}, icon(picture), h('p.title', {}, title), h('p', {}, text));

/** @param {string} what @param {string} topic */
export const forbidden = (what, topic) =>
  blank('lock', `This token may not see ${what}`, 'It needs the right to read ', h('code', {}, topic), '.');

export const loading = () => h('p.loading', {role: 'status'}, 'Loading…');

/**
 * @param {Child} label
 * @param {() => unknown} onclick
 * @param {{kind?: string, disabled?: boolean}} options
 */
export const button = (label, onclick, {kind = '', disabled = false} = {}) =>
  h('button.button', {type: 'button', class: kind, disabled, onclick}, label);

/** @param {string} name */
export const serviceLink = (name) => h('a.name', {href: href('services', name)}, name);

/** @param {number} time */
export const timeAgo = (time) =>
  Number.isFinite(time) && h('time', {title: clock(time, 0)}, ago(time, Date.now()));

/** @param {number} time */
export const timeOfDay = (time) => h('time', {title: clock(time, 0)}, clock(time, Date.now()));

/** @param {[string, Child][]} pairs Those without a value are left out. */
export const facts = (pairs) =>
  h(
    'dl.facts',
    {},
    pairs.map(
      ([name, value]) =>
        (value || value === 0) && h('div', {key: name}, h('dt', {}, name), h('dd', {}, value)),
    ),
  );

/** @param {string} label @param {string} value @param {(text: string) => void} set */
export const searchBox = (label, value, set) =>
  h(
    'label.search',
    {},
    icon('search'),
    h('input', {
      type: 'search',
      'aria-label': label,
      'aria-keyshortcuts': '/',
      placeholder: label,
      spellcheck: 'false',
      value,
      oninput: ({target}) => set(target.value),
    }),
  );

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} set */
export const checkbox = (label, checked, set) =>
  h(
    'label.check',
    {},
    h('input', {type: 'checkbox', checked, oninput: ({target}) => set(target.checked)}),
    label,
  );

/**
 * @template Value
 * @param {string} label @param {[string, Value][]} options
 * @param {Value} chosen @param {(value: Value) => void} set
 */
export const choice = (label, options, chosen, set) =>
  h(
    'div.choice',
    {role: 'group', 'aria-label': label},
    options.map(([name, value]) =>
      h('button', {type: 'button', 'aria-pressed': value === chosen, onclick: () => set(value)}, name),
    ),
  );

/**
 * @template Row
 * @param {[title: string, cell: (row: Row) => Child, classes?: string][]} columns
 * @param {Row[]} rows @param {(row: Row) => string | number} keyOf
 */
export function table(columns, rows, keyOf) {
  const titles = columns.map(([title, , classes]) => h('th', {scope: 'col', class: classes}, title));
  const cells = (/** @type {Row} */ row) =>
    columns.map(([, cell, classes]) => h('td', {class: classes}, cell(row)));
  return h(
    'div.scrolls',
    {},
    h(
      'table',
      {},
      h('thead', {}, h('tr', {}, titles)),
      h(
        'tbody',
        {},
        rows.map((row) => h('tr', {key: keyOf(row)}, cells(row))),
      ),
    ),
  );
}

/** Shows a long list a part at a time. */
export class Pager {
  #step;
  #most;

  constructor(step = 100) {
    this.#step = this.#most = step;
  }

  /** @template Item @param {Item[]} items @param {(part: Item[]) => Child} show */
  draw(items, show) {
    const left = items.length - this.#most;
    const more = () => (this.#most += this.#step);
    return [
      show(items.slice(0, this.#most)),
      left > 0 && h('footer.more', {}, button('Show more', more), muted(`${count(left)} not shown`)),
    ];
  }
}
