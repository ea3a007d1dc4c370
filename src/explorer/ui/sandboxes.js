// Sandboxes as a tree, and what their change sets come to.

import {elements, members} from './json-text.js';

/**
 * @import {Entry} from './table.js'
 * @typedef {{root: string, id: string, name: string, isPersisted: boolean, basis?: Sandbox,
 *   children: Sandbox[]}} Sandbox The root's id is empty.
 * @typedef {{op: string, object: string, attribute: string, value: string}} Command
 */

/** @param {Sandbox} sandbox */
export const changeSetsTopic = ({root, id}) => `SBChangeSets${root}${id}`;

/** The root, then all its sandboxes. @param {string} root @param {Entry[]} listed @returns {Sandbox[]} */
export function treeOf(root, listed) {
  /** @type {Sandbox} */
  const top = {root, id: '', name: root, isPersisted: true, children: []};
  /** @type {Sandbox[]} */
  const all = listed.map(({key, fields}) => ({
    root,
    id: key,
    name: String(fields.name ?? key),
    isPersisted: fields.persisted !== false,
    children: [],
  }));
  const byId = new Map(all.map((sandbox) => [sandbox.id.toLowerCase(), sandbox]));
  all.forEach((sandbox, at) => {
    const named = byId.get(String(listed[at].fields.basisSandbox).toLowerCase());
    // A list that was written by hand may hold a circle.
    sandbox.basis = named && !chainOf(named).includes(sandbox) ? named : top;
    sandbox.basis.children.push(sandbox);
  });
  return [top, ...all];
}

/** From the root down to the sandbox. @param {Sandbox} sandbox @returns {Sandbox[]} */
export const chainOf = (sandbox) => [...(sandbox.basis ? chainOf(sandbox.basis) : []), sandbox];

/** @param {string} changeSet @returns {Command[]} */
export function commandsOf(changeSet) {
  return elements(members(changeSet).get('commands') ?? '').map((text) => {
    const parts = members(text);
    const word = (/** @type {string} */ name) => {
      const written = parts.get(name) ?? '';
      return written.startsWith('"') ? String(JSON.parse(written)) : written;
    };
    return {
      op: word('op').toLowerCase() || 'set',
      object: `/${word('objectRef').split('/').filter(Boolean).join('/')}`,
      attribute: word('attributeId'),
      value: parts.get('value') ?? '',
    };
  });
}

/** No path has two slashes in a row, so these cannot clash. @param {Command} command */
export const targetOf = ({op, object, attribute}) => `${object}//${op}/${attribute}`;

/** An object and all those above it. @param {string} object */
const lineageOf = (object) =>
  object.split('/').map((_, at, steps) => steps.slice(0, at + 1).join('/') || '/');

/** The commands that no later one has overwritten or deleted, in their order. @param {Command[]} commands */
export function combine(commands) {
  const targets = new Set();
  const deleted = new Set();
  const kept = commands.toReversed().filter((command) => {
    const target = targetOf(command);
    if (targets.has(target)) return false;
    targets.add(target);
    if (deleted.size > 0 && lineageOf(command.object).some((object) => deleted.has(object))) return false;
    if (command.op === 'delete') deleted.add(command.object);
    return true;
  });
  return kept.reverse();
}
