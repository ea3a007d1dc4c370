// What is asked for, since no topic carries it.

import {messageOf} from './api.js';
import {redraw, redrawSoon} from './dom.js';

/** A key may change thousands of times a second. */
const shortestPause = 100;
const retryPause = 3000;

/** @template Value */
export class Resource {
  /** The last answer, which outlasts a failure. @type {Value | undefined} */
  value;
  fault = '';
  #load;
  /** @type {unknown} */
  #version;
  #isLoading = false;
  #askedAt = -Infinity;

  /** @param {() => Promise<Value>} load */
  constructor(load) {
    this.#load = load;
  }

  /**
   * Loads it if the version is new, or the last attempt failed a while ago. Pages call this as they draw,
   * which is at least once a second, and so a page that is closed or hidden asks for nothing.
   * @param {unknown} version
   */
  at(version) {
    const waited = performance.now() - this.#askedAt;
    if (version !== this.#version || (this.fault && waited > retryPause)) {
      if (this.#isLoading || waited < shortestPause) redrawSoon();
      else this.#refresh(version);
    }
    return this.value;
  }

  /** @param {number} seconds */
  every(seconds) {
    return this.at(Math.floor(Date.now() / 1000 / seconds));
  }

  /** @param {unknown} version */
  async #refresh(version) {
    this.#version = version;
    this.#isLoading = true;
    this.#askedAt = performance.now();
    try {
      this.value = await this.#load();
      this.fault = '';
    } catch (error) {
      this.fault = messageOf(error);
    }
    this.#isLoading = false;
    redraw();
  }
}
