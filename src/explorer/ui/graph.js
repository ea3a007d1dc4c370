// Lays out dependencies from left to right: what is needed stands before what needs it.

/**
 * A box, or without a name the gap through which a long edge passes a column.
 * @typedef {{name: string, column: number, before: Slot[], x: number, y: number}} Slot
 */

export const box = {width: 152, height: 56};
const columnGap = 40;
const rowGap = 18;
const groupGap = 28;

/** @param {string[]} names @param {(name: string) => string[]} next */
function reachedFrom(names, next) {
  const reached = new Set(names);
  for (const name of reached) next(name).forEach((other) => reached.add(other));
  return reached;
}

/**
 * Keeps some names, all that they need and all that needs them.
 * @param {Map<string, string[]>} needs
 * @param {string[]} names
 */
export function around(needs, names) {
  const pairs = [...needs].flatMap(([user, needed]) => needed.map((name) => ({user, name})));
  const uses = Map.groupBy(pairs, ({name}) => name);
  const kept = new Set([
    ...reachedFrom(names, (name) => needs.get(name) ?? []),
    ...reachedFrom(names, (name) => uses.get(name)?.map(({user}) => user) ?? []),
  ]);
  return new Map([...kept].map((name) => [name, needs.get(name)?.filter((each) => kept.has(each)) ?? []]));
}

/** The sets of names that edges connect. @param {Map<string, string[]>} needs */
function groupsOf(needs) {
  /** @type {Map<string, Set<string>>} */
  const groups = new Map();
  for (const [name, needed] of needs) {
    for (const other of needed) {
      const group = groups.get(other) ?? new Set([other]);
      groups.set(other, group);
      for (const member of [...(groups.get(name) ?? [name])]) groups.set(member, group.add(member));
    }
  }
  return [...new Set(groups.values())];
}

/** @param {string[]} names @param {Map<string, string[]>} needs */
function boxesOf(names, needs) {
  /** @type {Map<string, Slot>} */
  const boxes = new Map();

  /** @param {string} name @returns {Slot} */
  function boxOf(name) {
    const known = boxes.get(name);
    if (known) return known;
    /** @type {Slot} */
    const slot = {name, column: 0, before: [], x: 0, y: 0};
    boxes.set(name, slot);
    slot.before = (needs.get(name) ?? []).map(boxOf);
    slot.column = Math.max(0, ...slot.before.map((each) => each.column + 1));
    return slot;
  }

  const all = names.map(boxOf);
  // What needs nothing moves up to its first user, which keeps its edges short.
  for (const slot of all.filter(({before}) => before.length === 0)) {
    slot.column = Math.min(...all.filter(({before}) => before.includes(slot)).map(({column}) => column - 1));
  }
  return all;
}

/** Leads each edge through the columns between its ends. @param {Slot[]} boxes */
function connect(boxes) {
  /** @type {Slot[][]} */
  const columns = [];
  /** @type {Slot[][]} */
  const routes = [];
  const add = (/** @type {Slot} */ slot) => (columns[slot.column] ??= []).push(slot);
  for (const slot of boxes) {
    add(slot);
    slot.before = slot.before.map((start) => {
      const route = [start];
      for (let column = start.column + 1; column < slot.column; column++) {
        route.push({name: '', column, before: route.slice(-1), x: 0, y: 0});
        add(route[route.length - 1]);
      }
      routes.push([...route, slot]);
      return route[route.length - 1];
    });
  }
  return {columns: columns.filter(Boolean), routes};
}

/** @param {Slot} slot */
const roomOf = (slot) => (slot.name ? box.height : 0) + rowGap;

/** @param {number[]} numbers */
const meanOf = (numbers) => numbers.reduce((sum, number) => sum + number / numbers.length, 0);

/** Puts each slot as near to the level of what it needs as the others allow. @param {Slot[]} column */
function placeColumn(column) {
  const wish = (/** @type {Slot} */ {before}) => meanOf(before.map(({y}) => y));
  const tied = column.filter(({before}) => before.length > 0).sort((a, b) => wish(a) - wish(b));
  let bottom = tied.length > 0 ? -Infinity : 0;
  for (const slot of [...tied, ...column.filter(({before}) => before.length === 0)]) {
    slot.x = slot.column * (box.width + columnGap);
    slot.y = Math.max(bottom + roomOf(slot) / 2, slot.before.length > 0 ? wish(slot) : -Infinity);
    bottom = slot.y + roomOf(slot) / 2;
  }
  // They have made way downwards only.
  const drift = meanOf(tied.map((slot) => slot.y - wish(slot)));
  for (const slot of column) slot.y -= drift;
}

/**
 * Gives each slot its left edge and its middle, and returns the bottom.
 * @param {Slot[][]} columns
 * @param {number} top
 */
function place(columns, top) {
  columns.forEach(placeColumn);
  const slots = columns.flat();
  const shift = top - slots.reduce((least, slot) => Math.min(least, slot.y - roomOf(slot) / 2), Infinity);
  for (const slot of slots) slot.y += shift;
  return slots.reduce((bottom, slot) => Math.max(bottom, slot.y + roomOf(slot) / 2), top);
}

/** @param {Slot[]} route */
function pathOf([first, ...rest]) {
  const curves = rest.map((slot, at) => {
    const bend = slot.x - columnGap / 2;
    const from = (rest[at - 1] ?? first).y;
    const end = slot.x + (slot.name ? -1 : box.width);
    return `C${bend} ${from} ${bend} ${slot.y} ${slot.x - 6} ${slot.y}H${end}`;
  });
  return `M${first.x + box.width} ${first.y}${curves.join('')}m-5 -4l5 4l-5 4`;
}

/**
 * Names without any edge are left out.
 * @param {Map<string, string[]>} needs Free of circles, as afd keeps them.
 */
export function layOut(needs) {
  let top = 0;
  const groups = groupsOf(needs).map((group) => connect(boxesOf([...group].sort(), needs)));
  for (const {columns} of groups) top = place(columns, top) + groupGap;
  const boxes = groups.flatMap(({columns}) => columns.flat()).filter((slot) => slot.name);
  return {
    width: Math.max(0, ...boxes.map(({x}) => x + box.width)),
    height: Math.max(0, top - groupGap),
    boxes: boxes.map(({name, x, y}) => ({name, x, y: y - box.height / 2})),
    edges: groups
      .flatMap(({routes}) => routes)
      .map((route) => ({from: route[0].name, to: route[route.length - 1].name, path: pathOf(route)})),
  };
}
