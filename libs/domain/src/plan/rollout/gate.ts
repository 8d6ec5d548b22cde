import {
  Annotations,
  type Gate,
  type GateFacts,
  TEMPORAL_API_VERSION,
  type TemporalEndpoint,
  type WorkerProblem,
} from '#contracts';
import { bodyDigest, same } from '../../data/digest.js';
import { TEMPORAL } from '../../model/cause.js';
import { annotationOf } from '../../model/deployment.js';
import { lastWriter } from '../../model/managed-fields.js';
import { expectChange, isAwaited, read, readFresh } from '../../model/read.js';
import type { Answer } from '../../model/readings.js';
import { record, type Stage, type View, type Want } from '../../model/stage.js';
import type { Build } from '../../model/state.js';
import { temporalVersion } from '../intents/writes.js';

interface Gating {
  gate: Gate;
  build: Build;
  endpoint: TemporalEndpoint;
  /** The worker's retry annotation. */
  retry: string | null;
}

type Run = Pick<GateFacts, 'workflowID' | 'taskQueue'>;

function hasFailed(run: GateFacts): boolean {
  return run.status !== 'Running' && run.status !== 'Completed';
}

function isRetried(run: GateFacts, { retry }: Gating): boolean {
  return hasFailed(run) && retry !== null && retry !== run.retry;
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

function starting({ state, worker }: View, gating: Gating, names: Run, failed: GateFacts | null): Want {
  const { gate, build, endpoint: link, retry } = gating;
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
      after: failed?.runID ?? null,
      ...payload,
    },
    resource: { apiVersion: TEMPORAL_API_VERSION, kind: 'Workflow', name: workflowID },
    body,
    buildID: build.buildID,
    reason: failed
      ? `The annotation ${Annotations.retryGate} asks for the failed gate to run again.`
      : `Build ${build.buildID} must pass ${workflowType} on ${taskQueue} before it takes traffic.`,
    cause:
      failed && worker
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
  const message = `Gate workflow ${workflowID} ended as ${run.status}. Change the annotation ${Annotations.retryGate} to run it again.`;
  return { reason: 'GateFailed', message };
}

/** Runs the gate on each of the target's workflow task queues. Gives what holds the rollout, if anything does. */
export function* passGate(
  view: View,
  gate: Gate,
  build: Build,
  endpoint: TemporalEndpoint,
): Stage<WorkerProblem | undefined> {
  const { buildID } = build;
  const gating = { gate, build, endpoint, retry: annotationOf(view.worker, Annotations.retryGate) ?? null };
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
    const names = { workflowID: `test-${temporalVersion(view, buildID).name}-${taskQueue}`, taskQueue };
    const answer = yield* observeRun(view, gating, names);
    const { value: run } = answer;
    if (run === null || (run && isRetried(run, gating))) yield { want: starting(view, gating, names, run) };
    if (run?.status !== 'Completed') holds.push(holdOf(names.workflowID, answer, gating));
    else if (!build.gates.includes(run)) passedAt = view.now;
  }
  if (holds.length > 0 || build.status === 'Ramping')
    return holds.find(({ reason }) => reason === 'GateFailed') ?? holds[0];
  // Workers register their queues one by one, and a queue that came late must not slip past the gate.
  if (!isAwaited(yield* readFresh(view, question, passedAt))) return undefined;
  return { reason: 'WaitingForPromotion', message: `Build ${buildID} has passed its gate.` };
}
