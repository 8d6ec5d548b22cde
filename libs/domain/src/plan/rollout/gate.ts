import {
  Annotations,
  type Gate,
  type GateFacts,
  TEMPORAL_API_VERSION,
  type TemporalEndpoint,
  type WorkerProblem,
} from '#contracts';
import { bodyDigest, same } from '../../data/digest.js';
import { commandLine } from '../../model/advice.js';
import { brakeOf, isStopped } from '../../model/brake.js';
import { TEMPORAL } from '../../model/cause.js';
import { annotationOf } from '../../model/deployment.js';
import { lastWriter } from '../../model/managed-fields.js';
import { expectChange, isAwaited, read, readFresh } from '../../model/read.js';
import type { Answer } from '../../model/readings.js';
import { record, type Stage, type View, type Want } from '../../model/stage.js';
import type { Build } from '../../model/state.js';
import { temporalVersion } from '../intents/writes.js';
import type { Held, Routed } from './routing.js';

interface Gating {
  gate: Gate;
  build: Build;
  endpoint: TemporalEndpoint;
  /** A failed run is repeated when this is not what it was started under. */
  retry: string | null;
  /** For the gate of a step. `retry` starts with `ramp`, and a run of any other ramp does not count. */
  step?: { number: number; ramp: string };
}

type Run = Pick<GateFacts, 'workflowID' | 'taskQueue'>;

function hasFailed(run: GateFacts): boolean {
  return run.status !== 'Running' && run.status !== 'Completed';
}

function isOutdated(run: GateFacts, { step }: Gating): boolean {
  return step !== undefined && !run.retry?.startsWith(step.ramp);
}

function isRetried(run: GateFacts, gating: Gating): boolean {
  return isOutdated(run, gating) || (hasFailed(run) && gating.retry !== null && gating.retry !== run.retry);
}

function* observeRun(view: View, gating: Gating, names: Run): Stage<Answer<GateFacts | null>> {
  const { build, endpoint } = gating;
  const { workflowID } = names;
  const known = build.gates.find((run) => run.workflowID === workflowID) ?? null;
  // The log remembers an ended run for longer than Temporal's retention does.
  if (known && known.status !== 'Running' && !isRetried(known, gating)) return { value: known };
  const answer = yield* read(view, { about: 'gate', endpoint, workflowID }, 'poll');
  if (answer.value === undefined) return answer;
  // A run that has vanished counts as failed, so that it can be retried. That is not recorded, in case it returns.
  if (!answer.value)
    return { value: known?.status === 'Running' ? { ...known, status: 'Terminated' } : known };
  const facts = { ...names, ...answer.value };
  if (!same(facts, known)) yield record('GateObserved', facts, { buildID: build.buildID, actor: TEMPORAL });
  return { value: facts };
}

function starting({ state, worker }: View, gating: Gating, names: Run, last: GateFacts | null): Want {
  const { gate, build, endpoint: link, retry, step } = gating;
  const annotation = step ? undefined : annotationOf(worker, Annotations.retryGate);
  const isAnnotated = last && annotation !== undefined && !`${last.retry} `.startsWith(`${annotation} `);
  const before = step ? `step ${step.number} ends` : 'it takes traffic';
  const { workflowType, inputFrom, encoding = 'json/plain', messageType } = gate;
  const { workflowID, taskQueue } = names;
  const body = gate.input === undefined ? undefined : { input: gate.input };
  const payload = { input: body && bodyDigest(body), inputFrom, encoding, messageType };
  return {
    operation: {
      type: 'startGate',
      link,
      workflowType,
      taskQueue,
      retry,
      after: last?.runID ?? null,
      ...(last && isOutdated(last, gating) && { replaces: true }),
      ...payload,
    },
    resource: { apiVersion: TEMPORAL_API_VERSION, kind: 'Workflow', name: workflowID },
    body,
    buildID: build.buildID,
    reason: isAnnotated
      ? `The annotation ${Annotations.retryGate} asks for the failed gate to run again.`
      : `Build ${build.buildID} must pass ${workflowType} on ${taskQueue} before ${before}.`,
    cause:
      isAnnotated && worker
        ? { actor: lastWriter(worker, ['metadata', 'annotations', Annotations.retryGate]) }
        : state.rollout?.cause,
  };
}

