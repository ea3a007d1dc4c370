// Plots of up to the last two minutes.

import {h} from './dom.js';
import {duration, rounded} from './format.js';
import {muted} from './widgets.js';

/** @import {Points, Series} from './meter.js' */

/** The top of an axis: 1, 2 or 5 times a power of ten, and at least 2. @param {number} most */
function ceilingOf(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 2)));
  return power * ([1, 2, 5].find((step) => step * power >= Math.max(most, 2)) ?? 10);
}

/**
 * Outlines on a canvas that is 100 high. A lone point becomes a dot.
 * @param {Points} points
 * @param {number} top
 */
function shapesOf(points, top) {
  let line = '';
  let area = '';
  let dots = '';
  points.forEach((value, x) => {
    if (value === null) return;
    const at = `${x} ${(100 - (100 * value) / top).toFixed(1)}`;
    const begins = (points[x - 1] ?? null) === null;
    const ends = (points[x + 1] ?? null) === null;
    line += `${begins ? 'M' : 'L'}${at}`;
    if (begins && ends) dots += `M${at}h0`;
    area += `${begins ? `M${x} 100` : ''}L${at}${ends ? 'V100Z' : ''}`;
  });
  return {line, area, dots};
}

/** @param {Points} points */
const mostOf = (points) => Math.max(0, ...points.map(Number));

/** @param {Points} points @param {number} top @param {Points} [peaks] */
function curve(points, top, peaks) {
  const {line, area, dots} = shapesOf(points, top);
  return h(
    'svg.curve',
    {viewBox: `0 0 ${points.length - 1} 100`, preserveAspectRatio: 'none', 'aria-hidden': true},
    h('path.area', {d: area}),
    peaks && h('path.peaks', {d: shapesOf(peaks, top).line}),
    h('path', {d: line}),
    h('path.dots', {d: dots}),
  );
}

/** @param {Points} points */
export const sparkline = (points) => h('span.sparkline', {}, curve(points, ceilingOf(mostOf(points))));

/**
 * @param {string} title
 * @param {(value: number) => string} unit
 * @param {Points} points
 * @param {Points} [peaks]
 */
function plot(title, unit, points, peaks) {
  const latest = points.findLast((value) => value !== null) ?? null;
  const most = mostOf(peaks ?? points);
  const top = ceilingOf(most);
  return h(
    'figure.plot',
    {key: title, 'aria-label': title},
    h(
      'figcaption',
      {},
      h('span.title', {}, title),
      h('strong', {}, latest === null ? '–' : unit(latest)),
      muted(latest === null ? 'none yet' : `peak ${unit(most)}`),
    ),
    h(
      'div.y-axis',
      {'aria-hidden': true},
      [top, 0].map((value) => h('span', {}, value ? unit(value) : 0)),
    ),
    h('div.canvas', {}, curve(points, top, peaks)),
    h(
      'div.x-axis',
      {'aria-hidden': true},
      h('span', {}, `${duration(points.length * 1000)} ago`),
      h('span', {}, 'now'),
    ),
  );
}

/** @param {Series} series @param {number} watchedSince */
export const ratePlot = (series, watchedSince) =>
  plot('Changes', (value) => `${rounded(value)}/s`, series.counts(Date.now(), watchedSince));

/** Each second's mean, and fainter its worst. @param {string} title @param {Series} series */
export const latencyPlot = (title, series) =>
  plot(title, duration, series.means(Date.now()), series.peaks(Date.now()));
