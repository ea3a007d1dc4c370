// One topic's entries, in the order of their keys.

/** @import {Change} from './events.js' */

export class Entry {
  key = '';
  text = '';
  revision = 0;
  time = 0;
  writer = '';
  /** @type {any} */
  #parsed;

  /** @param {Change} change @param {number} longest How much of the value to keep. */
  set(change, longest) {
    this.key = change.key;
    // A copy, since a slice keeps all of the network's buffer alive.
    this.text = JSON.parse(JSON.stringify(change.text.slice(0, longest)));
    this.revision = change.revision;
    this.time = change.time;
    this.writer = change.writer;
    this.#parsed = undefined;
  }

  /** The members of the value, to read only. A value that is no object has none. */
  get fields() {
    return (this.#parsed ??= this.text.startsWith('{') ? JSON.parse(this.text) : {});
  }
}

export class Table {
  /** @type {Map<string, Entry>} */
  #byKey = new Map();
  /** @type {Entry[]} */
  #ordered = [];
  /** @type {Set<Entry>} */
  #added = new Set();
  #hasDeleted = false;
  #hasChanged = false;
  #longest;

  constructor(longest = Infinity) {
    this.#longest = longest;
  }

  /** @param {string} key */
  get(key) {
    return this.#byKey.get(key);
  }

  /** @param {Change} change A put or a delete. */
  apply(change) {
    let entry = this.#byKey.get(change.key);
    this.#hasChanged = true;
    if (change.kind === 'put') {
      if (!entry) {
        entry = new Entry();
        this.#byKey.set(change.key, entry);
        this.#added.add(entry);
      }
      entry.set(change, this.#longest);
    } else if (entry) {
      this.#byKey.delete(change.key);
      if (!this.#added.delete(entry)) this.#hasDeleted = true;
    }
  }

  /** The same array for as long as nothing changes. */
  get entries() {
    if (!this.#hasChanged) return this.#ordered;
    const kept = this.#hasDeleted
      ? this.#ordered.filter((each) => this.get(each.key) === each)
      : this.#ordered;
    this.#ordered = kept.concat([...this.#added]);
    // The sort merges runs, so it is linear when few keys are new.
    if (this.#added.size > 0) this.#ordered.sort((a, b) => (a.key < b.key ? -1 : 1));
    this.#added.clear();
    this.#hasChanged = this.#hasDeleted = false;
    return this.#ordered;
  }
}
