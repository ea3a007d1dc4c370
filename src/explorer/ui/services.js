// What is known of services, from their current and desired states.

/**
 * @import {Entry} from './table.js'
 * @typedef {'good' | 'busy' | 'warn' | 'bad' | 'idle'} Tone
 * @typedef {{PublishedPort: number, TargetPort: number, Protocol: string}} Port
 * @typedef {{Id: string, Slot: number, Node: string, State: string, Since: string, Ports: Port[]}} Instance
 * @typedef {{Id: string, Slot: number, Node: string, Time: string, Reason: string, Message: string,
 *   ExitCode: number}} Failure
 * @typedef {{Name: string, Stack: string, Revision: number, RunningRevision: number, State: string,
 *   Stable: boolean, Reason: string, Message: string, Restarts: number, Failures: Failure[],
 *   Replicas: {Desired: number, Running: number, Updated: number, Completed: number},
 *   Warnings: string[], Logs: string[], Instances: Instance[], Test?: {Verdict: string}}} State
 * @typedef {State & {image: string, mode: string, dependsOn: string[], desired?: Entry}} Service
 */

/** @type {Map<string, Tone>} */
const tones = new Map();
for (const [tone, words] of /** @type {[Tone, string][]} */ ([
  ['good', 'Running Completed running complete ready PASS Following'],
  ['busy', 'Accepted Waiting Starting Updating Removing RUNNING Restoring Copying CatchingUp'],
  ['busy', 'new assigned accepted preparing starting'],
  ['warn', 'Pending Degraded Paused Orphaned Unknown pending NOGO'],
  ['bad', 'Failed RolledBack Error failed rejected down disconnected FAIL Failing'],
])) {
  for (const word of words.split(' ')) tones.set(word, tone);
}

/** Of the state of a service, instance, node or backup, or of a verdict. @param {string} word */
export const toneOf = (word) => tones.get(word) ?? 'idle';

/** @param {State} state */
export function healthOf(state) {
  const tone = toneOf(state.State);
  if (tone === 'warn' || tone === 'bad' || state.Test?.Verdict === 'FAIL') return 'attention';
  return tone === 'busy' ? 'progress' : 'healthy';
}

/** A spec's keys may have any letter case. @param {any} value @param {string[]} path @returns {any} */
function peek(value, ...path) {
  return path.reduce(
    (at, name) => Object.entries(at ?? {}).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1],
    value,
  );
}

/** @param {unknown} written A spec in any of its forms. */
export function outlineOf(written) {
  const spec = peek(written, 'Spec') ?? written;
  const image = peek(spec, 'ContainerSpec', 'Image') ?? peek(spec, 'TaskTemplate', 'ContainerSpec', 'Image');
  return {
    image: String(image ?? ''),
    mode: ['Global', 'ReplicatedJob', 'GlobalJob'].find((mode) => peek(spec, 'Mode', mode)) ?? 'Replicated',
    dependsOn: [...new Set([peek(spec, 'DependsOn') ?? []].flat().map(String))],
  };
}

/** @param {Entry[]} current @param {Entry[]} desired @returns {Service[]} */
export function servicesOf(current, desired) {
  const specs = new Map(desired.map((entry) => [entry.key, entry]));
  return current.map((entry) => {
    const spec = specs.get(entry.key);
    return {...entry.fields, ...outlineOf(spec?.fields), desired: spec};
  });
}

/** A job counts those that have completed. @param {State} state */
export const readyOf = (state) =>
  state.State === 'Completed' ? state.Replicas.Completed : state.Replicas.Running;

/** What can be asked of a service as it is now. @param {Service} service */
export function actionsFor({State, mode, desired}) {
  if (State === 'Orphaned') return ['adopt', 'prune'];
  if (!desired) return [];
  return [
    ...(State === 'Failed' || State === 'RolledBack' ? ['retry'] : []),
    ...(mode === 'Replicated' ? ['scale'] : []),
    'restart',
    'rollback',
    State === 'Paused' ? 'resume' : 'pause',
    'delete',
  ];
}
