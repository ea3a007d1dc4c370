// What all stories share: Chromium, the afd that pytest has started, and checks that hold on every page.
'use strict';

const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const {once} = require('node:events');
const {after, before, describe, it} = require('node:test');
const {chromium} = require('playwright-core');

const {AF_URL, AF_TOKEN, AFCTL, CHROMIUM} = process.env;
const home = `${AF_URL}/_/ui/`;
const patience = 30_000;

/** Markup that would show, as an image or an alert, if it were ever taken for more than text. */
const hostile = '<img src=x onerror=alert(1)>';

/** Gives the text of the answer, which must be a success. A body that is a string goes as it is. */
async function api(method, path, body) {
  const response = await fetch(AF_URL + path, {
    method,
    body: typeof body === 'object' ? JSON.stringify(body) : body,
    headers: {Authorization: `Bearer ${AF_TOKEN}`},
  });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path}: ${text}`);
  return text;
}

const valuePath = (topic, key) => `/${topic}/values/${encodeURIComponent(key)}`;
const get = (topic, key) => api('GET', valuePath(topic, key));
const put = (topic, key, value) => api('PUT', valuePath(topic, key), value);
const createTopic = (name, settings = {}) => put('internalTopics', name, settings);
const afctl = (...words) => execFileSync(AFCTL, words, {encoding: 'utf8'}).trim();

/** Has pytest do something to the processes that it owns. */
async function please(favour) {
  console.log(`please ${favour}`);
  await once(process.stdin.resume(), 'data');
  process.stdin.pause();
}

/** A tab, as its user sees it. */
class Tab {
  constructor(page) {
    this.page = page;
  }

  /** Signs in through the form, at a place in the Explorer. */
  async open(place = '', token = AF_TOKEN) {
    await this.page.goto(`${home}#/${place}`);
    await this.page.getByLabel('Token').fill(token);
    await this.page.keyboard.press('Enter');
    await this.role('status').getByText('Live').waitFor();
  }

  go(place) {
    return this.page.goto(`${home}#/${place}`);
  }

  role(role, name) {
    return this.page.getByRole(role, {name, exact: true});
  }

  press(name) {
    return this.role('button', name).click();
  }

  /** Presses a button of the open dialog, and waits for that to close. */
  async confirm(name) {
    await this.role('dialog').getByRole('button', {name, exact: true}).click();
    await this.role('dialog').waitFor({state: 'detached'});
  }

  /** Waits for an element of a role that has all these texts. */
  async has(role, ...texts) {
    const found = texts.reduce((all, hasText) => all.filter({hasText}), this.role(role)).first();
    await found.waitFor();
    return found;
  }

  sees(text) {
    return this.page.getByText(text).first().waitFor();
  }

  misses(text) {
    return this.page.getByText(text).first().waitFor({state: 'detached'});
  }

  /** Waits until an element has exactly this text, white space included. */
  async reads(label, text) {
    await this.page.waitForFunction(
      ([name, wanted]) => document.querySelector(`[aria-label="${name}"]`)?.textContent === wanted,
      [label, text],
    );
  }
}

async function tell(browser, story) {
  const context = await browser.newContext({viewport: {width: 1280, height: 800}});
  context.setDefaultTimeout(patience);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`the browser asks: ${dialog.type()}`) && dialog.dismiss());
  page.on('request', (request) => request.url().startsWith(`${AF_URL}/`) || faults.push(request.url()));
  page.on('console', (message) => {
    // Refusals are part of the stories. Breaches of the content security policy come here too.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load'))
      faults.push(message.text());
  });
  try {
    await story(new Tab(page), page);
    assert.equal(await page.locator('img:not([src="icon.svg"]), body script').count(), 0);
    assert.deepEqual(faults, []);
  } catch (error) {
    console.log(faults, await page.locator('body').ariaSnapshot());
    throw error;
  } finally {
    await context.close();
  }
}

/** Runs stories in their order, each in a new tab that knows nothing of the others. */
function stories(title, all) {
  describe(title, () => {
    let browser;
    before(async () => {
      browser = await chromium.launch({executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic']});
    });
    after(() => browser.close());
    for (const [name, story] of Object.entries(all))
      it(name, {timeout: 4 * patience}, () => tell(browser, story));
  });
}

module.exports = {afctl, api, createTopic, get, home, hostile, please, put, stories};
