'use strict';

const assert = require('node:assert/strict');
const {api, createTopic, get, hostile, put, stories} = require('./browser');

const putAll = (topic, entries) =>
  api('POST', '/_/txn', {operations: entries.map(([key, value]) => ({op: 'put', topic, key, value}))});

async function replaceIn(editor, from, to) {
  await editor.fill((await editor.inputValue()).replace(from, to));
}

stories('topics', {
  async 'keys come, change and go as they are written'(tab) {
    await tab.open('topics');
    await createTopic('Live');
    await tab.role('link', 'Live').click();
    await tab.sees('It is empty');
    await put('Live', 'b', '"first"');
    await put('Live', 'a', '0');
    await tab.sees('2 keys');
    assert.deepEqual(await tab.role('option').allTextContents(), ['a0', 'b"first"']);
    await (await tab.has('option', 'first')).click();
    await put('Live', 'b', '"second"');
    await tab.reads('Stored value', '"second"');
    await api('DELETE', '/Live/values/b');
    await tab.sees('This key is not there');
    await api('DELETE', '/internalTopics/values/Live');
    await tab.sees('There is no such topic');
  },

  async 'a value is shown and written back exactly'(tab) {
    const written = '{"z": 12345678901234567890123,\r\n\t"2": 1.10, "1": "\\u00e9", "n": 1e2}';
    await put('Trips', 'exact', written);
    await tab.open('topics/Trips/exact');
    await tab.reads('Stored value', written);
    await tab.has('option', '12345678901234567890123');
    await tab.role('checkbox', 'Indent').check();
    await tab.reads(
      'Stored value',
      '{\n  "z": 12345678901234567890123,\n  "2": 1.10,\n  "1": "\\u00e9",\n  "n": 1e2\n}',
    );
    await tab.press('Edit');
    await replaceIn(tab.role('textbox', 'Value'), '1e2', '1e3');
    await tab.press('Save');
    await tab.has('option', '1e3');
    assert.equal(await get('Trips', 'exact'), written.replace('1e2', '1e3'));
  },

  async "an edit or a deletion does not undo another's write"(tab) {
    await put('Trips', 'shared', '"old"');
    await tab.open('topics/Trips/shared');
    await tab.press('Edit');
    await tab.role('textbox', 'Value').fill('"mine');
    await tab.press('Save');
    await tab.has('alert', 'This is not JSON');

    await tab.role('textbox', 'Value').fill('"mine"');
    await tab.go('cluster');
    await put('Trips', 'shared', '"theirs"');
    await tab.go('topics/Trips/shared');
    await tab.has('status', 'admin has written revision', '"theirs"');
    await tab.press('Save');
    await tab.has('alert', 'Nothing was written');
    assert.equal(await get('Trips', 'shared'), '"theirs"');
    await tab.press('Keep my edit');
    await tab.press('Save');
    await tab.reads('Stored value', '"mine"');

    await tab.press('Delete');
    await put('Trips', 'shared', '"later"');
    await tab.role('dialog').getByRole('button', {name: 'Delete'}).click();
    await tab.role('dialog').getByRole('alert').waitFor();
    assert.equal(await get('Trips', 'shared'), '"later"');
  },

  async 'hostile keys and values stay text, and can be edited and deleted'(tab, page) {
    const keys = [hostile, 'a/../b/?x=%zz#', '__proto__', '"\\ ü😀'];
    const value = {selector: 'script', props: {}, children: ['alert(1)'], text: `</pre>${hostile}`};
    await createTopic('Hostile');
    await putAll(
      'Hostile',
      keys.map((key) => [key, value]),
    );
    await tab.open('topics/Hostile');
    for (const key of keys) {
      await tab.role('listbox').getByText(key, {exact: true}).click();
      await tab.role('heading', key).waitFor();
      await tab.reads('Stored value', JSON.stringify(value));
      await tab.press('Edit');
      await tab.role('textbox', 'Value').fill('"edited"');
      await page.keyboard.press('Control+Enter');
      await tab.reads('Stored value', '"edited"');
      await tab.press('Delete');
      await tab.confirm('Delete');
      await tab.sees('This key is not there');
    }
    assert.equal(await api('GET', '/Hostile/keys'), '[]');
  },

  async 'a topic and a key are made, and the topic is removed, by keyboard alone'(tab, page) {
    const {keyboard} = page;
    /** Tabs on to a button, and presses it. */
    async function reach(name) {
      const button = tab.role('button', name);
      for (let step = 0; !(await button.evaluate((each) => each === document.activeElement)); step++) {
        assert.ok(step < 40, `${name} cannot be reached`);
        await keyboard.press('Tab');
      }
      await keyboard.press('Enter');
    }
    await tab.open('topics');
    await reach('New topic');
    await keyboard.type('Typed\n');
    await tab.sees('It is empty');
    await reach('New key');
    await page.locator('input:focus').waitFor();
    await keyboard.type('k');
    await reach('Save');
    await tab.reads('Stored value', '{}');
    await keyboard.press('/');
    await keyboard.type('x/y');
    await tab.sees('0 of 1 key');
    await reach('Remove topic');
    await reach('Remove');
    await page.locator('h1:focus', {hasText: 'Topics'}).waitFor();
    assert.ok(!(await api('GET', '/internalTopics/keys')).includes('Typed'));
  },

  async '100,000 keys are listed, scrolled, searched and followed'(tab, page) {
    const keyOf = (number) => `train/${String(number).padStart(6, '0')}`;
    await createTopic('Large', {durability: 'VOLATILE'});
    await putAll(
      'Large',
      Array.from({length: 100_000}, (_, number) => [keyOf(number), {km: number}]),
    );
    await tab.open('topics/Large');
    await tab.sees(/^100,000 keys$/);
    assert.ok((await tab.role('option').count()) < 60);

    await tab.role('listbox').press('End');
    await page.keyboard.press('ArrowUp');
    await tab.reads('Stored value', '{"km":99998}');
    await tab.has('option', keyOf(99_999));
    await tab.role('listbox').evaluate((list) => (list.scrollTop = list.scrollHeight / 2));
    await tab.has('option', keyOf(50_000));

    await tab.role('searchbox').fill('"KM":7777');
    await tab.sees('11 of 100,000 keys');
    await put('Large', 'new', '{"km":7777}');
    await tab.sees('12 of 100,001 keys');
    assert.equal(await tab.role('option').first().textContent(), 'new{"km":7777}');
  },

  async 'rates and latencies are plotted'(tab) {
    await createTopic('Orders', {requests: true});
    await tab.open('topics/Orders');
    await tab.sees('It is empty');
    await tab.has('figure', 'Reply latency', 'none yet');
    const keys = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
    // A second may end between two of them.
    const sevenAtOnce = /peak [4-7]\/s/;
    await putAll(
      'Orders',
      keys.map((key) => [key, 1]),
    );
    await tab.has('figure', 'Changes', sevenAtOnce);
    await tab.has('figure', 'Delivery latency', /peak [\d.]+ m?s/);
    await api('DELETE', '/Orders/values/a');
    await tab.has('figure', 'Reply latency', /peak [\d.]+ m?s/);

    await tab.go('topics');
    await tab.has('figure', 'Changes', 'peak 0/s');
    await putAll(
      'Trips',
      keys.map((key) => [key, 1]),
    );
    await tab.has('figure', 'Changes', sevenAtOnce);
  },
});
