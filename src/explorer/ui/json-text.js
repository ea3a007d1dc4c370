// JSON as text. JSON.parse rounds large numbers and reorders members, so values are never passed through it
// on their way to the screen or back to the IL.

const [quote, backslash, comma, colon] = [...'"\\,:'].map((sign) => sign.charCodeAt(0));
const [openList, closeList, openObject, closeObject] = [...'[]{}'].map((sign) => sign.charCodeAt(0));

/** The place of the quote that ends a string. @param {string} text @param {number} start */
function endOfString(text, start) {
  let at = start + 1;
  while (at < text.length && text.charCodeAt(at) !== quote) at += text.charCodeAt(at) === backslash ? 2 : 1;
  return at;
}

/** @param {string} literal */
const unquote = (literal) => (literal.includes('\\') ? String(JSON.parse(literal)) : literal.slice(1, -1));

/**
 * Visits the members of a valid object, or the elements of a valid array, each as it was written.
 * @param {string} text @param {(part: string, name: string) => void} visit
 */
function eachPart(text, visit) {
  let depth = 0;
  let start = 0;
  let name = '';
  for (let at = 0; at < text.length; at++) {
    const sign = text.charCodeAt(at);
    if (sign === quote) {
      at = endOfString(text, at);
    } else if (sign === openList || sign === openObject) {
      if (++depth === 1) start = at + 1;
    } else if (sign === colon && depth === 1) {
      name = unquote(text.slice(start, at).trim());
      start = at + 1;
    } else if (sign === comma ? depth === 1 : (sign === closeList || sign === closeObject) && --depth === 0) {
      const part = text.slice(start, at).trim();
      if (part) visit(part, name);
      start = at + 1;
    }
  }
}

/** @param {string} text */
export function members(text) {
  /** @type {Map<string, string>} */
  const found = new Map();
  eachPart(text, (part, name) => found.set(name, part));
  return found;
}

/** @param {string} text */
export function elements(text) {
  /** @type {string[]} */
  const found = [];
  eachPart(text, (part) => found.push(part));
  return found;
}

/**
 * Strings, punctuation, white space and other words, which joined are the text again.
 * @param {string} text
 */
export function tokens(text) {
  const other = /[[\]{},:]|\s+|[^[\]{},:"\s]+/y;
  const found = [];
  for (let at = 0; at < text.length; at += found[found.length - 1].length) {
    other.lastIndex = at;
    found.push(other.exec(text)?.[0] ?? text.slice(at, endOfString(text, at) + 1));
  }
  return found;
}

/** Changes nothing but the white space of valid JSON. @param {string} text */
export function indent(text) {
  let depth = 0;
  const lineBreak = () => `\n${'  '.repeat(depth)}`;
  const words = tokens(text).filter((token) => token.trim());
  return words
    .map((word, at) => {
      if ('[{'.includes(word) && !']}'.includes(words[at + 1])) {
        depth++;
        return word + lineBreak();
      }
      if (']}'.includes(word) && !'[{'.includes(words[at - 1])) {
        depth--;
        return lineBreak() + word;
      }
      return word === ',' ? word + lineBreak() : word === ':' ? ': ' : word;
    })
    .join('');
}

/** Why the text is not JSON; empty if it is. @param {string} text */
export function syntaxFault(text) {
  try {
    JSON.parse(text);
    return '';
  } catch (error) {
    return `This is not JSON: ${/** @type {Error} */ (error).message}`;
  }
}
