import type { OperationOf, Refusal, TemporalEndpoint } from '#contracts';
import { read } from '../../model/read.js';
import { type Question, questionKey } from '../../model/readings.js';
import { record, type Stage, type View, type Want } from '../../model/stage.js';
import { findBuild, type OpenIntent, type WorkflowMove } from '../../model/state.js';
import { temporalVersion } from '../intents/writes.js';
import { isFinished } from './commands.js';
import { unfitness } from './move.js';
import { done, rejected, type Ruling } from './ruling.js';

// A move is a row of intents, each of which names its runs. One that is tried again after a crash is about the same
// runs, so none is counted twice and a limit holds.

/** An executor holds the worker for one batch, and a wake or an abort waits that long. */
const BATCH = 50;
const REPLAY = 'must be able to replay their histories';

const workflows = (count: number): string => `${count} workflow${count === 1 ? '' : 's'}`;

export function describeMove({ buildID, to, moved, gone, failed, failures }: WorkflowMove): string {
  const reasons = failures.map(({ runID, message }) => `run ${runID}: ${message}`);
  if (failed > failures.length) reasons.push('the history has the others');
  return [
    `Moved ${workflows(moved)} from ${buildID} to ${to}.`,
    ...(gone > 0 ? [`${gone} had ended or left meanwhile.`] : []),
    ...(failed > 0 ? [`${failed} could not be moved (${reasons.join('; ')}).`] : []),
  ].join(' ');
}

function stopped(move: WorkflowMove, why: string): Ruling {
  return rejected(move.moved + move.failed > 0 ? `${why} ${describeMove(move)}` : why);
}

function refusedBy(move: WorkflowMove, { refused }: Refusal): Ruling {
  return stopped(move, `Temporal refuses the query: ${refused.replace(/\.$/, '')}.`);
}

function finished(move: WorkflowMove): Ruling {
  return done(`${describeMove(move)}${move.moved > 0 ? ` Build ${move.to} ${REPLAY}.` : ''}`);
}

function batchWant(view: View, move: WorkflowMove, operation: OperationOf<'moveWorkflows'>): Want {
  const { buildID, to, name, cause } = move;
  return {
    operation,
    resource: temporalVersion(view, buildID),
    buildID,
    cause,
    reason: `Command ${name} moves ${workflows(operation.runIDs.length)} from ${buildID} to ${to}.`,
    diff: () => [{ path: 'versioningOverride.buildID', from: buildID, to }],
  };
}

function* count(view: View, move: WorkflowMove, endpoint: TemporalEndpoint): Stage<Ruling | undefined> {
  const { uid: occasion, buildID, query: filter, to, limit } = move;
  const { value, problem } = yield* read(
    view,
    { about: 'matches', endpoint, buildID, filter, occasion },
    'seldom',
  );
  if (!value) return problem && rejected(problem.message);
  if ('refused' in value) return refusedBy(move, value);
  const matched = Math.min(value.count, limit ?? Infinity);
  const message = `Would move ${workflows(matched)} from ${buildID} to ${to}, which ${REPLAY}.`;
  return { ...done(message), counts: { moved: 0, failed: 0, matched } };
}

/** The question for its next runs, if it has any left to try. */
function nextBatch(
  move: WorkflowMove,
  endpoint: TemporalEndpoint,
): (Question & { about: 'batch' }) | undefined {
  const { uid: occasion, buildID, query: filter, cursor: after } = move;
  const size = Math.min(BATCH, (move.limit ?? Infinity) - move.moved - move.failed);
  return after === false || size <= 0
    ? undefined
    : { about: 'batch', endpoint, buildID, filter, occasion, size, after };
}

/** One from before the move was caught up with its status is counted there already. */
function openBatch({ state }: View, { uid, cause }: WorkflowMove): OpenIntent | undefined {
  return state.intents.find(
    ({ id, operation }) =>
      operation.type === 'moveWorkflows' && operation.command === uid && id > cause.version,
  );
}

/** Why its batch could not be moved, or its next could not be listed. */
export function obstacleOf(view: View, move: WorkflowMove): string | undefined {
  const endpoint = findBuild(view.state, move.buildID)?.spec?.endpoint;
  const question = endpoint && nextBatch(move, endpoint);
  return (openBatch(view, move)?.failure ?? (question && view.readings.get(questionKey(question))?.problem))
    ?.message;
}

function* takeBatch(view: View, move: WorkflowMove, endpoint: TemporalEndpoint): Stage<Ruling | undefined> {
  const { uid, to } = move;
  const question = nextBatch(move, endpoint);
  if (!question) return finished(move);
  const { value: page } = yield* read(view, question, 'seldom');
  if (!page) return undefined;
  if ('refused' in page) return refusedBy(move, page);
  if (page.runIDs.length === 0) return finished(move);
  yield { want: batchWant(view, move, { type: 'moveWorkflows', link: endpoint, command: uid, to, ...page }) };
  return undefined;
}

/** Gives the ruling once the move has ended. */
function* advance(view: View, move: WorkflowMove): Stage<Ruling | undefined> {
  const { state, commands, settings } = view;
  const command = commands.find(({ metadata }) => metadata.uid === move.uid);
  if (!command || isFinished(command)) return stopped(move, 'The command was deleted, or has ended.');
  if (settings.mode !== 'standalone' || (state.worker?.deletion && state.drain !== 'running'))
    return stopped(move, 'Slipway no longer runs the worker.');

  const open = openBatch(view, move)?.operation as OperationOf<'moveWorkflows'> | undefined;
  // The last batch may have let the build drain and go.
  const endpoint = open?.link ?? findBuild(state, move.buildID)?.spec?.endpoint;
  if (!endpoint || move.cursor === false) return finished(move);
  const unfit = unfitness(view, move.to);
  if (unfit) return stopped(move, unfit);
  if (!open) return yield* move.dryRun ? count(view, move, endpoint) : takeBatch(view, move, endpoint);
  yield { want: batchWant(view, move, open) };
  return undefined;
}

export function* advanceMoves(view: View): Stage {
  for (const move of view.state.moves) {
    const ruling = yield* advance(view, move);
    if (!ruling) continue;
    const { uid, name, reason, buildID, cause, moved, failed } = move;
    const facts = {
      uid,
      name,
      action: 'MoveWorkflows',
      full: false,
      reason,
      counts: { moved, failed },
      ...ruling,
    };
    yield record('CommandHandled', facts, { buildID, actor: cause.actor });
  }
}
