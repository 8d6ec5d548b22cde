import { readFresh } from '../../model/read.js';
import { type Precondition, reached, record, type Stage, type View, type Want } from '../../model/stage.js';
import { findBuild } from '../../model/state.js';
import { confirmQuiet } from '../../observe/demand.js';
import { confirmIdle, type Verdicts } from '../../observe/idle.js';
import { identityOf } from './close.js';
import { retryAt } from './retry.js';

function* holds(view: View, verdicts: Verdicts, condition: Precondition): Stage<boolean> {
  switch (condition.type) {
    case 'after':
      return yield* reached(condition.time, view.now);
    case 'routing': {
      const { value } = yield* readFresh(view, { about: 'deployment', endpoint: condition.endpoint });
      return value?.conflictToken === condition.conflictToken;
    }
    case 'unpinned': {
      const { endpoint, buildID } = condition;
      return (yield* readFresh(view, { about: 'pinned', endpoint, buildID })).value === 0;
    }
    case 'quiet':
      return yield* confirmQuiet(view, condition.endpoint, condition.buildID);
    case 'idle': {
      const build = findBuild(view.state, condition.buildID);
      return build !== undefined && (yield* confirmIdle(view, verdicts, build));
    }
  }
}

/** Records the want after the event with this `version`, and gives the ID of its intent. */
export function* intend(want: Want, version: number): Stage<number> {
  const { operation, resource, reason, buildID, template = null, body, cause, diff } = want;
  const circumstances = { buildID, actor: cause?.actor };
  if (body) yield { body };
  if (cause?.drift) yield record('DriftDetected', { resource, change: cause.drift }, circumstances);
  const id = version + (cause?.drift ? 2 : 1);
  const causeVersion = cause?.drift ? id - 1 : (cause?.version ?? null);
  const intent = { operation, resource, template, reason, cause: causeVersion, diff: diff?.() ?? [] };
  yield record('ActionIntended', intent, circumstances);
  return id;
}

/** Gives each want an intent, and names those that may be carried out now. */
export function* dispatchIntents(view: View, wants: readonly Want[], verdicts: Verdicts): Stage<number[]> {
  const { state, attempts, now } = view;
  const open = new Map(state.intents.map((intent) => [identityOf(intent), intent]));
  const urgent = Boolean(state.worker?.deletion) && state.drain !== 'running';
  const dispatched: number[] = [];
  let { version } = state;
  for (const [identity, want] of new Map(wants.map((each) => [identityOf(each), each]))) {
    const intent = open.get(identity);
    const attempt = attempts.find((tried) => tried.intent === intent?.id);
    if (intent && !(yield* reached(retryAt(intent, attempt, urgent), now))) continue;
    if (want.requires && !(yield* holds(view, verdicts, want.requires))) continue;
    if (!intent) version = yield* intend(want, version);
    dispatched.push(intent?.id ?? version);
  }
  return dispatched;
}
