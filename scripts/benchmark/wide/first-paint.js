// `first-paint.js PLACE TEXT` prints the milliseconds from loading the Explorer to a row that has the text.
/* global document, requestAnimationFrame, console, process, require, setTimeout, performance */
'use strict';

const {execFileSync} = require('node:child_process');
const {chromium} = require('playwright-core');

const {AF_URL, AF_TOKEN} = process.env;
const [place, text] = process.argv.slice(2);

/** Runs in the page. A timer that a frame's callback sets fires after that frame is painted. */
function painted(wanted) {
  return new Promise((resolve) => {
    const look = () => {
      if (document.querySelector('tbody')?.textContent.includes(wanted))
        setTimeout(() => resolve(performance.now()));
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  });
}

async function measure(browser) {
  const page = await browser.newPage();
  await page.goto(`${AF_URL}/_/ui/#/cluster`);
  await page.getByLabel('Token').fill(AF_TOKEN);
  await page.keyboard.press('Enter');
  await page.getByRole('status').getByText('Live').waitFor();
  // The tab keeps its token, and the next page is loaded from nothing.
  await page.goto('about:blank');
  await page.goto(`${AF_URL}/_/ui/#/${place}`, {waitUntil: 'commit'});
  console.log(await page.evaluate(painted, text));
}

const executablePath = execFileSync('which', ['chromium'], {encoding: 'utf8'}).trim();
chromium
  .launch({executablePath, args: ['--disable-gpu', '--disable-quic']})
  .then((browser) => measure(browser).finally(() => browser.close()));
