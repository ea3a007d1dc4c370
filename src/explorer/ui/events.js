// Turns the lines of /_/events into listings and whole transactions. It does no I/O.

import {members} from './json-text.js';

/**
 * @typedef {object} Change
 * @property {string} kind `put`, `delete` or `drop`.
 * @property {string} topic
 * @property {string} key
 * @property {string} text The value as written, but for line breaks.
 * @property {number} revision
 * @property {number} time
 * @property {string} writer
 *
 * @typedef {object} Listener
 * @property {() => void} [listing] The present entries follow, in place of all that is known.
 * @property {(change: Change) => void} [listed]
 * @property {() => void} [synced]
 * @property {(change: Change) => void} changed
 */

/** @param {string} kind @param {string} data @returns {Change} */
function changeOf(kind, data) {
  const parts = members(data);
  const string = (/** @type {string} */ name) => JSON.parse(parts.get(name) ?? '""');
  return {
    kind,
    topic: string('topic'),
    key: string('key'),
    text: parts.get('value') ?? '',
    revision: Number(parts.get('revision')),
    time: Date.parse(string('time')),
    writer: string('writer'),
  };
}

export class EventReader {
  /** Where to resume. Empty until a listing is complete. */
  cursor = '';
  #listener;
  #fields = {id: '', event: '', data: ''};
  /** @type {Change[]} */
  #held = [];

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  /** A new answer begins. A transaction that broke off is sent again whole. */
  begin() {
    this.#fields = {id: '', event: '', data: ''};
    this.#held = [];
    if (!this.cursor) this.#listener.listing?.();
  }

  /** @param {string} line */
  line(line) {
    const name = line.slice(0, line.indexOf(':'));
    if (name === 'id' || name === 'event' || name === 'data')
      this.#fields[name] = line.slice(name.length + 2);
    else if (line === '' && this.#fields.event) this.#dispatch();
  }

  #dispatch() {
    const {id, event, data} = this.#fields;
    this.#fields = {id: '', event: '', data: ''};
    if (event === 'list-again') {
      this.cursor = '';
      this.begin();
    } else if (event === 'synced') {
      this.cursor = id;
      this.#listener.synced?.();
    } else if (!this.cursor) {
      this.#listener.listed?.(changeOf(event, data));
    } else {
      this.#held.push(changeOf(event, data));
      if (!id) return;
      this.cursor = id;
      for (const change of this.#held.splice(0)) this.#listener.changed(change);
    }
  }
}
