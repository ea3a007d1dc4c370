// The merged logs of a service's instances, as they come.

import {url} from './api.js';
import {Connection} from './connection.js';
import {h} from './dom.js';
import {matcher} from './format.js';
import {blank, card, checkbox, fault, loading, searchBox, timeOfDay} from './widgets.js';

const tail = 500;
const mostLines = 2000;
const longestLine = 10_000;
/** Colours and cursor movements, which are meant for a terminal. */
// eslint-disable-next-line no-control-regex
const escapes = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** @param {string} json @param {number} key */
function lineOf(json, key) {
  const {Time, Slot, Node, Stream, Text, Warning} = JSON.parse(json);
  const whole = String(Warning ?? Text).replace(escapes, '');
  const text = whole.length > longestLine ? `${whole.slice(0, longestLine)}…` : whole;
  const origin = Warning ? 'afd' : `${Node}${Slot ? ` #${Slot}` : ''}`;
  const parts = [timeOfDay(Date.parse(Time)), h('span.muted', {}, origin), h('span.text', {}, text)];
  return {text, origin, tag: h('div.line', {key, class: Warning ? 'warning' : Stream}, parts)};
}

/** @param {import('./session.js').Session} _ @param {string} name */
export function logsTab(_, name) {
  /** @type {ReturnType<typeof lineOf>[]} */
  let lines = [];
  /** @type {Connection | undefined} */
  let connection;
  let received = 0;
  let query = '';
  let follows = true;
  /** What was there when the reader scrolled away from the end, which then stands still. */
  let held = lines;

  const connect = () =>
    new Connection({
      path: () => url`/_/logs?service=${name}&follow&tail=${tail}`,
      opened: () => (lines = []),
      line(json) {
        if (json) lines.push(lineOf(json, received++));
        if (lines.length >= 2 * mostLines) lines = lines.slice(-mostLines);
      },
    });

  /** @param {boolean} on */
  function follow(on) {
    if (follows && !on) held = [...lines];
    follows = on;
  }

  let scrolled = 0;
  /** @type {import('./dom.js').Props} */
  const scrolling = {
    drawn(element) {
      if (follows) element.scrollTop = element.scrollHeight;
      scrolled = element.scrollTop;
    },
    onscroll({target}) {
      if (target.scrollTop < scrolled && target.scrollHeight - target.clientHeight - target.scrollTop > 4)
        follow(false);
    },
  };

  function draw() {
    connection ??= connect();
    const matches = matcher(query);
    const shown = (follows ? lines : held)
      .slice(-mostLines)
      .filter(({text, origin}) => matches(text, origin));
    const nothing =
      connection.openSince === Infinity
        ? loading()
        : blank('search', query ? 'No line matches' : 'No lines yet');
    return [
      fault(connection.trouble?.message ?? ''),
      card(
        'Logs',
        [searchBox('Search lines', query, (text) => (query = text)), checkbox('Follow', follows, follow)],
        h(
          'div.log',
          {role: 'log', 'aria-live': 'off', 'aria-label': 'Lines', tabindex: 0, ...scrolling},
          shown.length > 0 ? shown.map(({tag}) => tag) : !connection.trouble && nothing,
        ),
      ),
    ];
  }

  function close() {
    connection?.close();
    connection = undefined;
  }

  return {draw, close};
}
