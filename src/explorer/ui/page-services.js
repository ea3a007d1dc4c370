// All services at a glance.

import {h} from './dom.js';
import {count, duration, matcher, plural} from './format.js';
import {icon} from './icons.js';
import {memo} from './memo.js';
import {href} from './route.js';
import {lane, replicas, stateBadges} from './service-widgets.js';
import {healthOf} from './services.js';
import {byService, startOf} from './timeline.js';
import {
  atEnd,
  blank,
  chip,
  forbidden,
  heading,
  muted,
  Pager,
  searchBox,
  serviceLink,
  table,
} from './widgets.js';

/** @import {Service} from './services.js' */

const filters = [
  {health: '', label: 'All services', tone: 'idle'},
  {health: 'healthy', label: 'Healthy', tone: 'good'},
  {health: 'progress', label: 'In progress', tone: 'busy'},
  {health: 'attention', label: 'Need attention', tone: 'bad'},
];

/** @param {Service} service */
const reason = ({Reason, Message, Warnings, Restarts}) => [
  h(
    'span.badges',
    {},
    Reason && h('strong', {}, Reason),
    Restarts > 0 && chip(plural(Restarts, 'restart')),
    Warnings.length > 0 && chip(plural(Warnings.length, 'warning')),
  ),
  h('div.message', {title: Message}, Message),
];

/** @param {import('./session.js').Session} session */
export function servicesPage(session) {
  const pager = new Pager();
  const momentsByService = memo(byService);
  let query = '';
  let chosen = '';

  /** @param {string} health */
  const having = (health) => session.services.filter((service) => !health || healthOf(service) === health);

  const tiles = () =>
    filters.map(({health, label, tone}) => {
      const number = having(health).length;
      return h(
        'button.tile',
        {
          type: 'button',
          class: number ? tone : 'idle',
          'aria-pressed': health === chosen,
          onclick: () => (chosen = health),
        },
        h('span', {}, label),
        h('strong', {}, count(number)),
      );
    });

  /** @param {Service[]} services */
  function rows(services) {
    const now = Date.now();
    const from = startOf(session.moments, 3_600_000, now);
    const moments = momentsByService(session.moments);
    return table(
      [
        [
          'Service',
          (service) => [serviceLink(service.Name), h('div.sub', {title: service.image}, service.image)],
        ],
        ['Stack', (service) => muted(service.Stack), 'wide-only'],
        ['State', stateBadges],
        ['Replicas', replicas],
        ['Reason', reason, 'prose'],
        [
          `Last ${duration(now - from)}`,
          (service) => lane(moments.get(service.Name) ?? [], from, now),
          'past wide-only',
        ],
      ],
      services,
      (service) => service.Name,
    );
  }

  function list() {
    if (session.services.length === 0) {
      return blank(
        'services',
        'No services yet',
        'Add one here, or with ',
        h('code', {}, 'afctl apply -f FILE'),
        '.',
      );
    }
    const matches = matcher(query);
    const found = having(chosen).filter((each) =>
      matches(each.Name, each.Stack, each.State, each.Reason, each.image),
    );
    return found.length > 0 ? pager.draw(found, rows) : blank('search', 'No service matches');
  }

  const tools = () =>
    atEnd(
      searchBox('Search services', query, (text) => (query = text)),
      session.mayRead('AFDesiredStates') &&
        h('a.button.solid', {href: href('new-service')}, icon('plus'), 'New service'),
    );

  return {
    draw: () =>
      session.mayRead('AFCurrentStates')
        ? [heading('Services', tools()), h('div.tiles', {}, tiles()), h('section.card', {}, list())]
        : [heading('Services'), forbidden('services', 'AFCurrentStates')],
  };
}
