// The flow of In2Rail D8.8, Appendix A, with its bounds and no waits. It runs RUNS times.
'use strict';

const chakram = require('chakram');

const expect = chakram.expect;
const url = process.env.APP_URL;

async function ok(call) {
  const answer = await call;
  expect(answer.response.statusCode, JSON.stringify(answer.body)).to.equal(200);
  return answer;
}

async function promptly(call) {
  const answer = await ok(call);
  expect(answer.responseTime).to.be.below(130);
  return answer;
}

function manage(command) {
  return ok(chakram.post(`${url}/SBMgmtCommandsOnPP/values/r5cmd`, {sandboxId: 'Adam', ...command}));
}

async function writeAndReadBack(key, nextChangeSetId, timestamp, stringValue) {
  const cs = {timestamp, sender: 'TestScript', commands: [{objectRef: '/', attributeId: 2, value: {stringValue}}]};
  await promptly(chakram.post(`${url}/SBRequestsOnPPAdam/values/${key}`, {nextChangeSetId, cs}));
  const stored = await promptly(chakram.get(`${url}/SBChangeSetsOnPPAdam/values`));
  expect(stored.body.map((entry) => entry.value)).to.deep.equal([cs]);
}

async function createAndWriteTwoValues() {
  await ok(chakram.get(`${url}/internalTopics/values/`));
  await manage({command: 'CREATE_EMPTY_SANDBOX', createInfo: {name: 'Adam', persisted: false, basisSandbox: 'OnPP'}});
  const listed = await ok(chakram.get(`${url}/SBMgmtListOnPP/values`));
  expect(listed.body.map(({key, value}) => [key, value.name, value.basisSandbox]))
    .to.deep.equal([['Adam', 'Adam', 'OnPP']]);
  await writeAndReadBack('r5', 0, '1511132365', 'testTTM5');
  await writeAndReadBack('r4', 1, '1511132366', 'testTTM6');
}

describe('the sandbox manager', function () {
  this.timeout(100000);

  afterEach(() => manage({command: 'REMOVE_SANDBOX'}));

  for (let run = 1; run <= Number(process.env.RUNS || 1); ++run) {
    it(`creates the sandbox Adam and writes two values, run ${run}`, createAndWriteTwoValues);
  }
});
