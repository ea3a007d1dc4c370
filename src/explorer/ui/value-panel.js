// One key of a topic: its value as written, and the means to change it.

import {getValue, writeValue} from './api.js';
import {codeView, indentSwitch} from './code.js';
import {ask, field} from './dialog.js';
import {h} from './dom.js';
import {Draft, drafts} from './draft.js';
import {Resource} from './resource.js';
import {href} from './route.js';
import {atEnd, blank, button, fault, loading, muted, timeAgo} from './widgets.js';

/**
 * @import {Child} from './dom.js'
 * @import {Table} from './table.js'
 * @typedef {(table: Table) => Child} Panel
 */

/** @param {string} title @param {Child} tools @param {Child[]} body */
const frame = (title, tools, ...body) =>
  h(
    'section.card.value',
    {'aria-label': 'Value'},
    h('header', {}, h('h2', {}, title), atEnd(tools)),
    h('div.padded.stack', {}, body),
  );

/** @param {Draft} draft @param {() => void} cancel @param {() => unknown} save */
const editing = (draft, cancel, save) => [
  draft.indentButton(),
  button('Cancel', cancel),
  button('Save', save, {kind: 'solid'}),
];

/** @param {string} topic @param {string} key @param {number} revision */
const askToDelete = (topic, key, revision) =>
  ask({
    title: `Delete ${key}`,
    body: h(
      'p',
      {},
      topic.toLowerCase() === 'internaltopics' ? 'This removes the topic, with all its values. ' : '',
      `It is deleted only if it is still at revision ${revision}.`,
    ),
    verb: 'Delete',
    isDangerous: true,
    act: () => writeValue(topic, key, revision, null),
  });

/** @param {string} topic @param {string} key @returns {Panel} */
export function valuePanel(topic, key) {
  const id = href('topics', topic.toLowerCase(), key);
  const stored = new Resource(() => getValue(topic, key));
  const code = codeView('Stored value');
  const cancel = () => drafts.delete(id);

  return (table) => {
    const entry = table.get(key);
    const value = entry && stored.at(entry.revision);
    const draft = drafts.get(id);
    if (draft) {
      const save = () => draft.attempt(() => draft.write(topic, key).then(cancel));
      const conflict = draft.conflict(entry, value && code(value.text));
      return frame(key, editing(draft, cancel, save), conflict, draft.editor('Value', save));
    }
    if (!entry) return frame(key, null, blank('topics', 'This key is not there'));
    if (!value) return frame(key, null, fault(stored.fault) || loading());
    return frame(
      key,
      [
        indentSwitch(),
        button('Delete', () => askToDelete(topic, key, value.revision), {kind: 'danger'}),
        button('Edit', () => drafts.set(id, new Draft(value))),
      ],
      muted(`Revision ${entry.revision}, by ${entry.writer}, `, timeAgo(entry.time)),
      fault(stored.fault),
      code(value.text),
    );
  };
}

/**
 * @param {string} topic
 * @param {(key: string) => void} done Gets no key if it is called off.
 * @returns {Panel}
 */
export function newValuePanel(topic, done) {
  const id = href('topics', topic.toLowerCase());
  const draft = drafts.get(id) ?? new Draft({text: '{}', revision: 0});
  drafts.set(id, draft);
  let key = '';

  /** @param {string} written */
  function leave(written) {
    drafts.delete(id);
    done(written);
  }

  const save = () =>
    draft.attempt(async () => {
      if (!key) throw new Error('Give it a key.');
      await draft.write(topic, key);
      leave(key);
    });

  return () =>
    frame(
      'New key',
      editing(draft, () => leave(''), save),
      field('Key', {value: key, takesFocus: true, oninput: ({target}) => (key = target.value)}),
      draft.editor('Value', save),
    );
}
