// What each persistence service last reported.

import {h} from './dom.js';
import {count, duration} from './format.js';
import {Series} from './meter.js';
import {latencyPlot} from './plot.js';
import {
  badge,
  blank,
  card,
  chip,
  facts,
  forbidden,
  heading,
  notice,
  serviceLink,
  timeAgo,
} from './widgets.js';

/**
 * @typedef {{State: string, Message: string, Time: string, Revision: number, Topics: number,
 *   LagMilliseconds: number, Sets?: string[], RestoresFrom: string,
 *   Restore?: {From: string, Done: boolean, Written: number, Problems?: string[]}}} Report
 */

/** @param {NonNullable<Report['Restore']>} restore */
const restoreVerb = ({ Done, Problems }) => {
  if (!Done) return 'Restoring';
  return Problems?.length ? 'Restored only in part' : 'Restored';
};

/** A service that follows reports every 30 s at least. */
const longestSilence = 90_000;

/** A report says only how things stood when it was written. @param {Report} report @param {number} now */
export const isOverdue = (report, now) =>
  report.State !== 'Stopped' && now - Date.parse(report.Time) > longestSilence;

/** @param {Report} report @param {boolean} overdue */
const notices = ({State, Message, Restore}, overdue) => [
  overdue && notice('bad', 'It has stopped reporting, so later changes may not be saved.'),
  Message && notice(State === 'Failing' ? 'bad' : 'warn', Message),
  Restore &&
    notice(
      'busy',
      `${restoreVerb(Restore)} from ${Restore.From}: ${count(Restore.Written)} writes.`,
    ),
  Restore?.Problems?.map((problem) => notice('bad', problem)),
];

/** @param {import('./session.js').Session} session */
export function backupsPage(session) {
  /** @type {Map<string, {revision: number, lags: Series}>} */
  const seen = new Map();

  /** @param {import('./table.js').Entry} entry */
  function lagsOf({key, revision, fields}) {
    const {revision: last, lags} = seen.get(key) ?? {revision: 0, lags: new Series(Date.parse(fields.Time))};
    if (revision !== last)
      lags.add(Number(fields.LagMilliseconds) || 0, last ? Date.now() : Date.parse(fields.Time));
    seen.set(key, {revision, lags});
    return lags;
  }

  /** @param {import('./table.js').Entry} entry */
  function backup(entry) {
    /** @type {Report} */
    const report = entry.fields;
    const overdue = isOverdue(report, Date.now());
    const service = session.services.find((each) => each.Name === entry.key);
    const set = (/** @type {string} */ name) =>
      h('li', {}, h('code', {}, name), name === report.RestoresFrom && chip('default'));
    return card(
      entry.key,
      overdue ? badge('Silent', 'bad') : badge(report.State),
      facts([
        ['Lag', duration(report.LagMilliseconds)],
        ['Reported', timeAgo(Date.parse(report.Time))],
        ['Saved up to', `revision ${report.Revision}`],
        ['Topics', report.Topics],
        ['Service', service && h('span.badges', {}, serviceLink(service.Name), badge(service.State))],
      ]),
      h(
        'div.padded.stack',
        {},
        notices(report, overdue),
        h(
          'div.halves',
          {},
          latencyPlot('Lag', lagsOf(entry)),
          h('div.sets', {}, h('strong', {}, 'Sets on its volume'), h('ul', {}, report.Sets?.map(set))),
        ),
      ),
    );
  }

  function content() {
    if (!session.mayRead('AFBackups')) return forbidden('backups', 'AFBackups');
    const reports = session.entries('AFBackups').filter(({fields}) => fields.State);
    if (reports.length > 0) return reports.map(backup);
    return blank(
      'backups',
      'Nothing backs this IL up',
      'Deploy the persistence service, ',
      h('code', {}, 'af-persistence'),
      '.',
    );
  }

  return {draw: () => [heading('Backups'), content()]};
}
