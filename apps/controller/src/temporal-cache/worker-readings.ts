import type { TemporalEndpoint } from '#contracts';
import {
  type Answers,
  type Cadence,
  isAboutRouting,
  type Need,
  type Question,
  questionKey,
  type Reading,
  same,
} from '#domain';
import { backoff } from '#platform';
import type { LeaderScope } from '../runtime/leader-scope.js';
import type { AnyAnswer } from './answers.js';

export interface ReadingSource {
  /** Calls `sent` as each call leaves for Temporal, which may be long after this and long before the answer. */
  ask(question: Question, sent: () => void): Promise<AnyAnswer>;
  /** An answer has changed, or one that was missing has come. */
  changed(): void;
  periods: Record<Exclude<Cadence, number>, number>;
}

/** Times are by `performance.now()`, which no change of the clock moves. */
interface Entry {
  question: Question;
  last?: { answer: AnyAnswer; askedAt: number; answeredAt: number };
  /** An answer to a call from before this is out of date. */
  invalidAt: number;
  asking: boolean;
  /** A decision went without this answer. */
  awaited: boolean;
  /** How often the last decision wants it asked again. */
  period: number;
  failures: number;
  retryMs?: number;
}

/** Questions that fall due this close together are asked together, so that their counts share one call. */
const TOGETHER_MS = 20;

/** One worker's readings. It is only reconciled again when an answer differs: at rest, that is the only work there is. */
export class WorkerReadings {
  private readonly entries = new Map<string, Entry>();
  /** Keeps workers that started together from asking together for ever. */
  private readonly spread = 1 + Math.random() / 10;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly scope: LeaderScope,
    private readonly source: ReadingSource,
  ) {}

  get size(): number {
    return this.entries.size;
  }

  readings(now: number): Map<string, Reading> {
    const offset = now - performance.now();
    return new Map(
      [...this.entries].flatMap(([key, { last }]) =>
        last ? [[key, { ...last.answer, askedAt: last.askedAt + offset }]] : [],
      ),
    );
  }

  /**
   * What a decision did not ask for is forgotten, unless it has left things to the next one: it lacks a reading,
   * or it `isWriting`.
   */
  follow(needs: readonly Need[], isWriting: boolean): void {
    const periods = new Map<Entry, number>();
    for (const { question, every, missing } of needs) {
      const key = questionKey(question);
      const entry = this.entries.get(key) ?? {
        question,
        invalidAt: 0,
        asking: false,
        awaited: false,
        period: Infinity,
        failures: 0,
      };
      this.entries.set(key, entry);
      const period = this.periodOf(every);
      periods.set(entry, Math.min(periods.get(entry) ?? Infinity, period));
      if (missing) this.demand(entry);
    }
    const isInterim = isWriting || needs.some(({ missing }) => missing);
    for (const [key, entry] of this.entries) {
      if (!isInterim && !periods.has(entry)) this.entries.delete(key);
      else entry.period = periods.get(entry) ?? entry.period;
    }
    this.schedule();
  }

  /** Routing or versions have changed. No other answer depends on that. */
  invalidate(): void {
    for (const entry of this.entries.values()) {
      const { about } = entry.question;
      // A failure stands until an answer ends it, so that an outage holds up no decision.
      if (entry.last?.answer.problem) void this.fetch(entry);
      else if (isAboutRouting(entry.question)) {
        Object.assign(entry, { last: undefined, invalidAt: performance.now() });
        if (about === 'deployment') this.demand(entry);
      }
    }
  }

  endpoints(): TemporalEndpoint[] {
    return [...this.entries.values()].flatMap(({ question }) =>
      question.about === 'deployment' ? question.endpoint : [],
    );
  }

  /** `undefined` where it failed or is under way. */
  description(endpoint: TemporalEndpoint): Answers['deployment'] | undefined {
    const entry = this.entries.get(questionKey({ about: 'deployment', endpoint }));
    return entry?.last?.answer.value as Answers['deployment'] | undefined;
  }

  /** The time to wake has a stated bound, which the spread would stretch. */
  private periodOf(every: Cadence = Infinity): number {
    const period = typeof every === 'string' ? this.source.periods[every] : every;
    return every === 'wake' ? period : period * this.spread;
  }

  private demand(entry: Entry): void {
    entry.awaited = true;
    void this.fetch(entry);
  }

  /** One call at a time: Temporal refuses a second query of a deployment while it is busy with the first. */
  private async fetch(entry: Entry): Promise<void> {
    if (entry.asking || this.scope.signal.aborted) return;
    entry.asking = true;
    let askedAt = performance.now();
    const answer = await this.source.ask(entry.question, () => (askedAt = performance.now()));
    entry.asking = false;
    if (this.entries.get(questionKey(entry.question)) !== entry) return;
    if (askedAt < entry.invalidAt) return this.fetch(entry);
    const isNews = entry.awaited || !same(entry.last?.answer, answer);
    entry.last = { answer, askedAt, answeredAt: performance.now() };
    entry.awaited = false;
    entry.failures = answer.problem ? entry.failures + 1 : 0;
    entry.retryMs = answer.problem && backoff(entry.failures, 500, 10_000);
    this.schedule();
    if (isNews) this.source.changed();
  }

  private dueAt({ last, asking, period, retryMs }: Entry): number {
    return last && !asking ? last.answeredAt + (retryMs ?? period) : Infinity;
  }

  private schedule(): void {
    const next = Math.min(...[...this.entries.values()].map((entry) => this.dueAt(entry)));
    this.cancelTimer?.();
    this.cancelTimer = this.scope.after(next - performance.now(), () => {
      for (const entry of this.entries.values())
        if (this.dueAt(entry) <= performance.now() + TOGETHER_MS) void this.fetch(entry);
      this.schedule();
    });
  }
}
