// An edit of one value, which is written only over the revision that it began from.

import {messageOf, Problem, writeValue} from './api.js';
import {h} from './dom.js';
import {indent, syntaxFault} from './json-text.js';
import {button, fault, notice} from './widgets.js';

/** @import {Entry} from './table.js' */

/** Edits outlast a visit to another page. @type {Map<string, Draft>} */
export const drafts = new Map();

export const hasUnsavedEdits = () => [...drafts.values()].some((draft) => draft.isChanged);

export class Draft {
  failure = '';
  isBusy = false;
  #original;

  /** @param {{text: string, revision: number}} value The revision of a new key is 0. */
  constructor({text, revision}) {
    this.text = this.#original = text;
    this.revision = revision;
  }

  get isChanged() {
    return this.text !== this.#original;
  }

  /** Runs a step on valid JSON, and notes why it fails if it does. @param {() => unknown} step */
  async attempt(step) {
    if (this.isBusy) return;
    this.failure = syntaxFault(this.text);
    if (this.failure) return;
    this.isBusy = true;
    try {
      await step();
    } catch (error) {
      const conflict = this.revision ? 'Someone else has changed it since you began.' : 'It already exists.';
      const isConflict = error instanceof Problem && error.status === 412;
      this.failure = isConflict ? `Nothing was written. ${conflict}` : messageOf(error);
    }
    this.isBusy = false;
  }

  /** @param {string} topic @param {string} key */
  write(topic, key) {
    return writeValue(topic, key, this.revision, this.text);
  }

  indentButton() {
    return button('Indent', () => this.attempt(() => (this.text = indent(this.text))));
  }

  /** @param {string} label @param {() => unknown} submit On Ctrl+Enter. */
  editor(label, submit) {
    // A text area gives every line end as \n.
    const lineEnd = this.#original.includes('\r\n') ? '\r\n' : '\n';
    return [
      h('textarea.code', {
        'aria-label': label,
        spellcheck: 'false',
        autocapitalize: 'off',
        takesFocus: this.revision > 0,
        value: this.text.replaceAll('\r\n', '\n'),
        oninput: ({target}) => {
          this.text = target.value.replaceAll('\n', lineEnd);
          this.failure = '';
        },
        onkeydown: (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(),
      }),
      fault(this.failure),
    ];
  }

  /**
   * Tells of a write by someone else.
   * @param {Entry | undefined} stored
   * @param {import('./dom.js').Child} theirs
   */
  conflict(stored, theirs) {
    const isOvertaken = stored ? stored.revision > this.revision : this.revision > 0;
    if (!isOvertaken || this.isBusy) return null;
    const rebase = () => {
      this.revision = stored?.revision ?? 0;
      this.failure = '';
    };
    const news = stored ? `${stored.writer} has written revision ${stored.revision}` : 'It has been deleted';
    return notice(
      'warn',
      h('p', {}, `${news} since you began.`),
      stored && theirs,
      button('Keep my edit', rebase),
    );
  }
}
