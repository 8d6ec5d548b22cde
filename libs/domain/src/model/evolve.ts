import type { DomainEvent } from '#contracts';
import { same } from '../data/digest.js';
import { upsert } from '../data/lists.js';
import { isAborted } from './brake.js';
import { causeOf } from './cause.js';
import { evolveAction } from './evolve-action.js';
import { evolveBrakes } from './evolve-brake.js';
import { evolveBuild } from './evolve-build.js';
import { evolveMoves } from './evolve-move.js';
import { evolveRollout } from './evolve-rollout.js';
import { type Build, COMMANDS_REMEMBERED, type WorkerState } from './state.js';

/** Content that pods reference outlives its template; other content does not. */
function forgetConfig(build: Build, template: string): Build {
  if (build.spec?.configs.includes(template)) return build;
  return { ...build, configs: build.configs.filter((config) => config.template !== template) };
}

/** A wanted build's pinned work is not counted, so nothing else would ever say that it has ended. */
function unpinned({ builds }: WorkerState, buildID: string | null): Build[] {
  return builds.map((build) => (build.buildID === buildID ? { ...build, pinned: false } : build));
}

function apply(state: WorkerState, event: DomainEvent): WorkerState {
  const cause = causeOf(event);
  switch (event.type) {
    case 'WorkerObserved': {
      const worker = { ...event.data, cause, deletion: state.worker?.deletion ?? null };
      const isResized = (['replicas', 'drainingReplicas'] as const).some(
        (key) => worker[key] !== state.worker?.[key],
      );
      // A companion cannot scale, and so could wake nothing.
      const builds =
        worker.mode === 'companion' ? state.builds.map((b) => ({ ...b, asleep: false })) : state.builds;
      return { ...state, worker, builds, resized: isResized ? cause : state.resized };
    }
    case 'WorkerDeletionStarted': {
      const deletion = event.data.orphan ? 'orphaning' : 'running';
      return { ...state, worker: state.worker && { ...state.worker, cause, deletion } };
    }
    case 'DrainStarted': {
      const builds = state.builds.map((build) => ({ ...build, standby: false }));
      return { ...state, drain: 'running', target: null, builds };
    }
    case 'DrainEnded': {
      // The limits on a deletion's time run from here.
      const worker = state.worker && {
        ...state.worker,
        cause: { ...cause, actor: state.worker.cause.actor },
      };
      return { ...state, drain: 'ended', worker };
    }
    case 'WorkerReleased':
      return { ...state, worker: state.worker && { ...state.worker, deletion: 'released' } };
    case 'WorkerDeleted':
      return {
        ...state,
        worker: null,
        drain: null,
        target: null,
        routing: null,
        readiness: null,
        builds: [],
      };
    case 'HistoryGapDetected': {
      const builds = state.builds.map((build) => ({ ...build, stale: true }));
      return { ...state, builds, target: null, gapUpTo: event.data.expectedEvents };
    }
    case 'ReadinessChanged':
      return { ...state, readiness: event.data };
    case 'TargetChanged': {
      const target = event.data.to;
      const leftInWatch = state.rollout?.phase === 'Watching' ? state.target : state.leftInWatch;
      return {
        ...state,
        target,
        leftInWatch,
        builds: isAborted(state, target) ? state.builds : unpinned(state, target),
      };
    }
    case 'RolloutRetried':
      return { ...state, builds: unpinned(state, event.buildID) };
    case 'CommandHandled': {
      const { uid, phase, message, counts } = event.data;
      const commands = [...state.commands, { uid, phase, message, counts, at: event.occurredAt }];
      return { ...state, commands: commands.slice(-COMMANDS_REMEMBERED) };
    }
    case 'RoutingChanged':
      return { ...state, routing: event.data };
    case 'TemplateObserved': {
      const { name, kind } = event.data;
      const templates = upsert(state.templates, (t) => t.name === name && t.kind === kind, {
        ...event.data,
        cause,
      });
      return { ...state, templates, resized: event.data.family === 'autoscaler' ? cause : state.resized };
    }
    case 'TemplateRemoved': {
      const { name, kind } = event.data;
      const templates = state.templates.filter((t) => t.name !== name || t.kind !== kind);
      if (templates.some((t) => t.name === name)) return { ...state, templates };
      const copies = state.copies.map((copy) =>
        copy.template === name ? { ...copy, outlived: cause } : copy,
      );
      return { ...state, templates, copies, builds: state.builds.map((build) => forgetConfig(build, name)) };
    }
    case 'WarningRaised':
      return { ...state, warnings: [...state.warnings, event.data] };
    case 'WarningCleared':
      return { ...state, warnings: state.warnings.filter((warning) => !same(warning, event.data)) };
    case 'ActionIntended':
    case 'ActionSucceeded':
    case 'ActionFailed':
    case 'ActionSuperseded':
    case 'DriftDetected':
    case 'CopyGone':
      return evolveAction(state, event);
    default:
      return evolveBuild(state, event);
  }
}

/** Total: a fold to a past moment may leave out any event, since events are not recorded in order of occurrence. */
export function evolve(state: WorkerState, event: DomainEvent): WorkerState {
  const after = { ...apply(state, event), brakes: evolveBrakes(state, event) };
  return {
    ...after,
    rollout: evolveRollout(state, after, event),
    moves: evolveMoves(state.moves, event),
    version: event.version,
    latestAt: Math.max(state.latestAt, event.occurredAt),
  };
}
