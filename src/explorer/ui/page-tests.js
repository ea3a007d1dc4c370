// The last verdict of each scenario and installation test.

import {h} from './dom.js';
import {duration, plural} from './format.js';
import {
  badge,
  blank,
  card,
  forbidden,
  heading,
  muted,
  Pager,
  serviceLink,
  table,
  timeAgo,
} from './widgets.js';

/**
 * @typedef {{Name: string, Kind: string, Verdict: string, Time: string, Seconds: number, Message?: string,
 *   Runs?: number, Revision?: number}} Result
 */

/** The worst first. */
const verdicts = ['FAIL', 'NOGO', 'PASS'];

/** @param {Result} result */
function message({Message = ''}) {
  const [first, ...rest] = String(Message).trim().split('\n');
  return rest.length > 0
    ? h('details', {}, h('summary', {}, first), h('pre.code', {}, rest.join('\n')))
    : first;
}

/** @param {Result[]} results */
const resultTable = (results) =>
  table(
    [
      ['Name', ({Name, Kind}) => (Kind === 'installation' ? serviceLink(Name) : h('strong', {}, Name))],
      ['Verdict', ({Verdict}) => badge(Verdict)],
      ['When', ({Time}) => timeAgo(Date.parse(Time))],
      ['Took', ({Seconds}) => duration(Seconds * 1000), 'wide-only'],
      [
        'Covers',
        ({Runs, Revision}) => muted(Runs ? plural(Runs, 'run') : Revision && `revision ${Revision}`),
        'wide-only',
      ],
      ['Message', message, 'prose'],
    ],
    results,
    ({Name}) => Name,
  );

/** @param {import('./session.js').Session} session */
export function testsPage(session) {
  const kinds = [
    {kind: 'scenario', title: 'Scenarios', pager: new Pager()},
    {kind: 'installation', title: 'Installation tests', pager: new Pager()},
  ];

  function content() {
    if (!session.mayRead('AFTestResults')) return forbidden('test results', 'AFTestResults');
    /** @type {Result[]} */
    const results = session.entries('AFTestResults').map(({fields}) => fields);
    const cards = kinds.flatMap(({kind, title, pager}) => {
      const groups = verdicts.map((verdict) =>
        results.filter(({Kind, Verdict}) => Kind === kind && Verdict === verdict),
      );
      const tally = groups.map((group, at) => group.length > 0 && muted(`${group.length} ${verdicts[at]}`));
      return tally.some(Boolean) ? [card(title, tally, pager.draw(groups.flat(), resultTable))] : [];
    });
    if (cards.length > 0) return cards;
    return blank(
      'tests',
      'No results yet',
      'They come from ',
      h('code', {}, 'afctl test'),
      ', and from specs that have a ',
      h('code', {}, 'Test'),
      '.',
    );
  }

  return {draw: () => [heading('Tests'), content()]};
}
