// Gets a token: from the code in a link of `afctl ui`, or from a form.

import {Problem, request, token, url} from './api.js';
import {field} from './dialog.js';
import {h} from './dom.js';
import {fault} from './widgets.js';

/** Takes the code out of the address, so that it stays in no history or bookmark. */
export function takeCode() {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code !== undefined) history.replaceState(null, '', location.pathname);
  return code;
}

/** @param {string} code */
export async function redeem(code) {
  // A refusal is of the code, and must not count against a token from before.
  token.forget();
  const response = await request('POST', url`/_/sign-in/${code}`).catch((error) => {
    const isSpent = error instanceof Problem && error.status === 401;
    throw isSpent
      ? new Problem(401, 'This link has been used, or has expired. Run afctl ui for a new one.')
      : error;
  });
  token.set((await response.json()).Token);
}

/** @param {string} failure @param {(token: string) => unknown} signIn */
export function signInForm(failure, signIn) {
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  function onsubmit(event) {
    event.preventDefault();
    return signIn(String(new FormData(event.target).get('token')).trim());
  }

  return h(
    'main.sign-in',
    {},
    h(
      'form.card.stack',
      {onsubmit},
      h('h1.brand', {}, h('img', {src: 'icon.svg', alt: ''}), 'AF Explorer'),
      h(
        'p.muted',
        {},
        'Open the link that ',
        h('code', {}, 'afctl ui'),
        ' prints, or paste a token. It is kept until this tab is closed.',
      ),
      // A header can carry no other characters.
      field('Token', {type: 'password', name: 'token', required: true, pattern: '[ -~]+', takesFocus: true}),
      fault(failure),
      h('button.button.solid', {}, 'Sign in'),
    ),
  );
}
