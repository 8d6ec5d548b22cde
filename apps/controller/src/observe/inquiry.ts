import type { DeploymentDescription, Link } from '#contracts';
import { type AnswerTo, canonicalJson, type Freshness, type Question, same } from '#domain';
import { backoff, MAX_TIMER_MS } from '#platform';
import { NotYet } from '../cluster/not-yet.js';
import type { AnyAnswer } from './answers.js';

export interface InquirySource {
  answer(question: Question): Promise<AnyAnswer>;
  /** An answer has changed, or one that was awaited has come. */
  changed(): void;
  periods: Record<Freshness, number>;
}

interface Entry {
  id: string;
  question: Question;
  answer?: AnyAnswer;
  /** An answer to a call from before this is out of date. */
  invalidAt?: number;
  askedAt: number;
  answeredAt: number;
  /** Since when decisions have waited for an answer of `now` by `peek`. One that was asked for earlier is not it. */
  urgedAt?: number;
  failures: number;
  asking?: Promise<void>;
  /** A finished decision went without this answer. */
  awaited?: boolean;
  /** How often the last decision wants it asked again. */
  period: number;
  timer?: NodeJS.Timeout;
}

/** How old an answer of `now` may be when a decision begins. */
const NOW_MS = 2000;
/** How old it may be by `peek`, however long the decision has waited for other answers. */
const PEEKED_NOW_MS = 5000;
const LONGEST_DECISION_MS = 30_000;

/**
 * What Temporal has said about one worker. It asks again as often as the last decision wanted, and the worker is
 * only decided again when an answer differs: at rest, that is the only work there is.
 */
export class Inquiry {
  private readonly entries = new Map<string, Entry>();
  private readonly consulted = new Map<Entry, number>();
  private readonly urged = new Set<Entry>();
  /** When the decision began that is now being tried again for want of answers. */
  private begunAt: number | undefined;

  constructor(private readonly source: InquirySource) {}

  begin(): void {
    const now = performance.now();
    if (this.begunAt === undefined || now > this.begunAt + LONGEST_DECISION_MS) this.begunAt = now;
    this.consulted.clear();
    this.urged.clear();
  }

  ask<Q extends Question>(question: Q, freshness: Freshness): AnswerTo<Q> {
    const entry = this.consult(question, freshness);
    if (!this.suffices(entry, freshness)) throw new NotYet(this.refresh(entry));
    return entry.answer as AnswerTo<Q>;
  }

  peek<Q extends Question>(question: Q, freshness: Freshness): AnswerTo<Q> | undefined {
    const entry = this.consult(question, freshness);
    if (freshness === 'now') {
      entry.urgedAt ??= this.begunAt;
      this.urged.add(entry);
    }
    const hasAged =
      freshness === 'now' &&
      entry.answer?.value !== undefined &&
      performance.now() > entry.answeredAt + PEEKED_NOW_MS;
    if (this.suffices(entry, freshness) && !hasAged) return entry.answer as AnswerTo<Q>;
    entry.awaited = true;
    void this.refresh(entry);
    return undefined;
  }

  /**
   * A decision has run to its end, and what it did not ask for is forgotten. One that is `interim` leaves things to
   * the decision after its writes, so the answers that are being kept fresh stay for that.
   */
  finish(interim = false): void {
    this.begunAt = undefined;
    for (const entry of this.entries.values()) {
      if (!this.urged.has(entry)) entry.urgedAt = undefined;
      const kept = interim && entry.period < Infinity ? entry.period : undefined;
      const period = this.consulted.get(entry) ?? kept;
      if (period === undefined) this.drop(entry);
      else if (period !== entry.period) this.schedule(Object.assign(entry, { period }));
    }
  }

  /** Routing or versions have changed. Counts and pollers do not depend on that. */
  invalidate(): void {
    for (const entry of this.entries.values()) {
      if (entry.answer?.problem) {
        void this.refresh(entry);
      } else if (entry.question.about !== 'pinned' && entry.question.about !== 'pollers') {
        clearTimeout(entry.timer);
        Object.assign(entry, { answer: undefined, invalidAt: performance.now() });
      }
    }
  }

  /** The deployment as last described through each link in use; `undefined` where that failed or is under way. */
  descriptions(): { link: Link; described: DeploymentDescription | null | undefined }[] {
    return [...this.entries.values()]
      .filter(({ question }) => question.about === 'deployment')
      .map(({ question, answer }) => ({
        link: question.link,
        described: answer?.value as DeploymentDescription | null | undefined,
      }));
  }

  close(): void {
    for (const entry of this.entries.values()) this.drop(entry);
  }

  private consult(question: Question, freshness: Freshness): Entry {
    const id = canonicalJson(question);
    const entry = this.entries.get(id) ?? {
      id,
      question,
      askedAt: 0,
      answeredAt: 0,
      failures: 0,
      period: Infinity,
    };
    this.entries.set(id, entry);
    this.consulted.set(
      entry,
      Math.min(this.consulted.get(entry) ?? Infinity, this.source.periods[freshness]),
    );
    return entry;
  }

  /** A failure stands until a retry in the background ends it, so that an outage holds up no decision. */
  private suffices({ answer, askedAt, answeredAt, urgedAt = 0 }: Entry, freshness: Freshness): boolean {
    if (!answer) return false;
    if (freshness !== 'now' || answer.problem) return true;
    return askedAt >= urgedAt && answeredAt >= (this.begunAt ?? 0) - NOW_MS;
  }

  /** One call at a time: Temporal refuses a second query of a deployment while it is busy with the first. */
  private refresh(entry: Entry): Promise<void> {
    return (entry.asking ??= this.fetch(entry));
  }

  private async fetch(entry: Entry): Promise<void> {
    const askedAt = performance.now();
    const answer = await this.source.answer(entry.question);
    if (this.entries.get(entry.id) !== entry) return;
    if (askedAt < (entry.invalidAt ?? 0)) return this.fetch(entry);
    const isNews = entry.awaited === true || (entry.answer !== undefined && !same(entry.answer, answer));
    const failures = answer.problem ? entry.failures + 1 : 0;
    const answeredAt = performance.now();
    Object.assign(entry, { answer, failures, askedAt, answeredAt, asking: undefined, awaited: false });
    this.schedule(entry);
    if (isNews) this.source.changed();
  }

  private schedule(entry: Entry): void {
    clearTimeout(entry.timer);
    // The spread keeps workers that started together from asking together for ever.
    const period =
      entry.failures > 0 ? backoff(entry.failures, 500, 10_000) : entry.period * (1 + Math.random() / 10);
    const delay = entry.answeredAt + period - performance.now();
    if (entry.answer && delay < MAX_TIMER_MS)
      entry.timer = setTimeout(() => void this.refresh(entry), Math.max(delay, 0));
  }

  private drop({ id, timer }: Entry): void {
    clearTimeout(timer);
    this.entries.delete(id);
  }
}