function holdOf(
  workflowID: string,
  { value: run, problem }: Answer<GateFacts | null>,
  gating: Gating,
): WorkerProblem {
  if (problem) return problem;
  if (!run || !hasFailed(run) || isRetried(run, gating))
    return { reason: 'WaitingForPromotion', message: `Waiting for gate workflow ${workflowID} to complete.` };
  return { reason: 'GateFailed', message: `Gate workflow ${workflowID} ended as ${run.status}.` };
}

/** Runs the gate on each of the build's workflow task queues. Gives what it waits for, or else when it passed. */
function* runGate(view: View, gating: Gating): Stage<WorkerProblem | number> {
  const { build, endpoint, step } = gating;
  const { buildID } = build;
  const question = { about: 'version', endpoint, buildID } as const;
  const version = yield* read(view, question, 'resync');
  if (version.problem) return version.problem;
  const queues = version.value?.taskQueues.filter(({ type }) => type === 'workflow') ?? [];
  if (queues.length === 0) {
    yield* expectChange(view, question);
    return {
      reason: 'WaitingForPollers',
      message: `The gate of build ${buildID} needs a workflow task queue to run on.`,
    };
  }

  const holds: WorkerProblem[] = [];
  let passedAt = build.gateObservedAt;
  for (const { name: taskQueue } of queues) {
    const workflowID = `test-${temporalVersion(view, buildID).name}-${taskQueue}${step ? `-step${step.number}` : ''}`;
    const answer = yield* observeRun(view, gating, { workflowID, taskQueue });
    const { value: run } = answer;
    const isDue = run === null || (run && isRetried(run, gating));
    if (isDue && !isStopped(view.state, buildID))
      yield { want: starting(view, gating, { workflowID, taskQueue }, run) };
    if (isDue || run?.status !== 'Completed') holds.push(holdOf(workflowID, answer, gating));
    else if (!build.gates.includes(run)) passedAt = view.now;
  }
  return holds.find(({ reason }) => reason === 'GateFailed') ?? holds[0] ?? passedAt;
}

/** The gate that comes before any traffic. Gives what holds the rollout, if anything does. */
export function* passGate(view: View, gate: Gate, build: Build, endpoint: TemporalEndpoint): Held {
  const { buildID } = build;
  const annotation = annotationOf(view.worker, Annotations.retryGate);
  const forgivenAt = brakeOf(view.state, buildID)?.forgivenAt;
  const retry = forgivenAt ? `${annotation ?? ''} ${forgivenAt}` : (annotation ?? null);
  const outcome = yield* runGate(view, { gate, build, endpoint, retry });
  if (typeof outcome !== 'number') {
    const advice = ` Run it again with ${commandLine(view, 'retry')}, or change the annotation ${Annotations.retryGate}.`;
    return outcome.reason === 'GateFailed' ? { ...outcome, message: outcome.message + advice } : outcome;
  }
  // Workers register their queues one by one, and a queue that came late must not slip past the gate.
  const question = { about: 'version', endpoint, buildID } as const;
  if (build.status === 'Ramping' || !isAwaited(yield* readFresh(view, question, outcome))) return undefined;
  return { reason: 'WaitingForPromotion', message: `Build ${buildID} has passed its gate.` };
}

/** The gate of the present step. It runs anew in each ramp of the build. */
export function* passStepGate(view: View, gate: Gate, build: Build, { endpoint, described }: Routed): Held {
  const step = { number: view.state.rollout?.step ?? 0, ramp: `ramp ${described.routing.rampingChangedAt} ` };
  const retry = `${step.ramp}${brakeOf(view.state, build.buildID)?.forgivenAt ?? 0}`;
  const outcome = yield* runGate(view, { gate, build, endpoint, retry, step });
  return typeof outcome === 'number' ? undefined : outcome;
}
