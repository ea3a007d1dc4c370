// The past of services, from the reconciler's events and the failures in their states.

import {toneOf} from './services.js';

/**
 * @import {Service} from './services.js'
 * @import {Entry} from './table.js'
 * @typedef {{id: string, time: number, name: string, word: string, message: string, isState: boolean,
 *   isFailure: boolean}} Moment
 */

/** The events that name the state that a service came into. The others say what the reconciler did. */
const states = new Set([
  ...'Accepted Waiting Pending Starting Updating Running Completed Stopped'.split(' '),
  ...'Degraded Failed RolledBack Paused Removing Orphaned Unknown'.split(' '),
]);

/** Oldest first. @param {Entry[]} events @param {Service[]} services @returns {Moment[]} */
export function momentsOf(events, services) {
  const reported = events.map(({key, fields}) => ({
    id: key,
    time: Date.parse(fields.Time),
    name: fields.Name,
    word: fields.Event,
    message: fields.Message,
    isState: states.has(fields.Event),
    isFailure: toneOf(fields.Event) === 'bad' || fields.Event === 'Degraded',
  }));
  const failures = services.flatMap((service) =>
    service.Failures.map((failure) => ({
      id: failure.Id,
      time: Date.parse(failure.Time),
      name: service.Name,
      word: failure.Reason,
      message: `An instance${failure.Node && ` on ${failure.Node}`} failed: ${failure.Message}.`,
      isState: false,
      isFailure: true,
    })),
  );
  return [...reported, ...failures].sort((a, b) => a.time - b.time);
}

/** @param {Moment[]} moments */
export const byService = (moments) => Map.groupBy(moments, (moment) => moment.name);

/**
 * One service's states and failures between two times, with places from 0 to 1.
 * @param {Moment[]} moments @param {number} from @param {number} to
 */
export function laneOf(moments, from, to) {
  const place = (/** @type {number} */ time) => Math.min(1, Math.max(0, (time - from) / (to - from)));
  const turns = moments
    .filter((moment) => moment.isState || moment.word === 'Removed')
    .filter((moment, at, all) => moment.word !== all[at - 1]?.word);
  const spans = turns
    .map((moment, at) => ({moment, start: place(moment.time), end: place(turns[at + 1]?.time ?? to)}))
    .filter(({moment, end}) => moment.isState && end > 0);
  const marks = moments
    .filter((moment) => moment.isFailure && !moment.isState && moment.time >= from)
    .map((moment) => ({moment, start: place(moment.time)}));
  return {spans, marks};
}

/**
 * The start of a lane that reaches back by a span, or less if nothing is that old.
 * @param {Moment[]} moments
 * @param {number} span
 * @param {number} now
 */
export const startOf = (moments, span, now) =>
  Math.max(now - span, Math.min(moments[0]?.time ?? now, now - 10_000));
