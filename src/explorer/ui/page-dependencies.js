// Which service waits for which.

import {h} from './dom.js';
import {matcher, plural} from './format.js';
import {around, box, layOut} from './graph.js';
import {memo} from './memo.js';
import {href} from './route.js';
import {readyOf, toneOf} from './services.js';
import {atEnd, blank, card, forbidden, heading, muted, searchBox} from './widgets.js';

/** @import {Service} from './services.js' */

/** Shrinks the graph to the room that it has, as far as it stays legible. @param {HTMLElement} page */
function fit(page) {
  const graph = page.querySelector('.graph');
  if (!(graph instanceof HTMLElement)) return;
  const margins = 52;
  const share = (page.clientWidth - margins) / parseFloat(graph.style.width);
  graph.style.zoom = String(Math.max(0.8, Math.min(1, share)));
}

/** @param {Service[]} services @param {string} query */
function graphOf(services, query) {
  const needs = new Map(services.map((each) => [each.Name, each.dependsOn]));
  const matches = matcher(query);
  const found = services.filter((each) => matches(each.Name, each.Stack)).map((each) => each.Name);
  const {width, height, boxes, edges} = layOut(around(needs, found));
  if (boxes.length === 0 && query) return blank('search', 'No service with dependencies matches');
  if (boxes.length === 0) {
    return blank(
      'dependencies',
      'No service depends on another',
      'A spec names them in ',
      h('code', {}, 'DependsOn'),
      '.',
    );
  }
  const byName = new Map(services.map((service) => [service.Name, service]));
  const nodes = boxes.map(({name, x, y}) => {
    const service = byName.get(name);
    return h(
      'a.box',
      {
        key: name,
        href: href('services', name),
        class: service ? toneOf(service.State) : 'absent',
        title: service?.dependsOn.length ? `${name} depends on ${service.dependsOn.join(', ')}` : name,
        style: {left: `${x}px`, top: `${y}px`, width: `${box.width}px`, height: `${box.height}px`},
      },
      h('strong', {}, name),
      service
        ? h(
            'div',
            {},
            h('span.state', {}, service.State),
            muted(`${readyOf(service)}/${service.Replicas.Desired}`),
          )
        : muted('Missing, or not yours'),
    );
  });
  const lines = edges.map(({to, path}) =>
    h('path', {d: path, class: byName.get(to)?.State === 'Waiting' && 'waits'}),
  );
  const others = services.length - boxes.filter(({name}) => byName.has(name)).length;
  return card(
    'Order of starting',
    muted('A service starts after those that point to it.'),
    h(
      'div.scrolls.dotted',
      {},
      h(
        'div.graph',
        {style: {width: `${width}px`, height: `${height}px`}},
        h('svg', {'aria-hidden': true}, lines),
        nodes,
      ),
    ),
    others > 0 &&
      !query &&
      h('footer.more', {}, muted(`Not shown: ${plural(others, 'service')} without dependencies.`)),
  );
}

/** @param {import('./session.js').Session} session */
export function dependenciesPage(session) {
  const graph = memo(graphOf);
  let query = '';
  return {
    draw() {
      const lacking = ['AFCurrentStates', 'AFDesiredStates'].find((topic) => !session.mayRead(topic));
      if (lacking) return [heading('Dependencies'), forbidden('dependencies', lacking)];
      return [
        heading('Dependencies', atEnd(searchBox('Search services', query, (text) => (query = text)))),
        h('div', {drawn: fit}, graph(session.services, query)),
      ];
    },
  };
}
