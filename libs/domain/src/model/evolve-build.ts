import type { DomainEvent, EventData } from '#contracts';
import { upsert } from '../data/lists.js';
import { parseTime } from '../data/time.js';
import { brakeOf, isAborted } from './brake.js';
import { type BuildSpec, fromRecorded } from './build-spec.js';
import { type Cause, causeOf } from './cause.js';
import { type Build, findBuild, hasWork, isRouted, type WorkerState } from './state.js';

/** A change that is planned takes the edit along, unless it brings other pods. */
function edited({ spec, nextSpec }: Build, edit: EventData<'DeploymentEdited'>): Partial<Build> {
  const before = spec?.deployments.find(({ name }) => name === edit.deployment)?.podTemplate;
  const withEdit = (known: BuildSpec): BuildSpec => {
    const deployments = known.deployments.map((each) =>
      each.name === edit.deployment && each.podTemplate === before
        ? { ...each, podTemplate: edit.podTemplate }
        : each,
    );
    return { ...known, deployments: deployments as BuildSpec['deployments'] };
  };
  return { spec: spec && withEdit(spec), nextSpec: nextSpec && withEdit(nextSpec) };
}

function changes(build: Build, event: DomainEvent, cause: Cause): Partial<Build> | undefined {
  // An old build starts each phase without a resting count, but a raise by hand runs its time.
  const sizes = build.sizes.filter(({ raised }) => raised);
  switch (event.type) {
    case 'BuildRecorded': {
      const spec = fromRecorded(event.data.recipe);
      const recorded = { spec, nextSpec: null, cause: build.nextSpec ? build.cause : cause };
      // What is adopted is live, and newer than any config that the log remembers.
      const found = {
        cause,
        configs: [],
        writtenIn: event.version,
        deployed: spec.deployments.map(({ name }) => name),
      };
      return event.data.origin === 'adopted' ? { ...recorded, ...found } : recorded;
    }
    case 'BuildChangePlanned':
      return { cause, nextSpec: fromRecorded(event.data.recipe) };
    case 'DeploymentEdited':
      return edited(build, event.data);
    case 'ConfigRecorded':
      return {
        configs: upsert(build.configs, ({ template }) => template === event.data.template, event.data),
      };
    case 'ServiceBaseRecorded':
      return { serviceBase: event.data };
    case 'VersionStatusChanged':
      return {
        cause,
        status: event.data.to,
        since: event.occurredAt,
        stale: false,
        pinned: build.pinned && !hasWork(event.data.to),
        sizes: isRouted(event.data.to) ? [] : sizes,
      };
    case 'BuildConfirmed':
      return { stale: false };
    case 'PinnedWorkFound':
      return { cause, sizes, pinned: true };
    case 'PinnedWorkEnded':
      return { cause, pinned: false, pinnedUntil: event.occurredAt };
    case 'SunsetStarted':
      return { cause, sizes, asleep: false, sunsetSince: Date.parse(event.data.since) };
    case 'SunsetCancelled':
      return { cause, sunsetSince: null, abandoned: false };
    case 'BuildSlept':
      return { cause, asleep: true, sizes: build.sizes.map((size) => ({ ...size, raised: null })) };
    case 'BuildWoke':
      return {
        cause,
        asleep: false,
        awakeUntil: parseTime(event.data.until ?? undefined) ?? build.awakeUntil,
      };
    case 'WorkflowsStranded':
      return { stranded: event.data };
    case 'BuildAbandoned':
      return { cause, abandoned: true };
    case 'StandbyChanged':
      return { cause, sizes, standby: event.data.standby };
    case 'GateObserved':
      return {
        gates: upsert(build.gates, (gate) => gate.workflowID === event.data.workflowID, event.data),
        gateObservedAt: event.occurredAt,
      };
    case 'ReplicasObserved':
      return resized(build, { ...event.data, raised: event.data.raised ? cause : null });
    default:
      return undefined;
  }
}

export function resized({ sizes }: Build, size: Build['sizes'][number]): Partial<Build> {
  return { sizes: upsert(sizes, ({ deployment }) => deployment === size.deployment, size) };
}

/** What a rollout does to builds is put down to whoever began the rollout, or aborted it. */
function causeOfChange(state: WorkerState, event: DomainEvent): Cause {
  const { rollout, target } = state;
  const isTarget = event.buildID === target;
  const isStepOfRollout =
    event.type === 'VersionStatusChanged'
      ? event.actor.source === 'slipway' || (isTarget && !hasWork(event.data.to))
      : isTarget && event.type === 'SunsetCancelled';
  const mover = isAborted(state, target) ? brakeOf(state, target) : rollout?.cause;
  return mover && isStepOfRollout ? { ...causeOf(event), actor: mover.actor } : causeOf(event);
}

function newBuild(buildID: string, cause: Cause, since: number): Build {
  return {
    buildID,
    status: null,
    since,
    stale: false,
    spec: null,
    nextSpec: null,
    deployed: [],
    writtenIn: 0,
    sizes: [],
    configs: [],
    serviceBase: null,
    pinned: false,
    pinnedUntil: null,
    standby: false,
    asleep: false,
    awakeUntil: 0,
    stranded: null,
    sunsetSince: null,
    abandoned: false,
    gates: [],
    gateObservedAt: 0,
    cause,
  };
}

export function evolveBuild(state: WorkerState, event: DomainEvent): WorkerState {
  const { buildID } = event;
  if (buildID === null) return state;
  const build = findBuild(state, buildID) ?? newBuild(buildID, causeOf(event), event.occurredAt);
  if (event.type === 'VersionStatusChanged' && event.data.to === null) {
    const outlived = causeOf(event);
    return {
      ...state,
      builds: state.builds.filter((other) => other !== build),
      copies: state.copies.map((copy) => (copy.buildID === buildID ? { ...copy, outlived } : copy)),
    };
  }
  const changed = changes(build, event, causeOfChange(state, event));
  return changed
    ? { ...state, builds: upsert(state.builds, (other) => other === build, { ...build, ...changed }) }
    : state;
}
