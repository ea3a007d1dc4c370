// All topics, with their traffic since the page was opened.

import {writeValue} from './api.js';
import {ask, field} from './dialog.js';
import {h} from './dom.js';
import {matcher, rounded} from './format.js';
import {icon} from './icons.js';
import {Meter, Series} from './meter.js';
import {Mirror} from './mirror.js';
import {latencyPlot, ratePlot, sparkline} from './plot.js';
import {href} from './route.js';
import {
  atEnd,
  blank,
  button,
  card,
  chip,
  choice,
  heading,
  muted,
  Pager,
  searchBox,
  table,
} from './widgets.js';

/** @import {TopicSettings} from './session.js' */

/** @param {string} name */
export const isFrameworks = (name) => /^(AF|internal)[A-Z]/.test(name);

/** @param {string} name */
const familyOf = (name) =>
  isFrameworks(name) ? 'framework' : /^SB[A-Z]/.test(name) ? 'sandboxes' : 'applications';

/** @type {[string, string][]} */
const families = [
  ['Applications', 'applications'],
  ['Sandboxes', 'sandboxes'],
  ['Framework', 'framework'],
  ['All', ''],
];

/** @param {TopicSettings} topic */
export const traitsOf = ({durability, dataType, requests, keyField}) =>
  h(
    'span.badges',
    {},
    [durability.toLowerCase(), dataType, requests && 'requests', keyField && `keyed by ${keyField}`]
      .filter(Boolean)
      .map(chip),
  );

/** @param {string} label @param {string} name */
const option = (label, name) => h('label.check', {}, h('input', {type: 'checkbox', name}), label);

const askToCreate = () =>
  ask({
    title: 'New topic',
    body: [
      field('Name', {name: 'name', required: true}),
      option('Volatile: its values go when afd restarts', 'volatile'),
      option('Requests: a service consumes each key', 'requests'),
    ],
    verb: 'Create',
    async act(form) {
      const name = String(form.get('name'));
      const settings = {
        durability: form.has('volatile') ? 'VOLATILE' : 'PERSISTENT',
        requests: form.has('requests'),
      };
      await writeValue('internalTopics', name, 0, JSON.stringify(settings));
      location.assign(href('topics', name));
    },
  });

/** @param {import('./session.js').Session} session */
export function topicsPage(session) {
  const pager = new Pager();
  const opened = Date.now();
  const total = new Meter(opened);
  /** @type {Map<string, Series>} */
  const traffic = new Map();
  const quiet = new Series(opened);
  let query = '';
  let family = [...session.topics.values()].some(({name}) => familyOf(name) === 'applications')
    ? 'applications'
    : '';

  const mirror = new Mirror(['*'], {
    keepsNothing: true,
    onLive(change) {
      const now = Date.now();
      const series = traffic.get(change.topic) ?? new Series(opened);
      traffic.set(change.topic, series);
      series.add(1, now);
      total.note(change, now);
    },
  });

  /** @param {TopicSettings} topic */
  function rate({name}) {
    const points = (traffic.get(name) ?? quiet).counts(Date.now(), mirror.connection.openSince);
    return h('span.rate', {}, sparkline(points), muted(`${rounded(points.at(-1) ?? 0)}/s`));
  }

  /** @param {TopicSettings[]} topics */
  const rows = (topics) =>
    table(
      [
        ['Topic', ({name}) => h('a.name', {href: href('topics', name)}, name)],
        ['Settings', traitsOf, 'wide-only'],
        ['Owner', ({owner}) => muted(owner ?? '–'), 'wide-only'],
        ['Changes', rate, 'past'],
      ],
      topics,
      ({name}) => name,
    );

  function draw() {
    const matches = matcher(query);
    const found = [...session.topics.values()].filter(
      ({name}) => matches(name) && (!family || familyOf(name) === family),
    );
    const search = searchBox('Search topics', query, (text) => {
      query = text;
      family = '';
    });
    return [
      heading('Topics', atEnd(search, button([icon('plus'), 'New topic'], askToCreate, {kind: 'solid'}))),
      h(
        'div.plots',
        {},
        ratePlot(total.deliveries, mirror.connection.openSince),
        latencyPlot('Delivery latency', total.deliveries),
      ),
      card(
        session.viewer.Role ? 'Topics' : 'Topics that this token may read',
        choice('Kind of topics', families, family, (value) => (family = value)),
        found.length > 0 ? pager.draw(found, rows) : blank('topics', 'No topic matches'),
      ),
    ];
  }

  return {draw, close: () => mirror.close()};
}
