'use strict';

const assert = require('node:assert/strict');
const {createTopic, please, put, stories} = require('./browser');

/** A headless browser hides no tab by itself. */
const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', {value, configurable: true});
    document.dispatchEvent(new Event('visibilitychange'));
  }, hidden);

stories('the connection', {
  async 'its loss is told, the data stays, and it resumes by cursor'(tab, page) {
    await createTopic('Kept');
    await put('Kept', 'before', '1');
    await tab.open('topics/Kept/before');
    await tab.press('Edit');
    await please('kill');
    await tab.has('alert', 'Connection lost');
    await tab.has('status', 'Offline');
    await tab.has('option', 'before');
    await tab.press('Save');
    await tab.has('alert', 'may or may not have reached');

    const resumed = page.waitForResponse(/topic=Kept&since=\d+-\d+/);
    await please('start');
    await put('Kept', 'after', '2');
    await resumed;
    await tab.misses('Connection lost');
    await tab.sees('2 keys');
  },

  async 'what afd has lost meanwhile goes from the list'(tab) {
    await createTopic('Fleeting', {durability: 'VOLATILE'});
    await put('Fleeting', 'lost', '1');
    await tab.open('topics/Fleeting');
    await tab.has('option', 'lost');
    await please('kill');
    await please('start');
    await put('Fleeting', 'new', '2');
    await tab.has('option', 'new');
    assert.deepEqual(await tab.role('option').allTextContents(), ['new2']);
  },

  async 'a tab holds two streams, and none while hidden; what it missed is not plotted'(tab, page) {
    const streams = new Set();
    page.on('request', (request) => request.url().includes('/_/events') && streams.add(request));
    page.on('requestfailed', (request) => streams.delete(request));
    const untilStreams = async (number) => {
      while (streams.size > number) await page.waitForEvent('requestfailed');
    };
    await tab.open('topics');
    await tab.role('link', 'Kept').click();
    await tab.sees('2 keys');
    await untilStreams(2);
    await setHidden(page, true);
    await untilStreams(0);

    await put('Kept', 'missed', '3');
    await setHidden(page, false);
    await tab.has('option', 'missed');
    await page.clock.setSystemTime(Date.now() + 5000);
    await put('Kept', 'seen', '4');
    await tab.has('option', 'seen');
    await page.clock.setSystemTime(Date.now() + 10_000);
    const plot = await tab.has('figure', 'Delivery latency', /peak [\d.]+ s/);
    assert.equal((await plot.locator('.dots').getAttribute('d')).match(/M/g).length, 1);
  },

  async 'a connection that falls silent counts as lost'(tab, page) {
    await page.clock.install();
    await tab.open('services');
    await page.route('**/_/events?*', (route) => route.abort());
    await page.clock.fastForward(40_000);
    await tab.has('alert', 'Connection lost');
  },

  async 'the members can be seen while no events can be had'(tab, page) {
    await tab.open('cluster');
    await page.route('**/_/events?*', (route) => route.fulfill({status: 503, json: {detail: 'No quorum.'}}));
    await page.reload();
    await tab.has('alert', 'Connection lost', 'No quorum.');
    await tab.has('row', 'this one');
  },
});
