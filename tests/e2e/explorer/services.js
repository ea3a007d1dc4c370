'use strict';

// pytest has deployed the stack shop (db, migrate, web), and archive, which fits on no node.

const assert = require('node:assert/strict');
const {afctl, api, get, hostile, put, stories} = require('./browser');

const specOf = async (name) => JSON.parse(await get('AFDesiredStates', name));
const untilStable = (name) => api('GET', `/AFCurrentStates/values/${name}?wait=stable&timeout=60s`);

async function editSpec(tab, change) {
  const editor = tab.role('textbox', 'Spec');
  await editor.fill(change(await editor.inputValue()));
}

stories('services', {
  async 'states, dependencies and nodes are shown'(tab, page) {
    await tab.open();
    await tab.has('row', 'web', 'Running', 'Test PASS', '1/1', 'lab/busybox:1', 'shop');
    await tab.has('row', 'migrate', 'Completed', '1/1');
    await tab.has('row', 'archive', 'Pending', '0/1', 'NoSuitableNode', 'disk==ssd');
    await tab.press('Need attention 1');
    await tab.misses('migrate');
    await tab.has('row', 'archive');

    await tab.role('link', 'Dependencies').click();
    const leftOf = async (name) => (await (await tab.has('link', name)).boundingBox()).x;
    assert.ok(
      (await leftOf('db')) < (await leftOf('migrate')) && (await leftOf('migrate')) < (await leftOf('web')),
    );
    assert.equal(await page.locator('.graph path').count(), 3);
    await tab.role('searchbox').fill('archive');
    await tab.sees('No service with dependencies matches');

    await tab.role('link', 'Nodes').click();
    await tab.has('region', 'node2', 'worker', 'ready', 'db.1');
    await tab.has('region', 'Without a node', 'archive.1');

    await tab.role('link', 'Tests').click();
    await tab.has('region', 'Installation tests', 'web', 'PASS');
  },

  async 'log lines stay text, and new instances join in'(tab) {
    await tab.open('services/web/logs');
    await tab.has('log', hostile);
    await tab.role('log').getByText('red', {exact: true}).waitFor();
    await tab.press('Scale');
    await tab.role('spinbutton', 'Replicas').fill('2');
    await tab.confirm('Scale');
    await tab.has('log', '#2');
    assert.equal((await specOf('web')).Mode.Replicated.Replicas, 2);
    await tab.role('searchbox').fill('red');
    await tab.misses(hostile);
    await untilStable('web');
  },

  async 'a spec is planned and applied; its failure shows, and it is rolled back'(tab, page) {
    const good = await get('AFDesiredStates', 'db');
    await tab.open('services/db/spec');
    await tab.reads('Stored spec', good);
    await tab.press('Edit');
    await editSpec(tab, (text) => text.replace('"Image"', '"Imgae"'));
    await tab.press('Plan');
    await tab.has('alert', '/ContainerSpec/Imgae');
    await editSpec(tab, () => good.replace('"db"', '"other"'));
    await tab.press('Plan');
    await tab.has('alert', 'Its Name must stay db');

    const bad = good.replace('"Image"', `"Args": ["sh", "-c", "echo '${hostile}'; exit 3"],\n"Image"`);
    await editSpec(tab, () => bad);
    await tab.press('Plan');
    await tab.has('region', 'Restarts its instances', 'ContainerSpec.Args', 'exit 3');
    await editSpec(tab, () => `${bad} `);
    await page.getByRole('button', {name: 'Apply', disabled: true}).waitFor();
    await editSpec(tab, () => bad);
    await tab.press('Apply');
    await tab.has('alert', 'Revision', 'is in place', hostile);
    assert.equal(await get('AFDesiredStates', 'db'), bad);

    await tab.role('link', 'Timeline').click();
    await tab.role('checkbox', 'Only failures').check();
    await tab.misses('Completed');
    await tab.has('row', 'db', 'Crashed', 'code 3');
    await page.getByRole('img', {name: /Updating, then RolledBack$/}).waitFor();

    await tab.go('services/db/history');
    await (await tab.has('row', 'running')).getByRole('button').click();
    await tab.reads('Spec of the revision', good);
    await tab.press('Roll back to this');
    await tab.confirm('Roll back');
    await tab.has('row', 'rollback to', 'desired');
    assert.deepEqual(await specOf('db'), JSON.parse(good));
  },

  async 'a spec that another has changed is not overwritten'(tab) {
    await tab.open('services/archive/spec');
    await tab.press('Edit');
    await editSpec(tab, (text) => text.replace('ssd', 'tape'));
    await tab.press('Plan');
    await tab.sees('disk==tape"');
    const theirs = {...(await specOf('archive')), Labels: {by: 'them'}};
    await put('AFDesiredStates', 'archive', theirs);
    await tab.press('Apply');
    await tab.has('alert', 'Nothing was written');
    assert.deepEqual(await specOf('archive'), theirs);
  },

  async 'a service is created, paused, resumed and deleted'(tab) {
    await tab.open();
    await tab.role('link', 'New service').click();
    await tab.press('Plan');
    await tab.has('alert', 'web already exists');
    const spec = {Name: 'fresh', ContainerSpec: {Image: 'lab/busybox:1'}, Mode: {Replicated: {Replicas: 0}}};
    await editSpec(tab, () => JSON.stringify(spec));
    await tab.press('Plan');
    await tab.sees('Creates the service');
    await tab.press('Apply');
    await tab.has('row', 'Stopped');

    await tab.press('Roll back');
    await tab.role('dialog').getByRole('button', {name: 'Roll back'}).click();
    await tab.has('alert', 'no earlier revision');
    await tab.confirm('Cancel');
    for (const action of ['Pause', 'Resume', 'Delete']) {
      await tab.press(action);
      await tab.confirm(action);
    }
    await tab.sees('There is no such service');
  },

  async "a stack's token sees its own services alone"(tab, page) {
    await tab.open('', afctl('token', 'create', 'shop-ci', '--stack', 'shop'));
    await tab.has('row', 'web', 'Running');
    assert.equal(await page.getByText('archive').count(), 0);
    await tab.go('services/web/history');
    await tab.has('row', 'scale to 2');
  },

  async 'no page is wider than a phone'(tab, page) {
    await page.setViewportSize({width: 360, height: 700});
    await tab.open();
    for (const [place, text] of Object.entries({
      services: 'NoSuitableNode',
      'services/db': 'Needed by',
      'services/web/logs': hostile,
      dependencies: 'Order of starting',
      nodes: 'runs afd',
      timeline: 'Only failures',
      'topics/AFCurrentStates/web': 'Revision',
      cluster: 'Members',
    })) {
      await tab.go(place);
      await tab.sees(text);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, place);
    }
  },
});
