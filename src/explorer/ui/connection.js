// An answer that never ends, read line by line and asked for again when it breaks off.

import {Problem, request} from './api.js';
import {redraw, redrawSoon} from './dom.js';

/** afd sends a heartbeat every 15 s. */
const longestSilence = 35_000;
const longestPause = 4000;
/** Some milliseconds' work, after which input and drawing get a turn. */
const linesInATurn = 6000;

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @typedef {object} Reader
 * @property {(signal: AbortSignal) => string | Promise<string>} path Asked before each attempt.
 * @property {() => void} opened
 * @property {(line: string) => void} line
 */

export class Connection {
  /**
   * Set from a failure until the next success, with the time when afd was last heard.
   * @type {{since: number, message: string} | null}
   */
  trouble = null;
  /** When the present answer began; Infinity while there is none. */
  openSince = Infinity;
  #reader;
  #running = new AbortController();
  #failures = 0;
  #linesRead = 0;
  #heardAt = Date.now();

  /** @param {Reader} reader */
  constructor(reader) {
    this.#reader = reader;
    document.addEventListener('visibilitychange', this.#restart);
    this.#restart();
  }

  close() {
    document.removeEventListener('visibilitychange', this.#restart);
    this.#running.abort();
  }

  // A browser has six connections to a host for all its tabs, so a hidden one gives its own up.
  #restart = () => {
    this.#running.abort();
    this.#running = new AbortController();
    this.openSince = Infinity;
    if (!document.hidden) this.#run(this.#running.signal);
  };

  /** @param {AbortSignal} stopped */
  async #run(stopped) {
    while (!stopped.aborted) {
      const failure = await this.#read(stopped).catch((error) => error);
      if (stopped.aborted) return;
      if (Date.now() - this.openSince > longestPause) this.#failures = 0;
      this.openSince = Infinity;
      const message = failure instanceof Problem ? failure.message : 'afd does not answer.';
      this.trouble = {since: this.#heardAt, message};
      redraw();
      await pause(Math.min(longestPause, 250 * 2 ** this.#failures++));
    }
  }

  /** @param {AbortSignal} stopped */
  async #read(stopped) {
    const attempt = new AbortController();
    const signal = AbortSignal.any([stopped, attempt.signal]);
    const watch = () => setTimeout(() => attempt.abort(), longestSilence);
    let watchdog = watch();
    try {
      const {body} = await request('GET', await this.#reader.path(signal), {signal});
      const source = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
      this.trouble = null;
      this.openSince = this.#heardAt = Date.now();
      this.#reader.opened();
      redraw();
      let rest = '';
      for (let part = await source.read(); !part.done; part = await source.read()) {
        this.#heardAt = Date.now();
        clearTimeout(watchdog);
        watchdog = watch();
        const lines = part.value.split('\n');
        lines[0] = rest + lines[0];
        rest = lines.pop() ?? '';
        await this.#deliver(lines, signal);
      }
    } finally {
      clearTimeout(watchdog);
      attempt.abort();
    }
  }

  /** @param {string[]} lines @param {AbortSignal} signal */
  async #deliver(lines, signal) {
    for (const line of lines) {
      signal.throwIfAborted();
      this.#reader.line(line);
      if (++this.#linesRead % linesInATurn === 0) {
        redrawSoon();
        await pause(0);
      }
    }
    redrawSoon();
  }
}
