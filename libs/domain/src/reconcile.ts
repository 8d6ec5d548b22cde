import {
  type DomainEvent,
  isTerminating,
  type JsonObject,
  type KubeObject,
  type TemporalEndpoint,
} from '#contracts';
import { besides, type Evidence, NO_EVIDENCE } from './model/evidence.js';
import type { BuildFigures } from './model/figures.js';
import { isAwaited } from './model/read.js';
import type { Answer, Need } from './model/readings.js';
import { Runner } from './model/runner.js';
import type { Snapshot } from './model/snapshot.js';
import type { WorkerState } from './model/state.js';
import { readRollout, readWorker, readWorkerBasics } from './model/worker.js';
import { adoptBuilds } from './observe/adopt.js';
import { adoptBrakes } from './observe/brakes.js';
import { followBuilds, observeBuilds } from './observe/builds.js';
import { observeEdits } from './observe/edits.js';
import { observeGap } from './observe/gap.js';
import type { Verdicts } from './observe/idle.js';
import { observeRouting } from './observe/routing.js';
import { endpointOf, observeTarget, observeTemplates, observeWorker } from './observe/worker.js';
import { planBases } from './plan/build/bases.js';
import { planRevisions } from './plan/build/revisions.js';
import { chooseTarget, type Target } from './plan/build/target.js';
import { advanceMoves } from './plan/commands/batches.js';
import { decideCommand, expireCommands, openCommands } from './plan/commands/commands.js';
import { catchUpMoves } from './plan/commands/move.js';
import { awaitDrain, observeDrain, stopNewWork } from './plan/finalize/drain.js';
import { finalize, observeDeletion, release } from './plan/finalize/finalize.js';
import { type MetadataPatch, syncFinalizers } from './plan/finalize/finalizers.js';
import { cutLoose, planOwnership } from './plan/finalize/ownership.js';
import { closeIntents } from './plan/intents/close.js';
import { dispatchIntents } from './plan/intents/intents.js';
import { type CopyReport, planCopies } from './plan/placement/copies.js';
import { recordWarnings } from './plan/placement/warnings.js';
import { judgeRollout } from './plan/rollout/judge.js';
import { recordProgress } from './plan/rollout/progress.js';
import { planRollout } from './plan/rollout/rollout.js';
import type { Routed } from './plan/rollout/routing.js';
import { watchLeftBuild } from './plan/rollout/watch.js';
import { markBrakes, recordStandby, withdraw } from './plan/rollout/withdraw.js';
import { planDeployments } from './plan/scale/deployments.js';
import { observeRaises } from './plan/sleep/raises.js';
import { lullsOf, planSleep, type Rests, withUndecided } from './plan/sleep/sleep.js';
import { recordPhases } from './plan/sunset/phases.js';
import { type Delays, NO_DELAYS } from './plan/sunset/schedule.js';
import { advanceSunsets, finishSunsets, removeAbandoned } from './plan/sunset/sunset.js';
import { takeFigures } from './status/figures.js';
import { type Notice, noticesOf } from './status/notices.js';
import type { Standing } from './status/readiness.js';
import { reportWorker, statusesOf, statusesOfMoves, type StatusReport } from './status/statuses.js';

export interface Decision {
  /** Empty when nothing has changed. */
  events: DomainEvent[];
  bodies: Map<string, JsonObject>;
  /** The state with the events folded in. */
  state: WorkerState;
  /** The open intents that may be carried out now. */
  dispatch: number[];
  patches: MetadataPatch[];
  statuses: StatusReport[];
  notices: Notice[];
  /** The readings that it used or lacked. */
  needs: Need[];
  figures: BuildFigures[];
  /** For the next snapshot. */
  evidence: Evidence;
  /** When time alone will change the decision. */
  wakeAt: number;
}

interface Planned {
  verdicts: Verdicts;
  copies: readonly CopyReport[];
  standing?: Standing;
  evidence?: Evidence;
}

interface Serving {
  target: Target;
  endpoint: TemporalEndpoint | undefined;
  verdicts: Verdicts;
  knowsRouting: boolean;
  /** Absent while it is not known which builds are old. */
  delays: Delays | undefined;
}

