// Numbers and times for people.

const grouped = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});

/** @param {number} number */
export const count = (number) => grouped.format(number);

/** @param {number} number */
export const rounded = (number) => short.format(number);

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (!Number.isFinite(milliseconds)) return '';
  if (milliseconds < 999.5) return `${Number(milliseconds.toFixed(milliseconds < 10 ? 1 : 0))} ms`;
  const seconds = milliseconds / 1000;
  if (seconds < 90) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} d`;
}

/** @param {number} time @param {number} now */
export const ago = (time, now) =>
  now - time < 1000 ? 'just now' : `${duration(Math.floor((now - time) / 1000) * 1000)} ago`;

/** Local time, with the date unless it is today's. @param {number} time @param {number} now */
export function clock(time, now) {
  const local = (/** @type {number} */ at) =>
    new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString();
  if (!Number.isFinite(time)) return '';
  const [day, hour] = local(time).slice(0, 19).split('T');
  return local(now).startsWith(day) ? hour : `${day} ${hour}`;
}

/** Tells whether any of some texts has the query in it, in any letter case. @param {string} query */
export function matcher(query) {
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
  return (/** @type {string[]} */ ...texts) => texts.some((text) => pattern.test(text));
}
