// The daemons that serve this IL.

import {getText} from './api.js';
import {h} from './dom.js';
import {plural} from './format.js';
import {Resource} from './resource.js';
import {badge, card, chip, facts, fault, heading, loading, muted, notice, table} from './widgets.js';

/**
 * @typedef {{Name: string, Url: string, Version: string, Self: boolean, Leader: boolean, Reconciles: boolean,
 *   Up: boolean, Revision: number, Lag: number}} Member
 * @typedef {{Store: string, Quorum: boolean, Revision: number, Leader: string, Members: Member[]}} Cluster
 */

/** @param {Member[]} members */
const memberTable = (members) =>
  table(
    [
      ['Name', ({Name, Self}) => h('span.badges', {}, h('strong', {}, Name), Self && chip('this one'))],
      ['State', ({Up}) => (Up ? badge('Up', 'good') : badge('Down', 'bad'))],
      [
        'Role',
        ({Leader, Reconciles}) => (Leader ? 'Leader' : muted(Reconciles ? 'Stands by' : 'Serves topics')),
      ],
      ['Revision', ({Revision}) => Revision],
      ['Lag', ({Up, Lag}) => Up && (Lag > 0 ? badge(plural(Lag, 'revision'), 'warn') : muted('none'))],
      ['Address', ({Url}) => h('code', {}, Url)],
      ['Version', ({Version}) => muted(Version), 'wide-only'],
    ],
    members,
    ({Name}) => Name,
  );

/** @param {Cluster} cluster */
const overview = ({Store, Quorum, Revision, Leader, Members}) => [
  !Quorum && notice('bad', 'The store has no quorum. Nothing can be written until it has.'),
  h(
    'section.card',
    {},
    facts([
      ['Store', Store],
      ['Quorum', Quorum ? badge('Yes', 'good') : badge('No', 'bad')],
      ['Leader', Leader || muted('none')],
      ['Revision', Revision],
    ]),
  ),
  card(
    'Members',
    muted(`${Members.filter(({Up}) => Up).length} of ${Members.length} up`),
    memberTable(Members),
  ),
];

export function clusterPage() {
  /** @type {Resource<Cluster>} */
  const cluster = new Resource(async () => JSON.parse(await getText('/_/cluster')));
  return {
    draw() {
      const value = cluster.every(2);
      return [
        heading('Cluster'),
        fault(cluster.fault),
        value ? overview(value) : !cluster.fault && loading(),
      ];
    },
  };
}
