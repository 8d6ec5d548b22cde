import { type DomainEvent, kindKey, Kinds, type Written } from '#contracts';
import { upsert } from '../data/lists.js';
import { contended } from './contention.js';
import { resized } from './evolve-build.js';
import { type Build, type Copy, isAbout, type OpenIntent, type WorkerState } from './state.js';

type ActionEvent = Extract<DomainEvent, { type: `Action${string}` | 'DriftDetected' | 'CopyGone' }>;

/** The intent is about a copy or a build's Service, and not about its Deployment or Temporal. */
export function concernsCopy({ operation, resource, template }: OpenIntent): boolean {
  const writesObject = operation.type === 'apply' || operation.type === 'delete';
  return writesObject && (template !== null || kindKey(resource) === kindKey(Kinds.Service));
}

function copiesAfter(copies: Copy[], intent: OpenIntent, written: Written | null, at: number): Copy[] {
  const { operation, resource, template, buildID } = intent;
  if (!concernsCopy(intent) || buildID === null) return copies;
  const matches = isAbout(resource);
  if (written === null) return copies.filter((copy) => !matches(copy));
  const before = copies.find(matches);
  return upsert(copies, matches, {
    resource,
    template,
    buildID,
    written,
    body: operation.type === 'apply' ? operation.body : (before?.body ?? ''),
    appliedAt: at,
    deleting: operation.type === 'delete',
    contention: before?.contention ?? null,
  });
}

function buildAfter(build: Build, { operation, resource, template, buildID, id }: OpenIntent): Build {
  if (build.buildID !== buildID || template !== null || resource.kind !== Kinds.Deployment.kind) return build;
  const { name } = resource;
  if (operation.type === 'scale')
    return {
      ...build,
      writtenIn: id,
      ...resized(build, { deployment: name, replicas: operation.to, raised: null }),
    };
  const others = build.deployed.filter((other) => other !== name);
  return { ...build, writtenIn: id, deployed: operation.type === 'delete' ? others : [...others, name] };
}

export function evolveAction(state: WorkerState, event: ActionEvent): WorkerState {
  const { copies, intents } = state;
  const closing = (id: number): OpenIntent[] => intents.filter((intent) => intent.id !== id);
  switch (event.type) {
    case 'ActionIntended': {
      const { diff: _diff, ...intent } = event.data;
      const opened = { ...intent, id: event.version, buildID: event.buildID, at: event.occurredAt };
      return { ...state, intents: [...intents, { ...opened, failure: null }] };
    }
    case 'ActionSucceeded': {
      const intent = intents.find(({ id }) => id === event.data.intent);
      if (!intent) return state;
      const after = copiesAfter(copies, intent, event.data.written, event.occurredAt);
      const builds = state.builds.map((build) => buildAfter(build, intent));
      return { ...state, intents: closing(intent.id), copies: after, builds };
    }
    case 'ActionFailed': {
      const { intent: id, failure, final } = event.data;
      const failing = intents.map((intent) => (intent.id === id ? { ...intent, failure } : intent));
      return { ...state, intents: final ? closing(id) : failing };
    }
    case 'ActionSuperseded':
      return { ...state, intents: closing(event.data.intent) };
    case 'DriftDetected': {
      const matches = isAbout(event.data.resource);
      const drifted = (copy: Copy): Copy => ({
        ...copy,
        contention: contended(copy.contention, event.data.change, event.occurredAt),
      });
      return { ...state, copies: copies.map((copy) => (matches(copy) ? drifted(copy) : copy)) };
    }
    case 'CopyGone': {
      const matches = isAbout(event.data.resource);
      return { ...state, copies: copies.filter((copy) => !matches(copy)) };
    }
  }
}
