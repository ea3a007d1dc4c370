// What an operator can ask of a service. Each is confirmed first.

import {request, url} from './api.js';
import {ask, field} from './dialog.js';
import {h} from './dom.js';
import {actionsFor} from './services.js';
import {button} from './widgets.js';

/** @import {Service} from './services.js' */

/** @type {Record<string, [verb: string, effect: string]>} */
const actions = {
  scale: ['Scale', 'Instances that stay are not restarted.'],
  restart: ['Restart', 'Its instances are replaced, as in an update.'],
  retry: ['Retry', 'The revision that failed is tried again.'],
  rollback: [
    'Roll back',
    'The last stable revision that differs in more than its replicas is applied again.',
  ],
  pause: [
    'Pause',
    'It keeps running. New specs are held back, and changes by hand stay, until it is resumed.',
  ],
  resume: ['Resume', 'The swarm is brought to its desired state again.'],
  adopt: ['Adopt', 'What runs becomes its desired state. Nothing restarts.'],
  prune: ['Prune', 'It is removed from the swarm. Its volumes stay.'],
  delete: ['Delete', 'Its spec is deleted and its instances stop. Its volumes stay.'],
};

/** @param {string} action @param {string} name @param {FormData} form */
function send(action, name, form) {
  if (action === 'delete') return request('POST', '/_/delete', {body: JSON.stringify({services: [name]})});
  if (action === 'adopt' || action === 'prune') return request('POST', url`/_/${action}?name=${name}`);
  const query = action === 'scale' ? url`?replicas=${Number(form.get('replicas'))}` : '';
  return request('POST', url`/_/services/${name}/${action}` + query);
}

/** @param {Service} service */
export const actionButtons = (service) =>
  actionsFor(service).map((action) => {
    const [verb, effect] = actions[action];
    const isDangerous = action === 'delete' || action === 'prune';
    const number = {
      type: 'number',
      name: 'replicas',
      min: 0,
      required: true,
      value: String(service.Replicas.Desired),
    };
    const confirm = () =>
      ask({
        title: `${verb} ${service.Name}`,
        body: [h('p', {}, effect), action === 'scale' && field('Replicas', number)],
        verb,
        isDangerous,
        act: (form) => send(action, service.Name, form),
      });
    return button(verb, confirm, {kind: isDangerous ? 'danger' : ''});
  });

/** @param {string} name @param {number} revision */
export const askToRollBack = (name, revision) =>
  ask({
    title: `Roll ${name} back to revision ${revision}`,
    body: h('p', {}, 'That spec is applied again, with the image digest, configs and secrets that it had.'),
    verb: 'Roll back',
    act: () => request('POST', url`/_/services/${name}/rollback?to=${revision}`),
  });
