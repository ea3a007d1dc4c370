// Asks before something is done, and stays open to say why if that fails.

import {messageOf} from './api.js';
import {h, mount, redraw} from './dom.js';
import {button, fault} from './widgets.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {import('./dom.js').Child} body Text, and fields with names.
 * @property {string} verb
 * @property {boolean} [isDangerous]
 * @property {(form: FormData) => Promise<unknown>} act
 */

/** @param {string} label @param {import('./dom.js').Props} props */
export const field = (label, props) =>
  h('label.field', {}, label, h('input', {autocomplete: 'off', spellcheck: 'false', ...props}));

/** @param {Question} question */
export function ask({title, body, verb, isDangerous = false, act}) {
  const dialog = document.body.appendChild(document.createElement('dialog'));
  let failure = '';
  let isBusy = false;

  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await act(new FormData(event.target));
      dialog.close();
    } catch (error) {
      failure = messageOf(error);
    }
    isBusy = false;
  }

  const unmount = mount(dialog, () =>
    h(
      'form.stack',
      {onsubmit},
      h('h2', {}, title),
      body,
      fault(failure),
      h(
        'div.at-end',
        {},
        button('Cancel', () => dialog.close()),
        h('button.button', {class: isDangerous ? 'danger solid' : 'solid', 'aria-busy': isBusy}, verb),
      ),
    ),
  );
  dialog.ariaLabel = title;
  dialog.onclose = () => {
    unmount();
    dialog.remove();
    redraw();
  };
  dialog.showModal();
}
