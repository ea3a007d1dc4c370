// One topic: its keys as they change, and its traffic.

import {writeValue} from './api.js';
import {ask} from './dialog.js';
import {h} from './dom.js';
import {count, matcher, plural} from './format.js';
import {icon} from './icons.js';
import {LongList} from './long-list.js';
import {memo} from './memo.js';
import {Meter} from './meter.js';
import {Mirror} from './mirror.js';
import {isFrameworks, traitsOf} from './page-topics.js';
import {latencyPlot, ratePlot} from './plot.js';
import {href} from './route.js';
import {newValuePanel, valuePanel} from './value-panel.js';
import {atEnd, blank, button, heading, loading, muted, searchBox} from './widgets.js';

/**
 * @import {Session} from './session.js'
 * @import {Entry} from './table.js'
 */

/** Of each value this much is kept, for the list and the search. */
const keptCharacters = 2000;

/** @param {Entry[]} entries @param {string} query */
function search(entries, query) {
  const matches = matcher(query);
  return query ? entries.filter(({key, text}) => matches(key, text)) : entries;
}

/** @param {Session} session @param {string} topic */
function askToRemove(session, topic) {
  const revision = session.mirror.table('internalTopics').get(topic)?.revision ?? 0;
  ask({
    title: `Remove ${topic}`,
    body: h('p', {}, 'The topic goes, with all its values.'),
    verb: 'Remove',
    isDangerous: true,
    async act() {
      await writeValue('internalTopics', topic, revision, null);
      location.assign(href('topics'));
    },
  });
}

/** @param {Session} session @param {string[]} steps */
export function topicPage(session, [name, selected = '']) {
  const meter = new Meter(Date.now());
  const found = memo(search);
  const settings = () => session.topics.get(name.toLowerCase());
  /** When keys last changed under the viewer's eyes, for a moment. @type {WeakMap<Entry, number>} */
  const changedAt = new WeakMap();
  /** @type {Mirror | undefined} */
  let mirror;
  /** @type {ReturnType<typeof valuePanel> | undefined} */
  let panel = selected ? valuePanel(name, selected) : undefined;
  let query = '';

  /** @param {string} key */
  function select(key) {
    selected = key;
    panel = key ? valuePanel(name, key) : undefined;
    history.replaceState(null, '', key ? href('topics', name, key) : href('topics', name));
  }

  /** @type {LongList<Entry>} */
  const list = new LongList({
    label: 'Keys',
    select,
    row: (entry) => [
      h('span.key', {class: Date.now() - (changedAt.get(entry) ?? 0) < 600 && 'fresh'}, entry.key),
      h('span.muted', {}, entry.text.slice(0, 200)),
    ],
  });

  function add() {
    select('');
    panel = newValuePanel(name, (key) => {
      select(key);
      list.reveal();
    });
  }

  const watch = () =>
    new Mirror([name], {
      longest: keptCharacters,
      onLive(change) {
        const before = mirror?.table(name).get(change.key);
        if (before) changedAt.set(before, Date.now());
        meter.note(change, Date.now(), settings()?.requests ? before?.time : undefined);
      },
    });

  /** @param {Mirror} source */
  function keys(source) {
    const {entries} = source.table(name);
    const shown = found(entries, query);
    const total = plural(entries.length, 'key');
    const box = searchBox('Search keys and values', query, (text) => {
      query = text;
      list.reveal();
    });
    const tally = !source.isSynced
      ? `Loading… ${total}`
      : query
        ? `${count(shown.length)} of ${total}`
        : total;
    const nothing = source.isSynced ? blank('topics', query ? 'No key matches' : 'It is empty') : loading();
    return h(
      'section.card.keys',
      {},
      h('header', {}, box, atEnd(muted(tally))),
      shown.length > 0 && (source.isSynced || !selected) ? list.draw(shown, selected) : nothing,
    );
  }

  function close() {
    mirror?.close();
    mirror = undefined;
  }

  function draw() {
    const topic = settings();
    if (!topic) {
      close();
      return [
        heading(name),
        blank('topics', 'There is no such topic', !session.viewer.Role && 'Or this token may not read it.'),
      ];
    }
    mirror ??= watch();
    const remove = () => askToRemove(session, topic.name);
    return [
      heading(
        topic.name,
        traitsOf(topic),
        atEnd(
          !isFrameworks(topic.name) && button('Remove topic', remove, {kind: 'danger'}),
          button([icon('plus'), 'New key'], add, {kind: 'solid'}),
        ),
      ),
      h(
        'div.plots',
        {},
        ratePlot(meter.deliveries, mirror.connection.openSince),
        latencyPlot('Delivery latency', meter.deliveries),
        topic.requests && latencyPlot('Reply latency', meter.replies),
      ),
      h(
        'div.halves.fills',
        {},
        keys(mirror),
        panel && mirror.isSynced
          ? panel(mirror.table(name))
          : h(
              'section.card',
              {},
              blank('topics', 'Select a key', 'Its value is shown here, and follows each change.'),
            ),
      ),
    ];
  }

  return {draw, close};
}
