// The place in the Explorer, which is kept after the # of its address.

/** @param {string[]} steps */
export const href = (...steps) => `#/${steps.map(encodeURIComponent).join('/')}`;

/** @param {string} hash */
export function stepsOf(hash) {
  try {
    return hash.replace(/^#\/?/, '').split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return [hash];
  }
}
