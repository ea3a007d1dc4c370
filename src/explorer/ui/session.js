// Who is signed in, and the topics that are followed on every page.

import {memo} from './memo.js';
import {Mirror} from './mirror.js';
import {servicesOf} from './services.js';
import {momentsOf} from './timeline.js';

/**
 * @import {Entry} from './table.js'
 * @typedef {{name: string, durability: string, dataType: string, keyField?: string, requests: boolean,
 *   owner?: string}} TopicSettings
 */

// As patterns, since a plain name that the token may not read would fail the whole stream.
const followed = [
  'AFCurrentStates*',
  'AFDesiredStates*',
  'AFEvents*',
  'AFBackups*',
  'AFTestResults*',
  'SBMgmtList*',
];

/** @param {Entry[]} entries @returns {Map<string, TopicSettings>} */
const topicsOf = (entries) => new Map(entries.map((each) => [each.key.toLowerCase(), each.fields]));

export class Session {
  mirror = new Mirror(['internalTopics', ...followed]);
  #topics = memo(topicsOf);
  #services = memo(servicesOf);
  #moments = memo(momentsOf);

  /** @param {{Name: string, Role: string}} viewer */
  constructor(viewer) {
    this.viewer = viewer;
  }

  /** @param {string} topic */
  entries(topic) {
    return this.mirror.table(topic).entries;
  }

  /** Those that the token may read, by their names in lower case. */
  get topics() {
    return this.#topics(this.entries('internalTopics'));
  }

  get services() {
    return this.#services(this.entries('AFCurrentStates'), this.entries('AFDesiredStates'));
  }

  get moments() {
    return this.#moments(this.entries('AFEvents'), this.services);
  }

  /** @param {string} topic */
  mayRead(topic) {
    return Boolean(this.viewer.Role) || this.topics.has(topic.toLowerCase());
  }
}
