// A service's last revisions, to read and to go back to.

import {getText, url} from './api.js';
import {codeView, indentSwitch} from './code.js';
import {h} from './dom.js';
import {elements, members} from './json-text.js';
import {Resource} from './resource.js';
import {askToRollBack} from './service-actions.js';
import {button, card, chip, fault, loading, table, timeOfDay} from './widgets.js';

/**
 * @import {Service} from './services.js'
 * @typedef {{Revision: number, Time: string, Writer: string, Cause: string, spec: string}} Past
 */

/** Newest first. @param {string} name @returns {Promise<Past[]>} */
const loadHistory = async (name) =>
  elements(await getText(url`/_/services/${name}/history`))
    .map((text) => ({...JSON.parse(text), spec: members(text).get('Spec')}))
    .reverse();

/** @param {import('./session.js').Session} _ @param {string} name */
export function historyTab(_, name) {
  const history = new Resource(() => loadHistory(name));
  const code = codeView('Spec of the revision');
  let chosen = 0;

  /** @param {Service} service */
  function draw(service) {
    const all = history.at(service.Revision);
    if (!all) return fault(history.fault) || loading();
    const shown = all.find((past) => past.Revision === chosen) ?? all[0];
    /** @param {Past} past */
    const revision = ({Revision}) =>
      h(
        'span.badges',
        {},
        h(
          'button.pick',
          {type: 'button', 'aria-pressed': Revision === shown.Revision, onclick: () => (chosen = Revision)},
          Revision,
        ),
        Revision === service.Revision && chip('desired'),
        Revision === service.RunningRevision && chip('running'),
      );
    const revisions = table(
      [
        ['Revision', revision],
        ['Time', (past) => timeOfDay(Date.parse(past.Time))],
        ['By', (past) => past.Writer],
        ['Cause', (past) => past.Cause],
      ],
      all,
      (past) => past.Revision,
    );
    const mayGoBack = service.desired && shown.Revision !== service.Revision;
    return h(
      'div.halves',
      {},
      card('Revisions', null, revisions),
      card(
        `Revision ${shown.Revision}`,
        [indentSwitch(), mayGoBack && button('Roll back to this', () => askToRollBack(name, shown.Revision))],
        h('div.padded', {}, code(shown.spec)),
      ),
    );
  }

  return {draw};
}