const NO_VERDICTS: Verdicts = new Map();
const NOTHING: Planned = { verdicts: NO_VERDICTS, copies: [] };

/** Each sees what the one before has done. True if one must wait, and with it those behind it. */
function obey(run: Runner, routed?: Routed): boolean {
  return !openCommands(run.view).every((command) => run.stage(decideCommand, command, routed));
}

/** Gives each build the pods and the copies that it should have, and takes those that it should not. */
function serve(run: Runner, owner: KubeObject, serving: Serving): { copies: CopyReport[]; rests: Rests } {
  const { target, endpoint, knowsRouting, delays } = serving;
  const worker = readWorker(owner).value;
  if (knowsRouting) run.stage(recordPhases, serving.verdicts, delays);
  if (delays) run.stage(finishSunsets, serving.verdicts);
  run.stage(observeRaises);
  const rests = run.stage(planSleep, serving.verdicts, worker);
  const verdicts = withUndecided(serving.verdicts, rests);

  const revisions = run.stage(planRevisions, target, endpoint);
  const copies = run.stage(planCopies, { verdicts, revisions, target });
  run.stage(planOwnership, owner);
  run.stage(planDeployments, owner, revisions, copies, verdicts);
  if (delays) run.stage(advanceSunsets, delays, copies);
  if (knowsRouting) run.stage(removeAbandoned, verdicts);
  return { copies: copies.reports, rests };
}

/** Whatever is wrong with the worker's spec, what runs is still served. */
function standalone(run: Runner, owner: KubeObject, asked: Answer<TemporalEndpoint>): Planned {
  const worker = readWorker(owner).value;
  const endpoint = asked.value;

  run.stage(adoptBuilds, endpoint, worker);
  run.stage(observeEdits);
  run.stage(adoptBrakes);
  const routing = run.stage(observeRouting, endpoint);
  // The routing in the log may be from before an outage, and says nothing of which builds are in use.
  const knowsRouting = !endpoint || !isAwaited(routing);
  const target = knowsRouting ? run.stage(chooseTarget, owner, asked) : {};
  const verdicts = run.stage(observeBuilds);
  run.stage(followBuilds);

  const described = routing.value ?? undefined;
  const routed = endpoint && described && { endpoint, described };
  const rollout = readRollout(owner);
  const rolling = rollout && routed && { ...routed, rollout };
  if (rolling) run.stage(recordProgress, rolling);
  const hasOpenCommands = knowsRouting && !target.settling ? obey(run, routed) : true;
  const judgement =
    rollout && endpoint && routing.value !== undefined
      ? run.stage(judgeRollout, { rollout, endpoint, described: routing.value })
      : { evidence: run.view.evidence };
  const leftBuild = rolling && run.stage(watchLeftBuild, rolling);
  if (routed) run.stage(recordStandby, routed, leftBuild !== undefined);
  run.stage(markBrakes);

  const delays = target.buildID === undefined ? undefined : worker;
  const { copies, rests } = serve(run, owner, { target, endpoint, verdicts, knowsRouting, delays });

  const resizing = run.wants.flatMap(({ operation, buildID }) =>
    operation.type === 'scale' ? [buildID] : [],
  );
  const withdrawal = routed && run.stage(withdraw, routed, resizing);
  const basis = { target, verdicts, judgement, hasOpenCommands };
  const held =
    worker && rolling && !withdrawal?.isRouting ? run.stage(planRollout, rolling, basis) : undefined;

  const evidence = { ...besides(judgement.evidence, leftBuild), lulls: lullsOf(rests) };
  const standing = {
    target,
    described,
    verdicts,
    rests,
    problem: target.problem ?? routing.problem,
    held: held ?? withdrawal?.held,
    latestChecks: evidence.latest,
  };
  return { verdicts, copies, standing, evidence };
}

