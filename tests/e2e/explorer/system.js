'use strict';

// pytest runs the sandbox manager, for the root OnPP, and the persistence service.

const assert = require('node:assert/strict');
const {afctl, hostile, please, put, stories} = require('./browser');

const set = (objectRef, attributeId, value) => ({objectRef, attributeId, value});

const change = (sandbox, nextChangeSetId, ...commands) =>
  put(`SBRequestsOnPP${sandbox}`, 'r', {nextChangeSetId, cs: {sender: `desk ${nextChangeSetId}`, commands}});

stories('the system', {
  async 'sandboxes are a tree, with what accepting each would change'(tab) {
    await tab.open('sandboxes');
    afctl('sandbox', 'create', 'Adam');
    afctl('sandbox', 'create', 'Eve', '--basis', 'Adam');
    await change('', 0, set('/trips/1', 'delay', 11));
    await change('Eve', 0, set('/trips/1', 'delay', 22), set('/trips/2', 'note', 'overtaken'));
    await change('Eve', 1, set('trips//1/', 'delay', hostile), {objectRef: '/trips/2', op: 'delete'});
    await tab.role('navigation', 'Sandboxes').locator('ul ul ul').getByRole('link', {name: 'Eve'}).click();
    await tab.has('row', 'desk 1');
    assert.deepEqual(await tab.role('region', 'Eve').getByRole('cell').allTextContents(), [
      ...['/trips/1#delay', '11', `"${hostile}"`],
      ...['/trips/2', '–', 'deleted'],
    ]);

    afctl('sandbox', 'accept', 'Eve');
    await tab.sees('No changes');
    await (await tab.has('link', 'Adam')).click();
    await tab.has('region', 'Adam', '2 changes', hostile);
  },

  async "the backup's lag and state are live, and its silence is told"(tab, page) {
    await tab.open('backups');
    await tab.has('region', 'Following', /Lag[\d.]+ m?s/, 'current');
    await page.clock.setSystemTime(Date.now() + 120_000);
    await tab.has('alert', 'stopped reporting');
    await please('stop_backup');
    await tab.has('region', 'Stopped');
    await tab.misses('stopped reporting');
  },

  async 'members are listed, and a lost quorum is told'(tab, page) {
    await tab.open('cluster');
    await tab.sees('embedded');
    await tab.has('row', 'this one', 'Up');
    const Members = [
      {Name: 'one', Self: true, Up: true, Revision: 5, Lag: 4},
      {Name: 'two', Up: false, Revision: 9, Lag: 0},
    ];
    await page.route('**/_/cluster', (route) =>
      route.fulfill({json: {Store: 'etcd', Quorum: false, Members}}),
    );
    await tab.has('alert', 'no quorum');
    await tab.has('row', 'one', '4 revisions');
    await tab.has('row', 'two', 'Down');
  },

  async 'the theme follows the system until one is chosen'(tab, page) {
    const isDark = () =>
      page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
    await tab.open();
    assert.equal(await isDark(), false);
    await page.emulateMedia({colorScheme: 'dark'});
    assert.equal(await isDark(), true);
    await tab.press('Theme: system');
    await page.reload();
    await tab.role('button', 'Theme: light').waitFor();
    assert.equal(await isDark(), false);
  },

  async 'test results come in with the failures first'(tab) {
    await tab.open('tests');
    await tab.sees('No results yet');
    const report = (Kind, Name, Verdict, more) =>
      put('AFTestResults', `${Kind}/${Name}`, {Kind, Name, Verdict, Time: new Date(), Seconds: 1.5, ...more});
    await report('scenario', 'a-failover', 'PASS', {Runs: 3, Message: ''});
    await report('scenario', 'import', 'FAIL', {Runs: 1, Message: `Step 2 failed\n${hostile}`});
    await report('installation', 'web', 'NOGO', {Revision: 7, Message: 'No image'});
    await tab.has('row', 'web', 'NOGO', 'revision 7', 'No image');
    const rows = await tab.role('region', 'Scenarios').getByRole('row').allTextContents();
    assert.match(rows.join('\n'), /importFAIL.*\na-failoverPASS.*1\.5 s3 runs/);
    await (await tab.has('group', 'Step 2 failed')).click();
    await tab.sees(hostile);
    await tab.role('link', 'Tests 1').waitFor();
  },
});
