// How a service's state and past look, wherever they are shown.

import {h} from './dom.js';
import {clock} from './format.js';
import {readyOf, toneOf} from './services.js';
import {laneOf} from './timeline.js';
import {badge, muted, serviceLink, table, timeOfDay} from './widgets.js';

/**
 * @import {Service} from './services.js'
 * @import {Moment} from './timeline.js'
 */

/** @param {Service} service */
export const stateBadges = ({State, Test}) =>
  h('span.badges', {}, badge(State), Test && badge(`Test ${Test.Verdict}`, toneOf(Test.Verdict)));

/** @param {Service} service */
export function replicas(service) {
  const ready = readyOf(service);
  const {Desired, Updated} = service.Replicas;
  const renewed = service.State === 'Updating' ? Updated : ready;
  // With many replicas, one bar stands for several.
  const bars = Math.min(Desired, 10);
  const toneAt = (/** @type {number} */ bar) => {
    const needed = ((bar + 1) * Desired) / bars;
    return needed <= renewed ? 'good' : needed <= ready ? 'busy' : 'missing';
  };
  return h(
    'span.replicas',
    {},
    h('span', {}, `${ready}/${Desired}`),
    h(
      'span.bars',
      {},
      Array.from({length: bars}, (_, bar) => h('i', {class: toneAt(bar)})),
    ),
  );
}

/** @param {Moment[]} moments Of one service. @param {number} from @param {number} to */
export function lane(moments, from, to) {
  const {spans, marks} = laneOf(moments, from, to);
  const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(2)}%`;
  const titleOf = (/** @type {Moment} */ {time, word, message}) =>
    `${clock(time, to)} ${word}\n${message}`.trim();
  const shown = spans.slice(-200);
  return h(
    'div.lane',
    {
      role: 'img',
      'aria-label':
        shown
          .slice(-5)
          .map(({moment}) => moment.word)
          .join(', then ') || 'No events',
    },
    shown.map(({moment, start, end}) =>
      h('i', {
        class: toneOf(moment.word),
        title: titleOf(moment),
        style: {left: percent(start), width: percent(end - start)},
      }),
    ),
    marks
      .slice(-50)
      .map(({moment, start}) => h('b', {title: titleOf(moment), style: {left: percent(start)}})),
  );
}

/** @param {number} from @param {number} to */
export const laneAxis = (from, to) =>
  h(
    'div.x-axis',
    {},
    [from, (from + to) / 2, to].map((time) => h('span', {}, time === to ? 'now' : clock(time, to))),
  );

/** @param {Moment[]} moments @param {(name: string) => boolean} [exists] With it, services are named. */
export function momentTable(moments, exists) {
  /** @param {Moment} moment */
  const what = ({word, isState, isFailure}) =>
    isState ? badge(word) : isFailure ? badge(word, 'bad') : muted(word);
  /** @type {[string, (moment: Moment) => import('./dom.js').Child][]} */
  const names = exists ? [['Service', ({name}) => (exists(name) ? serviceLink(name) : name)]] : [];
  return table(
    [
      ['Time', ({time}) => timeOfDay(time)],
      ...names,
      ['Event', what],
      ['Message', ({message}) => message, 'prose'],
    ],
    moments,
    ({id}) => id,
  );
}
