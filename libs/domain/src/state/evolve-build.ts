import type { DomainEvent } from '#contracts';
import { upsert } from './lists.js';
import { causeOf, type Build, findBuild, hasWork, type WorkerState } from './state.js';

type BuildEvent = Extract<
  DomainEvent,
  {
    type:
      | 'BuildRecorded'
      | 'BuildChangePlanned'
      | 'ConfigRecorded'
      | 'ServiceBaseRecorded'
      | 'VersionStatusChanged'
      | 'BuildConfirmed'
      | 'PinnedWorkFound'
      | 'PinnedWorkEnded'
      | 'SunsetStarted'
      | 'SunsetCancelled'
      | 'BuildAbandoned'
      | 'GateObserved';
  }
>;

function changes(build: Build, event: BuildEvent): Partial<Build> {
  const cause = causeOf(event);
  switch (event.type) {
    case 'BuildRecorded':
      // What is adopted is live, and newer than any config that the log remembers.
      return {
        cause,
        recipe: event.data.recipe,
        nextRecipe: null,
        ...(event.data.origin === 'adopted' && { configs: [] }),
      };
    case 'BuildChangePlanned':
      return { nextRecipe: event.data.recipe };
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
      };
    case 'BuildConfirmed':
      return { stale: false };
    case 'PinnedWorkFound':
      return { cause, pinned: true };
    case 'PinnedWorkEnded':
      return { cause, pinned: false, pinnedUntil: event.occurredAt };
    case 'SunsetStarted':
      return { cause, sunsetSince: Date.parse(event.data.since) };
    case 'SunsetCancelled':
      return { cause, sunsetSince: null, abandoned: false };
    case 'BuildAbandoned':
      return { cause, abandoned: true };
    case 'GateObserved':
      return { gates: upsert(build.gates, (gate) => gate.workflowID === event.data.workflowID, event.data) };
  }
}

function newBuild(buildID: string, event: BuildEvent): Build {
  return {
    buildID,
    status: null,
    since: event.occurredAt,
    stale: false,
    recipe: null,
    nextRecipe: null,
    configs: [],
    serviceBase: null,
    pinned: false,
    pinnedUntil: null,
    sunsetSince: null,
    abandoned: false,
    gates: [],
    cause: causeOf(event),
  };
}

export function evolveBuild(state: WorkerState, event: BuildEvent): WorkerState {
  const { buildID } = event;
  if (buildID === null) return state;
  if (event.type === 'VersionStatusChanged' && event.data.to === null) {
    return { ...state, builds: state.builds.filter((build) => build.buildID !== buildID) };
  }
  const build = findBuild(state, buildID) ?? newBuild(buildID, event);
  return {
    ...state,
    builds: upsert(state.builds, (other) => other === build, { ...build, ...changes(build, event) }),
  };
}
