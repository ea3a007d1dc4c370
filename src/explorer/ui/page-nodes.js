// The swarm's nodes, with the instances on each.

import {getText} from './api.js';
import {h} from './dom.js';
import {matcher, plural} from './format.js';
import {memo} from './memo.js';
import {Resource} from './resource.js';
import {href} from './route.js';
import {toneOf} from './services.js';
import {atEnd, badge, card, chip, fault, forbidden, heading, muted, searchBox} from './widgets.js';

/**
 * @import {Instance, Service} from './services.js'
 * @typedef {{Hostname: string, Role: string, RunsAfd: boolean, State: string, Availability: string,
 *   Address: string, OS: string, Architecture: string, Labels: Record<string, string>}} SwarmNode
 * @typedef {Instance & {service: string}} Placed
 */

/** @param {Placed} instance */
const instanceLink = ({Id, service, Slot, State}) =>
  h(
    'li',
    {key: Id},
    h(
      'a.instance',
      {href: href('services', service), class: toneOf(State)},
      h('span', {}, service, Slot > 0 && muted(`.${Slot}`)),
      muted(State),
    ),
  );

/** @param {SwarmNode} node */
const about = (node) =>
  h(
    'div.about',
    {},
    muted(`${node.Role} · ${node.Address} · ${node.OS}/${node.Architecture}`),
    node.RunsAfd && chip('runs afd'),
    Object.entries(node.Labels ?? {}).map(([name, value]) => chip(`${name}=${value}`)),
  );

/** @param {string} name @param {SwarmNode | undefined} node @param {Placed[]} instances */
const nodeCard = (name, node, instances) =>
  card(
    name || 'Without a node',
    [
      muted(plural(instances.length, 'instance')),
      node && [node.Availability !== 'active' && badge(node.Availability, 'warn'), badge(node.State)],
    ],
    node && about(node),
    h('ul.instances', {}, instances.map(instanceLink)),
  );

/** @param {Service[]} services @param {SwarmNode[] | undefined} nodes @param {string} query */
function cardsOf(services, nodes, query) {
  const matches = matcher(query);
  const placed = services
    .flatMap((service) => service.Instances.map((instance) => ({...instance, service: service.Name})))
    .filter((instance) => matches(instance.service, instance.Node));
  const byNode = Map.groupBy(placed, (instance) => instance.Node);
  const known = new Map(nodes?.map((node) => [node.Hostname, node]));
  const names = [...new Set([...known.keys(), ...byNode.keys()])];
  return h(
    'div.grid',
    {},
    names.map((name) => nodeCard(name, known.get(name), byNode.get(name) ?? [])),
  );
}

/** @param {import('./session.js').Session} session */
export function nodesPage(session) {
  /** @type {Resource<SwarmNode[]>} */
  const nodes = new Resource(async () => JSON.parse(await getText('/_/nodes')));
  const cards = memo(cardsOf);
  let query = '';
  return {
    draw: () =>
      session.mayRead('AFCurrentStates')
        ? [
            heading('Nodes', atEnd(searchBox('Search instances', query, (text) => (query = text)))),
            fault(nodes.fault),
            cards(session.services, nodes.every(5), query),
          ]
        : [heading('Nodes'), forbidden('nodes', 'AFCurrentStates')],
  };
}
