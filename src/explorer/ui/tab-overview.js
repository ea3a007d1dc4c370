// A service's state in full.

import {h} from './dom.js';
import {lane, laneAxis, momentTable, replicas} from './service-widgets.js';
import {toneOf} from './services.js';
import {startOf} from './timeline.js';
import {badge, card, facts, forbidden, muted, notice, Pager, serviceLink, table, timeAgo} from './widgets.js';

/** @import {Instance, Service} from './services.js' */

/** @param {Service} service */
const notices = ({State, Reason, Message, Logs, Warnings}) => [
  Message &&
    notice(
      toneOf(State),
      h('p', {}, h('strong', {}, Reason, ' '), Message),
      Logs.length > 0 && h('pre.code', {}, Logs.join('\n')),
    ),
  Warnings.map((warning) => notice('warn', warning)),
];

/** @param {string[]} names */
const links = (names) => names.length > 0 && h('span.badges', {}, names.map(serviceLink));

/** @param {Service} service @param {Service[]} all */
const summary = (service, all) =>
  facts([
    ['Replicas', replicas(service)],
    ['Desired image', service.image && h('code', {}, service.image)],
    ['Mode', service.desired && service.mode],
    ['Stack', service.Stack],
    [
      'Revision',
      [
        service.Revision,
        service.RunningRevision !== service.Revision &&
          muted(` (running: ${service.RunningRevision || 'none'})`),
      ],
    ],
    ['Stable', service.Stable ? 'Yes' : 'No'],
    ['Restarts', service.Restarts],
    ['Depends on', links(service.dependsOn)],
    [
      'Needed by',
      links(all.filter((each) => each.dependsOn.includes(service.Name)).map((each) => each.Name)),
    ],
  ]);

/** @param {Instance[]} instances */
const instanceTable = (instances) =>
  table(
    [
      ['Slot', ({Slot}) => Slot || muted('–')],
      ['Node', ({Node}) => Node || muted('none')],
      ['State', ({State}) => badge(State)],
      ['Since', ({Since}) => timeAgo(Date.parse(Since))],
      ['Ports', ({Ports}) => Ports.map(portText).join(', ')],
      ['ID', ({Id}) => h('code.muted', {}, Id), 'wide-only'],
    ],
    instances,
    ({Id}) => Id,
  );

/** @param {import('./services.js').Port} port */
const portText = ({PublishedPort, TargetPort, Protocol}) => `${PublishedPort} → ${TargetPort}/${Protocol}`;

/** @param {import('./session.js').Session} session @param {string} name */
export function overviewTab(session, name) {
  const instancePager = new Pager(50);
  const eventPager = new Pager(20);

  function past() {
    const moments = session.moments.filter((moment) => moment.name === name);
    const now = Date.now();
    const from = startOf(moments, 86_400_000, now);
    return [
      session.mayRead('AFEvents')
        ? h('div.padded', {}, lane(moments, from, now), laneAxis(from, now))
        : forbidden('its rollouts', 'AFEvents'),
      moments.length > 0 && eventPager.draw(moments.toReversed(), momentTable),
    ];
  }

  return {
    /** @param {Service} service */
    draw: (service) => [
      notices(service),
      h('section.card', {}, summary(service, session.services)),
      service.Instances.length > 0 &&
        card('Instances', null, instancePager.draw(service.Instances, instanceTable)),
      card('Timeline', null, past()),
    ],
  };
}
