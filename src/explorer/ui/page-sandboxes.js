// Each root's sandboxes as a tree, and the changes of one of them.

import {h} from './dom.js';
import {count, plural} from './format.js';
import {members} from './json-text.js';
import {memo} from './memo.js';
import {Mirror} from './mirror.js';
import {href} from './route.js';
import {chainOf, changeSetsTopic, combine, commandsOf, targetOf, treeOf} from './sandboxes.js';
import {blank, card, chip, forbidden, heading, loading, muted, Pager, table, timeOfDay} from './widgets.js';

/**
 * @import {Command, Sandbox} from './sandboxes.js'
 * @import {Entry} from './table.js'
 */

const listPrefix = 'SBMgmtList';

/**
 * So that a new change set does not have all the others read again.
 * @type {WeakMap<Entry, {revision: number, commands: Command[]}>}
 */
const known = new WeakMap();

/** @param {Entry} entry */
function commandsIn(entry) {
  let found = known.get(entry);
  if (found?.revision !== entry.revision) {
    known.set(entry, (found = {revision: entry.revision, commands: commandsOf(entry.text)}));
  }
  return found.commands;
}

/** @param {Entry[][]} layers */
const combined = (...layers) => combine(layers.flat().flatMap(commandsIn));

/** @param {Entry[][]} layers */
const valuesOf = (...layers) =>
  new Map(combined(...layers).map((command) => [targetOf(command), command.value]));

/** @param {string} text */
const short = (text) => (text.length > 300 ? `${text.slice(0, 300)}…` : text);

/** @param {Command} command */
const placeOf = ({object, attribute}) => object + (attribute && `#${attribute}`);

/** @param {Command[]} commands @param {Map<string, string>} basis */
function changeTable(commands, basis) {
  /** @param {Command} command */
  const before = (command) => {
    const value = command.op === 'set' && basis.get(targetOf(command));
    return value ? h('del', {}, short(value)) : muted('–');
  };
  /** @param {Command} command */
  const after = ({op, value}) =>
    op === 'delete' ? h('del', {}, 'deleted') : h('ins', {}, op === 'create' ? 'created' : short(value));
  return table(
    [
      ['Target', (command) => h('code', {}, placeOf(command)), 'wraps'],
      ['In the basis', before, 'wraps'],
      ['Here', after, 'wraps'],
    ],
    commands,
    targetOf,
  );
}

/** @param {Entry[]} entries @param {string} topic */
function changeSetTable(entries, topic) {
  /** @param {Entry} entry */
  const targets = (entry) => {
    const commands = commandsIn(entry);
    return [
      h('code', {}, commands.slice(0, 3).map(placeOf).join(', ')),
      commands.length > 3 && muted(` and ${count(commands.length - 3)} more`),
    ];
  };
  /** @param {Entry} entry */
  const sender = ({text}) => short(members(text).get('sender') ?? '').replace(/^"(.*)"$/, '$1');
  return table(
    [
      ['Id', ({key}) => h('a.name', {href: href('topics', topic, key)}, key.replace(/^0+(?=.)/, ''))],
      ['Time', ({time}) => timeOfDay(time)],
      ['Sender', sender],
      ['Targets', targets, 'prose'],
    ],
    entries,
    ({key}) => key,
  );
}

/** @param {import('./session.js').Session} session @param {string[]} chosen Its root and id. */
export function sandboxesPage(session, chosen) {
  const mirror = new Mirror(['SBChangeSets*']);
  const changes = memo(combined);
  const basisValues = memo(valuesOf);
  const changePager = new Pager();
  const logPager = new Pager(25);

  /** @param {Sandbox} sandbox */
  const entriesOf = (sandbox) => mirror.table(changeSetsTopic(sandbox)).entries;

  /** @param {Sandbox} sandbox @param {Sandbox} shown @returns {import('./dom.js').Tag} */
  const branch = (sandbox, shown) =>
    h(
      'li',
      {key: changeSetsTopic(sandbox)},
      h(
        'a',
        {href: href('sandboxes', sandbox.root, sandbox.id), 'aria-current': sandbox === shown && 'page'},
        h('span', {}, sandbox.id || sandbox.root),
        entriesOf(sandbox).length > 0 &&
          h('span.chip', {title: 'Change sets'}, count(entriesOf(sandbox).length)),
      ),
      sandbox.children.length > 0 &&
        h(
          'ul',
          {},
          sandbox.children.map((child) => branch(child, shown)),
        ),
    );

  /** @param {Sandbox} sandbox */
  function details(sandbox) {
    const topic = changeSetsTopic(sandbox);
    if (!session.mayRead(topic)) return forbidden('its changes', topic);
    if (!mirror.isSynced) return loading();
    const above = chainOf(sandbox).slice(0, -1);
    const hidden = above.map(changeSetsTopic).filter((each) => !session.mayRead(each));
    const entries = entriesOf(sandbox);
    const commands = changes(entries);
    const basis = basisValues(...(hidden.length > 0 ? [] : above.map(entriesOf)));
    const traits = [
      chip(sandbox.basis ? `on ${sandbox.basis.id || sandbox.root}` : 'root'),
      !sandbox.isPersisted && chip('volatile'),
      muted(plural(commands.length, 'change')),
    ];
    return [
      card(
        sandbox.name,
        traits,
        hidden.length > 0 &&
          h('p.padded.muted', {}, `The basis is not shown: this token may not read ${hidden[0]}.`),
        commands.length > 0
          ? changePager.draw(commands, (part) => changeTable(part, basis))
          : blank('sandboxes', 'No changes'),
      ),
      entries.length > 0 &&
        card(
          'Change sets',
          null,
          logPager.draw(entries.toReversed(), (part) => changeSetTable(part, topic)),
        ),
    ];
  }

  function content() {
    const lists = [...session.topics.values()].filter(({name}) => name.startsWith(listPrefix));
    if (lists.length === 0) {
      return session.viewer.Role
        ? blank(
            'sandboxes',
            'No sandboxes',
            'They appear once the sandbox manager, ',
            h('code', {}, 'af-sandbox'),
            ', runs.',
          )
        : blank(
            'lock',
            'This token sees no sandboxes',
            'There are none, or it may not read ',
            h('code', {}, 'SBMgmtList*'),
            '.',
          );
    }
    const trees = lists.map(({name}) => treeOf(name.slice(listPrefix.length), session.entries(name)));
    const [root, id = ''] = chosen;
    const shown = trees.flat().find((each) => each.root === root && each.id === id) ?? trees[0][0];
    return h(
      'div.with-aside',
      {},
      h(
        'nav.card.tree',
        {'aria-label': 'Sandboxes'},
        h(
          'ul',
          {},
          trees.map(([top]) => branch(top, shown)),
        ),
      ),
      h('div.stack', {}, details(shown)),
    );
  }

  return {
    draw: () => [heading('Sandboxes'), content()],
    go: (/** @type {string[]} */ steps) => (chosen = steps),
    close: () => mirror.close(),
  };
}
