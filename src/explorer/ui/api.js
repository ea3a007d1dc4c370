// Requests to afd under the viewer's token.

/** A request that failed. The status is 0 if no answer came. */
export class Problem extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const tokenItem = 'af-token';

/** Lasts as long as the tab. It sends `refused` when afd does not take it. */
export const token = Object.assign(new EventTarget(), {
  get: () => sessionStorage.getItem(tokenItem),
  set: (/** @type {string} */ text) => sessionStorage.setItem(tokenItem, text),
  forget: () => sessionStorage.removeItem(tokenItem),
});

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A template whose values are escaped.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export const url = (parts, ...values) => String.raw({raw: parts}, ...values.map(encodeURIComponent));

/** @param {Response} response */
async function problemOf(response) {
  const body = await response.json().catch(() => null);
  const detail = body?.detail ?? `afd answered with the status ${response.status}.`;
  const place = body?.pointer ? `At ${body.pointer}: ` : '';
  return new Problem(
    response.status,
    [place + detail, body?.reply && JSON.stringify(body.reply)].join(' ').trim(),
  );
}

/**
 * @param {string} method @param {string} path
 * @param {{body?: string, headers?: Record<string, string>, signal?: AbortSignal}} options
 */
export async function request(method, path, {body, headers, signal} = {}) {
  const used = token.get();
  const response = await fetch(path, {
    method,
    body,
    signal,
    headers: {...(used && {Authorization: `Bearer ${used}`}), ...headers},
    cache: 'no-store',
    // Else a 401 makes the browser ask for a password.
    credentials: 'omit',
  }).catch(() => {
    throw new Problem(
      0,
      `afd does not answer.${method === 'GET' ? '' : ' The request may or may not have reached it.'}`,
    );
  });
  if (response.ok) return response;
  const problem = await problemOf(response);
  if (problem.status === 401 && used && used === token.get()) token.dispatchEvent(new Event('refused'));
  throw problem;
}

/** @param {string} path */
export const getText = async (path) => (await request('GET', path)).text();

/** A value exactly as written; events have lost its line breaks. @param {string} topic @param {string} key */
export async function getValue(topic, key) {
  const response = await request('GET', url`/${topic}/values/${key}`);
  return {text: await response.text(), revision: Number(response.headers.get('ETag')?.replace(/\D/g, ''))};
}

/**
 * Puts a value, or with null deletes it, if the key is still at the revision. An absent key is at 0.
 * @param {string} topic @param {string} key @param {number} revision @param {string | null} text
 */
export async function writeValue(topic, key, revision, text) {
  // The browser would take these for steps in the path, and afd could not say what is wrong.
  if (key === '.' || key === '..') throw new Problem(400, `"${key}" is no key.`);
  return request(text === null ? 'DELETE' : 'PUT', url`/${topic}/values/${key}`, {
    body: text ?? undefined,
    headers: revision ? {'If-Match': `"${revision}"`} : {'If-None-Match': '*'},
  });
}
