import {
  Annotations,
  type Gate,
  type GateFacts,
  type Link,
  TEMPORAL_API_VERSION,
  type WorkerProblem,
} from '#contracts';
import { same } from '../data/digest.js';
import type { Answer } from '../decide/observation.js';
import { type Pass, TEMPORAL } from '../decide/pass.js';
import { temporalVersion } from '../decide/writes.js';
import type { Build } from '../state/state.js';
import { annotationOf } from '../versions/live.js';

interface Gating {
  gate: Gate;
  build: Build;
  link: Link;
  /** The worker's retry annotation. */
  retry: string | null;
}

function hasFailed(run: GateFacts): boolean {
  return run.status !== 'Running' && run.status !== 'Completed';
}

function isRetried(run: GateFacts, { retry }: Gating): boolean {
  return hasFailed(run) && retry !== null && retry !== run.retry;
}

function observeRun(
  pass: Pass,
  gating: Gating,
  workflowID: string,
  taskQueue: string,
): Answer<GateFacts | undefined> {
  const { build, link } = gating;
  const known = build.gates.find((run) => run.workflowID === workflowID);
  // The log remembers an ended run for longer than Temporal's retention does.
  if (known && known.status !== 'Running' && !isRetried(known, gating)) return { value: known };
  const { value: run, problem } = pass.seen.ask({ about: 'gate', link, workflowID }, 'brisk');
  if (problem) return { problem };
  // A run that has vanished counts as failed, so that it can be retried. That is not recorded, in case it returns.
  if (!run) return { value: known?.status === 'Running' ? { ...known, status: 'Terminated' } : known };
  const facts = { workflowID, taskQueue, ...run };
  if (!same(facts, known)) {
    pass.emit('GateObserved', facts, { buildID: build.buildID, actor: TEMPORAL });
  }
  return { value: facts };
}

function wantRun(
  pass: Pass,
  gating: Gating,
  workflowID: string,
  taskQueue: string,
  failed: GateFacts | undefined,
): void {
  const { gate, build, link, retry } = gating;
  const { workflowType, inputFrom, encoding = 'json/plain', messageType } = gate;
  const input = gate.input === undefined ? undefined : pass.digest({ input: gate.input });
  const after = failed?.runID ?? null;
  pass.want({
    operation: {
      type: 'startGate',
      link,
      workflowType,
      taskQueue,
      retry,
      after,
      input,
      inputFrom,
      encoding,
      messageType,
    },
    resource: { apiVersion: TEMPORAL_API_VERSION, kind: 'Workflow', name: workflowID },
    buildID: build.buildID,
    reason: failed
      ? `The annotation ${Annotations.retryGate} asks for the failed gate to run again.`
      : `Build ${build.buildID} must pass ${workflowType} on ${taskQueue} before it takes traffic.`,
    cause: build.cause,
  });
}

/** Runs the gate on each of the target's workflow task queues. Gives what holds the rollout, if anything does. */
export function passGate(pass: Pass, gate: Gate, build: Build, link: Link): WorkerProblem | undefined {
  const { buildID } = build;
  const gating = { gate, build, link, retry: annotationOf(pass.seen.worker, Annotations.retryGate) ?? null };
  const question = { about: 'version' as const, link, buildID };
  const version = pass.seen.ask(question, 'resync');
  if (version.problem) return version.problem;
  const queues = version.value?.taskQueues.filter(({ type }) => type === 'workflow') ?? [];
  if (queues.length === 0) {
    pass.seen.ask(question, 'brisk');
    return {
      reason: 'WaitingForPollers',
      message: `The gate of build ${buildID} needs a workflow task queue to run on.`,
    };
  }

  const holds = queues.flatMap(({ name: taskQueue }): WorkerProblem[] => {
    const workflowID = `test-${temporalVersion(pass, buildID).name}-${taskQueue}`;
    const { value: run, problem } = observeRun(pass, gating, workflowID, taskQueue);
    if (problem) return [problem];
    if (!run || isRetried(run, gating)) wantRun(pass, gating, workflowID, taskQueue, run);
    else if (run.status === 'Completed') return [];
    else if (hasFailed(run)) {
      const message = `Gate workflow ${workflowID} ended as ${run.status}. Change the annotation ${Annotations.retryGate} to run it again.`;
      return [{ reason: 'GateFailed', message }];
    }
    return [
      { reason: 'WaitingForPromotion', message: `Waiting for gate workflow ${workflowID} to complete.` },
    ];
  });
  // Workers register their queues one by one, and a queue that came late must not slip past the gate.
  if (holds.length === 0 && build.status !== 'Ramping') pass.seen.ask(question, 'now');
  return holds.find(({ reason }) => reason === 'GateFailed') ?? holds[0];
}
