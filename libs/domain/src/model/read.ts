import { MINUTE, SECOND } from '../data/time.js';
import {
  type Answer,
  type Answers,
  type Cadence,
  type Question,
  questionKey,
  type Reading,
} from './readings.js';
import { answerFromStatus } from './reported.js';
import { reached, type Stage, type View } from './stage.js';

// The only ways for a stage to learn what Temporal, Prometheus or a list of pods says.

/** How old a reading may be when a write is decided on it. Promise 1 states this. */
export const FRESH_FOR = 5 * SECOND;
/** What has not happened this long after it was expected is unlikely to in the next second. */
const POLL_FOR = 2 * MINUTE;

export type AnswerTo<Q extends Question> = Answer<Answers[Q['about']]> & { askedAt?: number };

function lookUp({ settings, worker, readings, now }: View, question: Question): Reading | undefined {
  if (settings.statusSource === 'temporal') return readings.get(questionKey(question));
  return { ...answerFromStatus(worker, question), askedAt: now };
}

/** The last reading, however old. */
export function* read<Q extends Question>(view: View, question: Q, every: Cadence): Stage<AnswerTo<Q>> {
  const reading = lookUp(view, question);
  yield { need: { question, every, missing: !reading } };
  return (reading ?? {}) as AnswerTo<Q>;
}

/**
 * A reading that a write may rest on: asked for in the last seconds, and neither before `since` nor before the
 * worker last changed. A failure stands until a retry in the background ends it.
 */
export function* readFresh<Q extends Question>(view: View, question: Q, since = 0): Stage<AnswerTo<Q>> {
  const { state, now } = view;
  // A time that another replica's clock has put in the future could not be met.
  const earliest = Math.max(
    now - FRESH_FOR,
    ...[since, state.worker?.cause.at ?? 0].filter((at) => at <= now),
  );
  const reading = lookUp(view, question);
  const isFresh = reading !== undefined && (reading.problem !== undefined || reading.askedAt >= earliest);
  yield { need: { question, missing: !isFresh } };
  return (isFresh ? reading : {}) as AnswerTo<Q>;
}

/** The last reading. If that was asked for before `since`, and that time has come, another is asked for. */
export function* readSince<Q extends Question>(
  view: View,
  question: Q,
  every: Cadence,
  since: number,
): Stage<AnswerTo<Q> & { isLate: boolean }> {
  const reading = lookUp(view, question);
  const isLate = !reading || (reading.askedAt < since && since <= view.now);
  yield { need: { question, every, missing: isLate } };
  return { ...((reading ?? {}) as AnswerTo<Q>), isLate };
}

/** Follows something that is about to change: closely for a while from `since`, and at leisure after that. */
export function* expectChange(view: View, question: Question, since = view.state.latestAt): Stage {
  yield* read(view, question, (yield* reached(since + POLL_FOR, view.now)) ? 'resync' : 'poll');
}

export function isAwaited({ value, problem }: Answer<unknown>): boolean {
  return value === undefined && problem === undefined;
}
