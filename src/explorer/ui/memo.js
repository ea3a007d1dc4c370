/**
 * Calls the function again only when an argument is another than last time.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function memo(compute) {
  /** @type {{given: Arguments, result: Result} | undefined} */
  let last;
  return (...given) => {
    if (last?.given.length !== given.length || last.given.some((each, at) => each !== given[at])) {
      last = {given, result: compute(...given)};
    }
    return last.result;
  };
}
