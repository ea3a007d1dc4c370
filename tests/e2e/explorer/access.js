'use strict';

const assert = require('node:assert/strict');
const {afctl, createTopic, get, home, put, stories} = require('./browser');

const storedTokens = (page) =>
  page.evaluate(() => [Object.values(sessionStorage), Object.values(localStorage)]);

stories('signing in', {
  async 'the link of afctl ui signs in once, and leaves no code in the address'(tab, page) {
    const link = /http\S+#code=\S+/.exec(afctl('ui'))[0];
    await page.goto(link);
    await tab.sees('No services yet');
    assert.equal(page.url(), home);
    await page.reload();
    await tab.sees('No services yet');

    await tab.press('Sign out');
    await page.getByLabel('Token').waitFor();
    assert.deepEqual(await storedTokens(page), [[], []]);
    await page.goto(link);
    await tab.has('alert', 'This link has been used');
  },

  async 'the root leads to the form, which refuses a wrong token'(tab, page) {
    await page.goto(new URL('/', home).href);
    await page.getByLabel('Token').fill('wrong');
    await tab.press('Sign in');
    await tab.has('alert', 'does not accept the token');
    assert.deepEqual(await storedTokens(page), [[], []]);
  },

  async 'a narrow token gets its topics, and is told what it may not see'(tab, page) {
    await createTopic('Salaries');
    await put('Trips', 'a', '1');
    const token = afctl('token', 'create', 'display', '--read', 'Trip*');
    await tab.open('', token);
    await tab.has('link', 'Trips');
    assert.equal(await page.getByText('Salaries').count(), 0);

    for (const [place, text] of Object.entries({
      services: 'may not see services',
      'services/web': 'may not see services',
      dependencies: 'may not see dependencies',
      nodes: 'may not see nodes',
      timeline: 'may not see the timeline',
      sandboxes: 'sees no sandboxes',
      backups: 'may not see backups',
      tests: 'may not see test results',
      'topics/Salaries': 'this token may not read it',
    })) {
      await tab.go(place);
      await tab.sees(text);
    }
    const refusals = JSON.parse(afctl('audit', '-o', 'json')).filter(({Who}) => Who === 'display');
    assert.deepEqual(refusals, [], 'looking around asks for nothing that is forbidden');

    await tab.go('topics/Trips/a');
    await tab.press('Edit');
    await tab.role('textbox', 'Value').fill('2');
    await tab.press('Save');
    await tab.has('alert', 'display', 'Trips');
    assert.equal(await get('Trips', 'a'), '1');
  },

  async 'revoking the token signs its holder out'(tab, page) {
    await tab.open('topics/Trips', afctl('token', 'create', 'guest', '--read', 'Trips'));
    afctl('token', 'revoke', 'guest');
    await tab.has('alert', 'revoked');
    assert.deepEqual(await storedTokens(page), [[], []]);
  },
});
