// The frame around every page of a signed-in viewer.

import {messageOf} from './api.js';
import {h} from './dom.js';
import {clock} from './format.js';
import {icon} from './icons.js';
import {outage} from './mirror.js';
import {href, stepsOf} from './route.js';
import {openPage, sections} from './sections.js';
import {nextTheme, theme} from './theme.js';
import {fault, loading} from './widgets.js';

const focusHeading = () => document.querySelector('h1')?.focus();

export class Shell {
  #session;
  #signOut;
  /** @type {ReturnType<typeof openPage> | undefined} */
  #open;
  #hasMoved = false;

  /** @param {import('./session.js').Session} session @param {() => void} signOut */
  constructor(session, signOut) {
    this.#session = session;
    this.#signOut = signOut;
  }

  /** The address has changed. */
  move() {
    const [id, ...steps] = stepsOf(location.hash);
    this.#hasMoved = true;
    if (this.#open?.id === id && this.#open.page.go) this.#open.page.go(steps);
    else this.#closePage();
  }

  close() {
    this.#closePage();
    this.#session.mirror.close();
  }

  draw() {
    // The cluster's page needs no topics, and is wanted most when they cannot be had.
    const isReady = this.#session.mirror.isSynced || stepsOf(location.hash)[0] === 'cluster';
    const content = isReady ? this.#page() : loading();
    const lost = outage();
    const drawn = (/** @type {HTMLElement} */ main) => {
      if (this.#hasMoved && !main.contains(document.activeElement)) focusHeading();
      this.#hasMoved = false;
    };
    return h(
      'div.shell',
      {},
      h('button.button.skip', {type: 'button', onclick: focusHeading}, 'Skip to the content'),
      h(
        'aside',
        {},
        h('div.brand', {}, h('img', {src: 'icon.svg', alt: ''}), 'AF Explorer'),
        h('nav', {'aria-label': 'Sections'}, this.#links()),
        this.#footer(Boolean(lost)),
      ),
      h(
        'div.content',
        {},
        lost &&
          h(
            'div.outage',
            {role: 'alert'},
            h('strong', {}, 'Connection lost. '),
            `${lost.message} Last heard from at ${clock(lost.since, Date.now())}. Trying again…`,
          ),
        // A service's tabs share their elements, so the focus stays on the one that was chosen.
        h('main', {key: `${this.#open?.id}/${this.#open?.title}`, class: lost && 'stale', drawn}, content),
      ),
    );
  }

  #closePage() {
    this.#open?.page.close?.();
    this.#open = undefined;
  }

  #page() {
    if (!this.#open) {
      const steps = stepsOf(location.hash);
      const home = this.#session.mayRead('AFCurrentStates') ? 'services' : 'topics';
      this.#open = openPage(this.#session, steps.length > 0 ? steps : [home]);
      document.title = `${this.#open.title} · AF Explorer`;
    }
    try {
      return this.#open.page.draw();
    } catch (error) {
      // Some topics are written by hand, and one odd value must not take the other pages with it.
      return fault(`This page cannot be drawn from the stored values: ${messageOf(error)}`);
    }
  }

  #links() {
    return sections.map(({id, title, group, troubles}, at) => {
      const number = troubles?.(this.#session).length ?? 0;
      return [
        group !== sections[at - 1]?.group && h('div.group', {}, group),
        h(
          'a',
          {href: href(id), 'aria-current': id === this.#open?.id && 'page'},
          icon(id),
          title,
          number > 0 && h('span.alarm', {title: `${number} to look at`}, number),
        ),
      ];
    });
  }

  /** @param {boolean} isLost */
  #footer(isLost) {
    const {Name, Role} = this.#session.viewer;
    const [tone, word] = isLost
      ? ['bad', 'Offline']
      : this.#session.mirror.isSynced
        ? ['good', 'Live']
        : ['busy', 'Connecting'];
    /** @param {'theme' | 'out'} picture @param {string} label @param {() => void} onclick */
    const tool = (picture, label, onclick) =>
      h('button.tool', {type: 'button', title: label, 'aria-label': label, onclick}, icon(picture));
    return h(
      'footer',
      {},
      h(
        'div.viewer',
        {},
        h('strong', {title: Role ? `The token ${Name}, with the role ${Role}` : `The token ${Name}`}, Name),
        h('span.legend', {class: tone, role: 'status'}, word),
      ),
      tool('theme', `Theme: ${theme()}`, nextTheme),
      tool('out', 'Sign out', this.#signOut),
    );
  }
}
