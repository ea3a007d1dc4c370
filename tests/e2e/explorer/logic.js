'use strict';

// The pure modules, as afd serves them.

const assert = require('node:assert/strict');
const {home, stories} = require('./browser');

/** Gives what a function makes of a module. It runs in the page, so it sees only its arguments. */
async function using(page, name, use, given) {
  if (page.url() !== home) await page.goto(home);
  const module = await page.evaluateHandle((file) => import(file), `${home}${name}.js`);
  return module.evaluate(use, given);
}

stories('logic', {
  async 'JSON is taken apart and indented without being changed'(_, page) {
    const text = ' { "a\\"," : [1.0, {"b": "]\\\\"}, []] ,"big":18446744073709551616,"":{ } } ';
    const result = await using(
      page,
      'json-text',
      ({members, elements, indent, tokens}, given) => ({
        members: [...members(given)],
        elements: [elements('[ ]'), elements('[",", [1,2] ,null]')],
        indented: [indent(given), indent('"x"')],
        joined: tokens(given).join(''),
      }),
      text,
    );
    assert.deepEqual(result, {
      members: [
        ['a",', '[1.0, {"b": "]\\\\"}, []]'],
        ['big', '18446744073709551616'],
        ['', '{ }'],
      ],
      elements: [[], ['","', '[1,2]', 'null']],
      indented: [
        JSON.stringify(JSON.parse(text), null, 2).replace(' 1,', ' 1.0,').replace('552000', '551616'),
        '"x"',
      ],
      joined: text,
    });
  },

  async 'a transaction is delivered whole and once, and a listing begins anew'(_, page) {
    const heard = await using(page, 'events', ({EventReader}) => {
      const log = [];
      const reader = new EventReader({
        listing: () => log.push('listing'),
        listed: ({key}) => log.push(`listed ${key}`),
        synced: () => log.push('synced'),
        changed: ({key}) => log.push(`changed ${key}`),
      });
      const send = (event, key, id) =>
        [':', '', ...(id ? [`id: ${id}`] : []), `event: ${event}`, `data: {"key":"${key}"}`, ''].forEach(
          (line) => reader.line(line),
        );
      const breakOff = () => {
        log.push(`resume at ${reader.cursor}`);
        reader.begin();
      };
      reader.begin();
      send('put', 'a');
      breakOff();
      send('synced', '', '1-1');
      send('put', 'b');
      breakOff();
      send('put', 'b');
      send('delete', 'c', '1-2');
      send('list-again');
      send('put', 'd');
      return log;
    });
    assert.deepEqual(heard, [
      ...['listing', 'listed a', 'resume at ', 'listing', 'synced'],
      ...['resume at 1-1', 'changed b', 'changed c', 'listing', 'listed d'],
    ]);
  },

  async 'a table stays in order through any puts and deletes'(_, page) {
    const pairs = await using(page, 'table', ({Table}) => {
      const table = new Table();
      const model = new Map();
      const seen = [];
      let seed = 1;
      const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
      for (let step = 0; step < 3000; step++) {
        const change = {kind: random(2) ? 'put' : 'delete', key: `k${random(12)}`, text: String(step)};
        table.apply(change);
        if (change.kind === 'put') model.set(change.key, `${change.key} ${step}`);
        else model.delete(change.key);
        if (random(20) === 0)
          seen.push([table.entries.map(({key, text}) => `${key} ${text}`), [...model.values()].sort()]);
      }
      return seen;
    });
    assert.ok(pairs.length > 100);
    for (const [actual, expected] of pairs) assert.deepEqual(actual, expected);
  },

  async 'in a graph, boxes do not overlap and edges lead to the right'(_, page) {
    const needs = {
      b: ['a'],
      c: ['a'],
      d: ['a', 'b', 'c', 'late'],
      y: ['missing'],
      z: ['y', 'd'],
      q: ['p'],
      alone: [],
    };
    const {boxes, edges, width, height, box} = await using(
      page,
      'graph',
      (graph, given) => ({...graph.layOut(new Map(Object.entries(given))), box: graph.box}),
      needs,
    );
    const at = Object.fromEntries(boxes.map((each) => [each.name, each]));
    assert.deepEqual(Object.keys(at).sort(), ['a', 'b', 'c', 'd', 'late', 'missing', 'p', 'q', 'y', 'z']);
    assert.equal(edges.length, Object.values(needs).flat().length);
    for (const {from, to} of edges) assert.ok(at[from].x + box.width < at[to].x);
    for (const one of boxes) {
      assert.ok(one.x >= 0 && one.y >= 0 && one.x + box.width <= width && one.y + box.height <= height);
      assert.deepEqual(
        boxes.filter(({x, y}) => x === one.x && Math.abs(y - one.y) < box.height),
        [one],
      );
    }
  },

  async 'a search keeps what a service needs and what needs it, and no siblings'(_, page) {
    const kept = await using(page, 'graph', ({around}) => {
      const needs = {db: [], api: ['db'], sibling: ['db'], web: ['api', 'cache'], edge: ['web'], cache: []};
      return Object.fromEntries(around(new Map(Object.entries(needs)), ['api']));
    });
    assert.deepEqual(kept, {db: [], api: ['db'], web: ['api'], edge: ['web']});
  },

  async 'the last of ten million rows can be reached'(_, page) {
    const {height, first, end, offset, scrolled} = await using(page, 'long-list', ({scrollFor, windowOf}) => {
      const top = scrollFor(1e7 - 1, 1e7, 500, 0);
      return {...windowOf(1e7, 500, top), scrolled: top};
    });
    assert.equal(end, 1e7);
    assert.ok(height <= 17_000_000 && end - first < 40);
    assert.ok(Math.abs(offset + (end - first) * 32 - (scrolled + 500)) < 1);
  },

  async 'a series tells quiet seconds from unwatched ones'(_, page) {
    const lastSeconds = await using(page, 'meter', ({Series}) => {
      const series = new Series(0);
      series.add(10, 2100);
      series.add(30, 2900);
      series.add(99, 4000);
      return [series.counts(4500, 1200), series.means(4500), series.peaks(4500)].map((all) => all.slice(-4));
    });
    assert.deepEqual(lastSeconds, [
      [null, 0, 2, 0],
      [null, null, 20, null],
      [null, null, 30, null],
    ]);
  },

  async 'a lane is cut to its time, and is empty while the service is gone'(_, page) {
    const spans = await using(page, 'timeline', ({laneOf, momentsOf}) => {
      const past = {0: 'Starting', 5: 'Running', 20: 'Running', 30: 'Removed', 40: 'Pending', 45: 'Updated'};
      const events = Object.entries(past).map(([time, Event]) => ({
        fields: {Time: new Date(time * 1000).toISOString(), Event},
      }));
      return laneOf(momentsOf(events, []), 10_000, 50_000).spans.map(({moment, start, end}) => [
        moment.word,
        start,
        end,
      ]);
    });
    assert.deepEqual(spans, [
      ['Running', 0, 0.5],
      ['Pending', 0.75, 1],
    ]);
  },

  async 'a spec is read in any form and letter case'(_, page) {
    const outline = await using(page, 'services', ({outlineOf}) =>
      outlineOf({
        spec: {tasktemplate: {CONTAINERSPEC: {image: 'a:1'}}, mode: {global: {}}, dependson: ['db']},
      }),
    );
    assert.deepEqual(outline, {image: 'a:1', mode: 'Global', dependsOn: ['db']});
  },
});
