// A copy of some topics that one stream of events keeps current.

import {request, url} from './api.js';
import {Connection} from './connection.js';
import {redraw} from './dom.js';
import {EventReader} from './events.js';
import {Table} from './table.js';

/** @import {Change} from './events.js' */

/** @type {Set<Mirror>} */
const open = new Set();
const noTable = new Table();

/** Why what is shown may be out of date, if it may. */
export const outage = () => [...open].find((each) => each.connection.trouble)?.connection.trouble;

export class Mirror {
  /** The first listing is complete. */
  isSynced = false;
  /** @type {Map<string, Table>} */
  #shown = new Map();
  /** A later listing replaces what is shown only once it is whole. */
  #filling = this.#shown;
  /** Changes up to this revision were made while nobody listened. */
  #missedUpTo = 0;
  #longest;

  /**
   * @param {string[]} topics Names or patterns.
   * @param {object} options
   * @param {(change: Change) => void} [options.onLive] Gets the changes that arrive as they are made.
   * @param {boolean} [options.keepsNothing] Only `onLive` is served.
   * @param {number} [options.longest] How much of each value to keep.
   */
  constructor(topics, {onLive, keepsNothing = false, longest = Infinity} = {}) {
    this.#longest = longest;
    const events = new EventReader({
      listing: () => {
        this.#filling = new Map();
        if (!this.isSynced) this.#shown = this.#filling;
        this.#missedUpTo = 0;
      },
      listed: (change) => this.#apply(change),
      synced: () => {
        this.#shown = this.#filling;
        this.isSynced = true;
        redraw();
      },
      changed: (change) => {
        if (change.revision > this.#missedUpTo) onLive?.(change);
        if (!keepsNothing) this.#apply(change);
      },
    });
    const path = `/_/events?${topics.map((topic) => url`topic=${topic}`).join('&')}`;
    this.connection = new Connection({
      path: async (signal) => {
        if (keepsNothing) {
          events.cursor = '';
          return `${path}&from=now`;
        }
        if (!events.cursor) return path;
        if (onLive) this.#missedUpTo = await presentRevision(signal);
        return path + url`&since=${events.cursor}`;
      },
      opened: () => events.begin(),
      line: (line) => events.line(line),
    });
    open.add(this);
  }

  close() {
    this.connection.close();
    open.delete(this);
  }

  /** @param {string} topic */
  table(topic) {
    return this.#shown.get(topic.toLowerCase()) ?? noTable;
  }

  /** @param {Change} change */
  #apply(change) {
    const id = change.topic.toLowerCase();
    if (change.kind === 'drop') {
      this.#filling.delete(id);
    } else {
      const table = this.#filling.get(id) ?? new Table(this.#longest);
      this.#filling.set(id, table);
      table.apply(change);
    }
  }
}

/** @param {AbortSignal} signal */
async function presentRevision(signal) {
  const {headers} = await request('GET', '/internalTopics/keys?limit=1', {signal});
  return Number(headers.get('AF-Cursor')?.split('-')[1] ?? 0);
}
