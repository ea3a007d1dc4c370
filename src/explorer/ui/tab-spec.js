// A service's spec as written, and its editor.

import {getValue} from './api.js';
import {codeView, indentSwitch} from './code.js';
import {h} from './dom.js';
import {Draft, drafts} from './draft.js';
import {Resource} from './resource.js';
import {href} from './route.js';
import {specEditor} from './spec-editor.js';
import {blank, button, card, fault, loading, muted} from './widgets.js';

/** @param {import('./session.js').Session} _ @param {string} name */
export function specTab(_, name) {
  const id = href('services', name);
  const stored = new Resource(() => getValue('AFDesiredStates', name));
  const code = codeView('Stored spec');
  const discard = () => drafts.delete(id);
  const editor = specEditor(name, () => discard() && location.assign(id), discard);

  /** @param {import('./services.js').Service} service */
  function draw({desired}) {
    const value = desired && stored.at(desired.revision);
    const draft = drafts.get(id);
    if (draft) return editor(draft, draft.conflict(desired, value && code(value.text)));
    if (!desired) return blank('services', 'It has no desired state');
    if (!value) return fault(stored.fault) || loading();
    return card(
      'Spec',
      [
        muted(`Revision ${value.revision}`),
        indentSwitch(),
        button('Edit', () => drafts.set(id, new Draft(value)), {kind: 'solid'}),
      ],
      h('div.padded.stack', {}, fault(stored.fault), code(value.text)),
    );
  }

  return {draw};
}
