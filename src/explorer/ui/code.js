// Shows JSON in colour.

import {h} from './dom.js';
import {indent, tokens} from './json-text.js';
import {memo} from './memo.js';
import {checkbox} from './widgets.js';

/** Longer text is left plain, since each token costs an element. */
const longestColoured = 50_000;
const indentItem = 'af-indent';

/** @param {string} text */
function coloured(text) {
  return tokens(text).map((token, at, all) => {
    if (!token.trim() || '[]{},:'.includes(token)) return token;
    const isName = (all[at + 1]?.trim() || all[at + 2]) === ':';
    return h('span', {class: isName ? 'member' : token.startsWith('"') ? 'string' : 'literal'}, token);
  });
}

const isIndented = () => localStorage.getItem(indentItem) === 'true';

export const indentSwitch = () =>
  checkbox('Indent', isIndented(), (on) => localStorage.setItem(indentItem, String(on)));

/** Makes a view of one text at a time. @param {string} label */
export function codeView(label) {
  const draw = memo((/** @type {string} */ written, /** @type {boolean} */ indents) => {
    const text = indents ? indent(written) : written;
    const content = text.length > longestColoured ? text : coloured(text);
    return h('pre.code', {tabindex: 0, role: 'group', 'aria-label': label}, content);
  });
  return (/** @type {string} */ text) => draw(text, isIndented());
}
