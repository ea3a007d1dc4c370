// Edits a spec. Only a text whose plan is on the screen can be applied.

import {Problem, request} from './api.js';
import {h} from './dom.js';
import {elements, members} from './json-text.js';
import {badge, button, card, muted} from './widgets.js';

/**
 * @import {Child} from './dom.js'
 * @import {Draft} from './draft.js'
 * @typedef {{name: string, action: string, restarts: boolean, note: string,
 *   fields: Map<string, string>[]}} Plan
 */

/**
 * Reads the answer of /_/plan, and throws unless it is about the one service that is being edited.
 * @param {string} answer @param {string} name Empty for a new service. @returns {Plan}
 */
function planOf(answer, name) {
  const changes = elements(members(answer).get('changes') ?? '');
  const change = changes.length === 1 && JSON.parse(changes[0]);
  if (change.kind !== 'Service') throw new Problem(400, 'Give the spec of one service.');
  if (name && change.name !== name) throw new Problem(400, `Its Name must stay ${name}.`);
  if (!name && change.action !== 'created')
    throw new Problem(409, `The service ${change.name} already exists.`);
  return {...change, fields: elements(members(changes[0]).get('fields') ?? '').map(members)};
}

/** @param {Plan} plan */
function effectOf({action, restarts}) {
  if (action === 'created') return badge('Creates the service', 'busy');
  if (action === 'unchanged') return badge('Changes nothing in the swarm', 'idle');
  return restarts ? badge('Restarts its instances', 'warn') : badge('Restarts nothing', 'good');
}

/** @param {Map<string, string>} difference */
function differenceView(difference) {
  /** @param {string} tag @param {string} [text] */
  const side = (tag, text) => text !== 'null' && h(tag, {}, text);
  const field = h('code', {}, JSON.parse(difference.get('field') ?? ''));
  return h('li', {}, field, side('del', difference.get('from')), side('ins', difference.get('to')));
}

/** @param {Plan} plan */
const planView = (plan) => [
  h('div.about', {}, effectOf(plan), muted(plan.note)),
  h('ul.differences', {}, plan.fields.map(differenceView)),
];

/**
 * @param {string} name Empty for a new service.
 * @param {(name: string) => void} applied
 * @param {() => void} discard
 */
export function specEditor(name, applied, discard) {
  /** @type {{text: string, revision: number, plan: Plan} | undefined} */
  let planned;

  /** @param {Draft} draft */
  const makePlan = (draft) =>
    draft.attempt(async () => {
      const {text, revision} = draft;
      planned = undefined;
      const answer = await request('POST', '/_/plan', {body: text});
      planned = {text, revision, plan: planOf(await answer.text(), name)};
    });

  /** @param {Draft} draft @param {Plan} plan */
  const apply = (draft, plan) =>
    draft.attempt(async () => {
      await draft.write('AFDesiredStates', plan.name);
      applied(plan.name);
    });

  /** @param {Draft} draft @param {Child} conflict */
  return (draft, conflict = null) => {
    const plan = planned?.text === draft.text && planned.revision === draft.revision ? planned.plan : null;
    return h(
      'div.halves',
      {},
      card(
        'Spec',
        [
          draft.indentButton(),
          button('Discard', discard),
          button('Plan', () => makePlan(draft), {kind: plan ? '' : 'solid'}),
        ],
        h(
          'div.padded.stack',
          {},
          conflict,
          draft.editor('Spec', () => makePlan(draft)),
        ),
      ),
      card(
        'Plan',
        button('Apply', () => plan && apply(draft, plan), {kind: 'solid', disabled: !plan}),
        plan
          ? planView(plan)
          : h('p.padded.muted', {}, 'Press Plan, or Ctrl+Enter, to see what applying would change.'),
      ),
    );
  };
}
