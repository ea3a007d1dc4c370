// Line drawings on a grid of 20 by 20.

import {h} from './dom.js';

const paths = {
  services: 'M10 2.5l6.5 3.5v8L10 17.5 3.5 14V6zM3.5 6L10 9.5 16.5 6M10 9.5v8',
  dependencies: 'M2.5 8h4.5v4H2.5zM13 3h4.5v4H13zM13 13h4.5v4H13zM7 10h3M13 5h-3v10h3',
  nodes: 'M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.01M6 14h.01',
  timeline: 'M10 3a7 7 0 100 14 7 7 0 000-14zM10 6v4l2.5 2',
  topics: 'M3.5 5.5c0-3.3 13-3.3 13 0s-13 3.3-13 0v9c0 3.3 13 3.3 13 0v-9M3.5 10c0 3.3 13 3.3 13 0',
  sandboxes: 'M6 3v10M6 13a2 2 0 100 4 2 2 0 000-4zM14 3a2 2 0 100 4 2 2 0 000-4zM14 7c0 4-8 2-8 6',
  backups: 'M2.5 4h15v3.5h-15zM4 7.5V16h12V7.5M8 11h4',
  tests: 'M7 3h6M8 3v5l-4.5 7.5c-.4.8 0 1.5 1 1.5h11c1 0 1.4-.7 1-1.5L12 8V3M5.7 12.5h8.6',
  cluster:
    'M10 3a2 2 0 100 4 2 2 0 000-4zM4.5 13a2 2 0 100 4 2 2 0 000-4zM15.5 13a2 2 0 100 4 2 2 0 000-4zM9 7l-3.5 6M11 7l3.5 6M6.5 15h7',
  theme: 'M10 3a7 7 0 100 14 7 7 0 000-14zv14M10 7l3.5-3M10 11l6-5M10 15l7-6',
  out: 'M8 3.5H4v13h4M8.5 10H17M14 7l3 3-3 3',
  search: 'M9 4a5 5 0 100 10A5 5 0 009 4zM13 13l3.5 3.5',
  plus: 'M10 4.5v11M4.5 10h11',
  lock: 'M5 9h10v7.5H5zM7 9V6.5a3 3 0 016 0V9',
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  h('svg.icon', {viewBox: '0 0 20 20', 'aria-hidden': true}, h('path', {d: paths[name]}));
