// The requests of the integration test in In2Rail D8.8, section 8.1, on the spec given there. Where that
// test sleeps for five seconds, this one repeats its read until the answer comes.
'use strict';

const chakram = require('chakram');
const spec = require('./persistence_service_spec.json');

const url = process.env.APP_URL;

async function readStateUntil(holds) {
  let answer;
  do {
    answer = await chakram.get(`${url}/afactualservices/values/persistence_service`);
  } while (!holds(answer));
  return answer;
}

describe('the persistence service', function () {
  this.timeout(60000);

  it('is started and stopped through the topics', async function () {
    chakram.expect(await chakram.post(`${url}/afdesiredservices/values/`, spec)).to.have.status(200);
    chakram.expect(await readStateUntil((answer) => answer.body.State === 'Running')).to.have.status(200);
    chakram.expect(await chakram.delete(`${url}/afdesiredservices/keys/persistence_service`)).to.have.status(200);
    chakram.expect(await readStateUntil((answer) => answer.response.statusCode !== 200)).to.have.status(404);
  });
});
