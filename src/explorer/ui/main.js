// Starts the Explorer, and switches between the sign-in form and a session.

import {getText, messageOf, token} from './api.js';
import {mount, redraw} from './dom.js';
import {drafts, hasUnsavedEdits} from './draft.js';
import {Session} from './session.js';
import {Shell} from './shell.js';
import {redeem, signInForm, takeCode} from './sign-in.js';
import {applyTheme} from './theme.js';
import {loading} from './widgets.js';

/** @type {Shell | undefined} */
let shell;
let failure = '';
let isStarting = false;

function closeSession() {
  shell?.close();
  shell = undefined;
  document.querySelector('dialog')?.close();
}

/** @param {string} why */
function signOut(why = '') {
  closeSession();
  token.forget();
  drafts.clear();
  failure = why;
  redraw();
}

/** @param {string} [code] */
async function start(code) {
  closeSession();
  failure = '';
  isStarting = true;
  try {
    if (code !== undefined) await redeem(code);
    if (token.get()) shell = new Shell(new Session(JSON.parse(await getText('/_/whoami'))), () => signOut());
  } catch (error) {
    failure ||= messageOf(error);
  }
  isStarting = false;
  redraw();
}

/** @param {string} pasted */
function signIn(pasted) {
  token.set(pasted);
  return start();
}

token.addEventListener('refused', () =>
  signOut('afd does not accept the token. It is wrong, revoked or expired.'),
);

addEventListener('hashchange', () => {
  const code = takeCode();
  if (code === undefined) shell?.move();
  else start(code);
  redraw();
});

addEventListener('keydown', (event) => {
  const search = document.querySelector('main input[type=search]');
  const isTyping =
    event.target instanceof Element && event.target.matches('input:not([type=checkbox]), textarea');
  if (event.key !== '/' || isTyping || !(search instanceof HTMLInputElement)) return;
  event.preventDefault();
  search.focus();
  search.select();
});

addEventListener('beforeunload', (event) => {
  if (hasUnsavedEdits()) event.preventDefault();
});

applyTheme();
start(takeCode());
mount(
  /** @type {Element} */ (document.getElementById('app')),
  () => shell?.draw() ?? (isStarting ? loading() : signInForm(failure, signIn)),
);
// Ages and plots move on while nothing happens.
setInterval(redraw, 1000);
