// Rollouts and failures over time.

import {h} from './dom.js';
import {matcher} from './format.js';
import {lane, laneAxis, momentTable} from './service-widgets.js';
import {byService, startOf} from './timeline.js';
import {
  atEnd,
  blank,
  card,
  checkbox,
  choice,
  forbidden,
  heading,
  Pager,
  searchBox,
  serviceLink,
} from './widgets.js';

/** @type {[string, number][]} */
const spans = [
  ['10 min', 600_000],
  ['1 h', 3_600_000],
  ['24 h', 86_400_000],
  ['All', Infinity],
];
const legend = {good: 'Running', busy: 'On its way', warn: 'Held up', bad: 'Failed', idle: 'Stopped'};

/** @param {import('./session.js').Session} session */
export function timelinePage(session) {
  const lanePager = new Pager(25);
  const eventPager = new Pager();
  let span = spans[1][1];
  let query = '';
  let onlyFailures = false;

  function content() {
    const now = Date.now();
    const from = startOf(session.moments, span, now);
    const matches = matcher(query);
    const moments = session.moments.filter((moment) => matches(moment.name));
    if (moments.length === 0)
      return blank('timeline', query ? 'No service matches' : 'Nothing has happened yet');
    const grouped = byService(moments);
    const present = new Set(session.services.map((service) => service.Name));
    const listed = moments
      .filter((moment) => moment.time >= from && (moment.isFailure || !onlyFailures))
      .reverse();
    const lanes = (/** @type {string[]} */ names) =>
      h(
        'div.lanes',
        {},
        names.map((name) =>
          h('div', {key: name}, serviceLink(name), lane(grouped.get(name) ?? [], from, now)),
        ),
        h('div', {}, h('span'), laneAxis(from, now)),
      );
    return [
      card(
        'States',
        Object.entries(legend).map(([tone, label]) => h('span.legend', {class: tone}, label)),
        lanePager.draw(
          [...present].filter((name) => grouped.has(name)),
          lanes,
        ),
      ),
      card(
        'Events',
        checkbox('Only failures', onlyFailures, (on) => (onlyFailures = on)),
        listed.length > 0
          ? eventPager.draw(listed, (part) => momentTable(part, (name) => present.has(name)))
          : blank('timeline', 'None in this time'),
      ),
    ];
  }

  const tools = () =>
    atEnd(
      searchBox('Search services', query, (text) => (query = text)),
      choice('Time span', spans, span, (value) => (span = value)),
    );

  return {
    draw: () =>
      session.mayRead('AFEvents')
        ? [heading('Timeline', tools()), content()]
        : [heading('Timeline'), forbidden('the timeline', 'AFEvents')],
  };
}
