// Rates and latencies by the second, from the events that arrive.

/**
 * @import {Change} from './events.js'
 * @typedef {(number | null)[]} Points One a second, oldest first; null where nothing is known.
 */

/** A plot covers the shortest of these that holds all it knows, in seconds. */
const spans = [30, 60, 120];
const keptSeconds = Math.max(...spans);

/** Samples of one quantity. */
export class Series {
  /** @type {Map<number, {count: number, sum: number, most: number}>} */
  #seconds = new Map();
  #start;

  /** @param {number} start */
  constructor(start) {
    this.#start = start;
  }

  /** @param {number} sample @param {number} now */
  add(sample, now) {
    const second = Math.floor(now / 1000);
    let bucket = this.#seconds.get(second);
    if (!bucket) {
      this.#seconds.set(second, (bucket = {count: 0, sum: 0, most: 0}));
      for (const old of this.#seconds.keys()) if (old < second - keptSeconds) this.#seconds.delete(old);
    }
    bucket.count++;
    bucket.sum += sample;
    bucket.most = Math.max(bucket.most, sample);
  }

  /** The present second is left out, since it is not over. @param {number} now */
  #buckets(now) {
    const length = spans.find((span) => now - this.#start < span * 1000) ?? keptSeconds;
    const first = Math.floor(now / 1000) - length;
    return Array.from({length}, (_, at) => ({
      start: (first + at) * 1000,
      bucket: this.#seconds.get(first + at),
    }));
  }

  /** @param {number} now @param {number} watchedSince Silence before this is no zero. @returns {Points} */
  counts(now, watchedSince) {
    return this.#buckets(now).map(
      ({start, bucket}) => bucket?.count ?? (start + 1000 > watchedSince ? 0 : null),
    );
  }

  /** @param {number} now @returns {Points} */
  means(now) {
    return this.#buckets(now).map(({bucket}) => (bucket ? bucket.sum / bucket.count : null));
  }

  /** @param {number} now @returns {Points} */
  peaks(now) {
    return this.#buckets(now).map(({bucket}) => bucket?.most ?? null);
  }
}

export class Meter {
  /** @param {number} start */
  constructor(start) {
    /** Milliseconds from each write to its arrival here. */
    this.deliveries = new Series(start);
    /** Milliseconds from each request to its consumption. */
    this.replies = new Series(start);
  }

  /**
   * @param {Change} change
   * @param {number} now
   * @param {number} [requestedAt] Of the request that it may consume.
   */
  note(change, now, requestedAt) {
    // A clock that is behind afd's would make it negative.
    this.deliveries.add(Math.max(0, now - change.time), now);
    if (change.kind === 'delete' && requestedAt !== undefined)
      this.replies.add(change.time - requestedAt, now);
  }
}