/** Beside the official controller: follow what it does, and serve the templates. */
function companion(run: Runner, owner: KubeObject, endpoint: TemporalEndpoint | undefined): Planned {
  const target = run.stage(observeTarget);
  run.stage(adoptBuilds, endpoint);
  run.stage(observeRouting, endpoint);
  const verdicts = run.stage(observeBuilds);
  run.stage(followBuilds);
  run.stage(recordPhases, verdicts, target ? readWorkerBasics(owner).value : undefined);
  return { verdicts, copies: run.stage(planCopies, { verdicts }).reports };
}

/** A deleted worker whose builds have yet to finish their work. */
function draining(run: Runner, owner: KubeObject, endpoint: TemporalEndpoint | undefined): Planned {
  run.stage(observeEdits);
  const routing = run.stage(observeRouting, endpoint ?? run.view.state.builds.at(-1)?.spec?.endpoint);
  const knowsRouting = !endpoint || !isAwaited(routing);
  const verdicts = run.stage(observeBuilds);
  const obstacles = run.stage(stopNewWork, endpoint);
  if (knowsRouting) obey(run);

  const { copies, rests } = serve(run, owner, {
    target: {},
    endpoint,
    verdicts,
    knowsRouting,
    delays: NO_DELAYS,
  });
  const problem = run.stage(awaitDrain, verdicts, obstacles);
  const standing = { target: {}, described: routing.value ?? undefined, verdicts, rests, problem };
  return { verdicts, copies, standing, evidence: { ...NO_EVIDENCE, lulls: lullsOf(rests) } };
}

function deleted(run: Runner, owner: KubeObject, endpoint: TemporalEndpoint | undefined): Planned {
  if (run.view.state.worker?.deletion !== 'released') run.stage(adoptBuilds, endpoint);
  run.stage(observeDeletion, owner);
  run.stage(observeDrain);
  if (run.view.state.drain === 'running') return draining(run, owner, endpoint);
  const cleanups = run.stage(finalize, owner, endpoint);
  if (cleanups) run.stage(release, cleanups);
  return NOTHING;
}

function plan(run: Runner, snapshot: Snapshot): Planned {
  const { worker, name, settings } = snapshot;
  const asked = endpointOf(snapshot);
  if (name === '') run.stage(planBases);
  const isOrphaning = run.view.state.worker?.deletion === 'orphaning';
  if (settings.mode === 'standalone' && !isOrphaning && run.stage(cutLoose)) return NOTHING;
  if (!worker)
    return { verdicts: NO_VERDICTS, copies: run.stage(planCopies, { verdicts: NO_VERDICTS }).reports };
  if (settings.mode === 'companion') return companion(run, worker, asked.value);
  return isTerminating(worker) ? deleted(run, worker, asked.value) : standalone(run, worker, asked);
}

/** Everything that follows from a worker's history, what is seen of it and the time. */
export function reconcile(state: WorkerState, snapshot: Snapshot, now: number): Decision {
  const run = new Runner(state, snapshot, now);
  run.stage(observeWorker);
  run.stage(observeGap, state.version);
  run.stage(observeTemplates);
  const { verdicts, copies, standing, evidence = NO_EVIDENCE } = plan(run, snapshot);
  // A worker that is not being rolled out can only have its commands rejected.
  if (!standing) obey(run);
  run.stage(catchUpMoves);
  run.stage(advanceMoves);
  run.stage(expireCommands);
  run.stage(recordWarnings, copies, run.awaitsReading);

  run.stage(closeIntents, run.wants, run.awaitsReading || standing?.target.settling === true);
  const dispatch = run.stage(dispatchIntents, run.wants, verdicts);

  // A status that spoke of a held decision, or of a write that is moments away, would be out of date as it was written.
  const isDue = (): boolean => !run.awaitsReading && dispatch.every((id) => id <= state.version);
  const workerReport = isDue() ? run.stage(reportWorker, standing) : [];
  const figures = run.stage(takeFigures);
  const { view, events, needs, wakeAt } = run;
  return {
    events,
    bodies: run.newBodies(),
    state: view.state,
    dispatch,
    patches: syncFinalizers(view),
    statuses: isDue() ? statusesOf(view, copies, workerReport) : statusesOfMoves(view),
    notices: noticesOf(snapshot, events),
    needs,
    figures,
    evidence,
    wakeAt,
  };
}
