// One service: its heading, its actions and the tabs beneath.

import {h} from './dom.js';
import {href} from './route.js';
import {actionButtons} from './service-actions.js';
import {stateBadges} from './service-widgets.js';
import {historyTab} from './tab-history.js';
import {logsTab} from './tab-logs.js';
import {overviewTab} from './tab-overview.js';
import {specTab} from './tab-spec.js';
import {atEnd, blank, forbidden, heading} from './widgets.js';

/**
 * @import {Service} from './services.js'
 * @import {Session} from './session.js'
 * @typedef {{draw: (service: Service) => import('./dom.js').Child, close?: () => void}} Tab
 */

/** @type {{title: string, needs: string, open: (session: Session, name: string) => Tab}[]} */
const tabs = [
  {title: 'Overview', needs: 'AFCurrentStates', open: overviewTab},
  {title: 'Logs', needs: 'AFDesiredStates', open: logsTab},
  {title: 'Spec', needs: 'AFDesiredStates', open: specTab},
  {title: 'History', needs: 'AFHistory', open: historyTab},
];

/** @param {Session} session @param {string[]} steps */
export function servicePage(session, [name, step]) {
  const chosen = tabs.find(({title}) => title.toLowerCase() === step) ?? tabs[0];
  const tab = chosen.open(session, name);
  const links = tabs.map((each) =>
    h(
      'a',
      {href: href('services', name, each.title.toLowerCase()), 'aria-current': each === chosen && 'page'},
      each.title,
    ),
  );

  function draw() {
    if (!session.mayRead('AFCurrentStates')) return [heading(name), forbidden('services', 'AFCurrentStates')];
    const service = session.services.find((each) => each.Name === name);
    if (!service) {
      tab.close?.();
      return [
        heading(name),
        blank('services', 'There is no such service', 'It is gone, or this token may not see it.'),
      ];
    }
    return [
      heading(name, stateBadges(service), atEnd(actionButtons(service))),
      h('nav.tabs', {'aria-label': 'Service'}, links),
      session.mayRead(chosen.needs)
        ? tab.draw(service)
        : forbidden(`its ${chosen.title.toLowerCase()}`, chosen.needs),
    ];
  }

  return {draw, close: tab.close};
}
