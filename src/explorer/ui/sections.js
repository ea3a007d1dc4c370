// The Explorer's sections, and the page for each address.

import {backupsPage, isOverdue} from './page-backups.js';
import {clusterPage} from './page-cluster.js';
import {dependenciesPage} from './page-dependencies.js';
import {newServicePage} from './page-new-service.js';
import {nodesPage} from './page-nodes.js';
import {sandboxesPage} from './page-sandboxes.js';
import {servicePage} from './page-service.js';
import {servicesPage} from './page-services.js';
import {testsPage} from './page-tests.js';
import {timelinePage} from './page-timeline.js';
import {topicPage} from './page-topic.js';
import {topicsPage} from './page-topics.js';
import {healthOf} from './services.js';
import {blank, heading} from './widgets.js';

/**
 * @import {Session} from './session.js'
 * @import {Page} from './widgets.js'
 * @typedef {object} Section
 * @property {import('./icons.js').IconName} id
 * @property {string} title
 * @property {string} group
 * @property {(session: Session, steps: string[]) => Page} open
 * @property {(session: Session) => unknown[]} [troubles] What in it needs attention.
 */

/** @type {Section[]} */
export const sections = [
  {
    id: 'services',
    title: 'Services',
    group: 'Swarm',
    open: (session, steps) => (steps.length > 0 ? servicePage(session, steps) : servicesPage(session)),
    troubles: (session) => session.services.filter((service) => healthOf(service) === 'attention'),
  },
  {id: 'dependencies', title: 'Dependencies', group: 'Swarm', open: dependenciesPage},
  {id: 'nodes', title: 'Nodes', group: 'Swarm', open: nodesPage},
  {id: 'timeline', title: 'Timeline', group: 'Swarm', open: timelinePage},
  {
    id: 'topics',
    title: 'Topics',
    group: 'Data',
    open: (session, steps) => (steps.length > 0 ? topicPage(session, steps) : topicsPage(session)),
  },
  {id: 'sandboxes', title: 'Sandboxes', group: 'Data', open: sandboxesPage},
  {
    id: 'backups',
    title: 'Backups',
    group: 'System',
    open: backupsPage,
    troubles: (session) =>
      session
        .entries('AFBackups')
        .filter(({fields}) => fields.State === 'Failing' || isOverdue(fields, Date.now())),
  },
  {
    id: 'tests',
    title: 'Tests',
    group: 'System',
    open: testsPage,
    troubles: (session) => session.entries('AFTestResults').filter(({fields}) => fields.Verdict === 'FAIL'),
  },
  {id: 'cluster', title: 'Cluster', group: 'System', open: clusterPage},
];

/** @param {Session} session @param {string[]} steps @returns {{id: string, title: string, page: Page}} */
export function openPage(session, [id, ...steps]) {
  if (id === 'new-service') return {id: 'services', title: 'New service', page: newServicePage()};
  const section = sections.find((each) => each.id === id);
  if (section) return {id, title: steps[0] ?? section.title, page: section.open(session, steps)};
  return {
    id,
    title: 'Not found',
    page: {draw: () => [heading('Not found'), blank('search', 'There is no such page')]},
  };
}
