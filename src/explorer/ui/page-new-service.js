// Writes the spec of a service that is not there yet.

import {Draft, drafts} from './draft.js';
import {href} from './route.js';
import {specEditor} from './spec-editor.js';
import {heading} from './widgets.js';

const id = href('new-service');
const example = `{
  "Name": "web",
  "ContainerSpec": {"Image": "nginx:1.27"},
  "Mode": {"Replicated": {"Replicas": 1}}
}`;

export function newServicePage() {
  const draft = drafts.get(id) ?? new Draft({text: example, revision: 0});
  drafts.set(id, draft);

  /** @param {string[]} steps */
  function leave(...steps) {
    drafts.delete(id);
    location.assign(href('services', ...steps));
  }

  const editor = specEditor('', leave, () => leave());
  return {draw: () => [heading('New service'), editor(draft)]};
}
