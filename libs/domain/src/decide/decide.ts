import {
  type DomainEvent,
  isTerminating,
  type JsonObject,
  type KubeObject,
  type Warning,
  type WorkerStatus,
} from '#contracts';
import { type CopyReport, tendCopies } from '../placement/copies.js';
import { findWarnings } from '../placement/warnings.js';
import { type Notice, noticesOf } from '../report/notices.js';
import { readinessOf, recordReadiness } from '../report/readiness.js';
import { templateStatus } from '../report/template-status.js';
import { type Upkeep, upkeepOf } from '../report/upkeep.js';
import { statusWithProblem, workerStatus } from '../report/worker-status.js';
import type { WorkerState } from '../state/state.js';
import { dismantle } from '../sunset/deletion.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { adoptBuilds } from '../versions/adopt.js';
import { homeOf } from '../versions/link.js';
import { readWorkerBasics } from '../versions/worker.js';
import { accompany } from './companion.js';
import { recordTemplates, recordWarnings, recordWorker } from './facts.js';
import { lengthToWitness, witnessesOf } from './gap.js';
import { tendBases } from './install.js';
import { settleIntents } from './intents.js';
import type { Observation } from './observation.js';
import { Pass } from './pass.js';
import type { Attempt } from './retry.js';
import { runWorker } from './standalone.js';

export interface StatusReport {
  object: KubeObject;
  status: JsonObject;
  /** The length of the history, for a status that keeps it. */
  recordedEvents?: number;
}

export interface Decision {
  /** Empty when nothing has changed. */
  events: DomainEvent[];
  bodies: Map<string, JsonObject>;
  /** The state with the events folded in. */
  state: WorkerState;
  /** The open intents that may be carried out now. */
  cleared: number[];
  upkeep: Upkeep[];
  statuses: StatusReport[];
  notices: Notice[];
  /** When time alone will change the decision. */
  wakeAt: number;
}

interface Served {
  copies: readonly CopyReport[];
  /** Called once the intents are settled. Absent where the worker's status is not Slipway's to write. */
  report?: () => WorkerStatus;
}

const DELETING = { reason: 'Deleting', message: 'The worker is being deleted.' } as const;

function deleteWorker(pass: Pass, worker: KubeObject): Served {
  const basics = readWorkerBasics(worker).value;
  const home = basics && homeOf(pass, basics).value;
  if (pass.state.worker?.deletion !== 'released') adoptBuilds(pass, { basics, home });
  dismantle(pass, worker, home);
  const report = (): WorkerStatus => {
    recordReadiness(pass, DELETING);
    const failure = pass.state.intents.find((intent) => intent.failure)?.failure;
    const message = `${DELETING.message}${failure ? ` Waiting for: ${failure.message}` : ''}`;
    return statusWithProblem(worker, { ...DELETING, message }, pass.now);
  };
  return { copies: [], report: pass.state.worker?.deletion === 'running' ? report : undefined };
}

function serve(pass: Pass, templates: readonly ExaminedTemplate[]): Served {
  const { worker, settings } = pass.seen;
  if (!worker) return { copies: tendCopies(pass, { templates }).reports };
  if (settings.mode === 'companion') return { copies: accompany(pass, worker, templates).reports };
  if (isTerminating(worker)) return deleteWorker(pass, worker);
  const standing = runWorker(pass, worker, templates);
  const report = (): WorkerStatus => {
    const readiness = readinessOf(pass, worker, standing);
    recordReadiness(pass, readiness);
    return workerStatus(pass, worker, standing, readiness);
  };
  return { copies: standing.copies.reports, report };
}

function fights(copies: readonly CopyReport[]): Warning[] {
  return copies.flatMap(({ fought, template, resource }) => {
    const message = `Something keeps changing ${resource.kind} ${resource.name}, so it is restored less and less often. The audit names who.`;
    return fought && template ? [{ template, reason: 'FieldConflict', message }] : [];
  });
}

function statusesOf(
  pass: Pass,
  templates: readonly ExaminedTemplate[],
  { copies, report }: Served,
): StatusReport[] {
  const { worker } = pass.seen;
  const current = templates.filter(({ facts }) => !facts.deleting && !pass.state.worker?.deletion);
  const reports = [
    ...current.map((template) => ({
      object: template.object,
      status: templateStatus(pass, template, copies),
    })),
    ...(worker && report ? [{ object: worker, status: report() }] : []),
  ];
  const witnesses = witnessesOf(pass.seen);
  return reports.map((told) =>
    witnesses.includes(told.object) ? { ...told, recordedEvents: lengthToWitness(pass.state) } : told,
  );
}

/** Everything that follows from a worker's history, what is seen of it and the time. */
export function decide(
  state: WorkerState,
  attempts: readonly Attempt[],
  seen: Observation,
  now: number,
): Decision {
  const pass = new Pass(state, seen, now);
  if (seen.name === '') tendBases(pass);
  recordWorker(pass);
  const templates = recordTemplates(pass);
  const served = serve(pass, templates);
  recordWarnings(pass, [
    ...findWarnings(pass.state, ({ body }) => (body ? pass.body(body) : {})),
    ...fights(served.copies),
  ]);
  const cleared = settleIntents(pass, attempts);

  // New intents are carried out within moments, and a status that said so would be out of date as it was written.
  const statuses = cleared.some((id) => id > state.version) ? [] : statusesOf(pass, templates, served);
  return {
    events: pass.events,
    bodies: pass.newBodies(),
    state: pass.state,
    cleared,
    upkeep: upkeepOf(pass),
    statuses,
    notices: noticesOf(pass),
    wakeAt: pass.wakeAt,
  };
}
