import { Injectable } from '@nestjs/common';
import { EventsHandler, type IEventHandler } from '@nestjs/cqrs';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { DomainEvent } from '#contracts';

/** Published after a commit. Nothing that matters depends on it being heard. */
export class Recorded {
  constructor(readonly events: readonly DomainEvent[]) {}
}

interface Observer {
  due: { size: number };
  census: { readiness?: string; failing: number }[];
}

@Injectable()
export class Metrics {
  readonly events: Counter<'type'>;
  readonly actions: Counter<'action' | 'outcome'>;
  readonly temporalCalls: Counter<'method' | 'outcome'>;
  readonly passes: Histogram;
  readonly passFailures: Counter<'cause'>;

  constructor(private readonly registry: Registry) {
    const counter = <Label extends string>(
      name: string,
      help: string,
      ...labelNames: Label[]
    ): Counter<Label> => new Counter({ name, help, labelNames, registers: [registry] });
    this.events = counter('slipway_events_total', 'Events recorded.', 'type');
    this.actions = counter('slipway_actions_total', 'Tries of intents.', 'action', 'outcome');
    this.temporalCalls = counter(
      'slipway_temporal_requests_total',
      'Calls to Temporal.',
      'method',
      'outcome',
    );
    this.passFailures = counter(
      'slipway_observe_failures_total',
      'Passes over a worker that failed.',
      'cause',
    );
    for (const cause of ['unreadable_event', 'other']) this.passFailures.inc({ cause }, 0);
    this.passes = new Histogram({
      name: 'slipway_observe_duration_seconds',
      help: 'Passes over a worker.',
      buckets: [0.005, 0.025, 0.1, 0.5, 2.5],
      registers: [registry],
    });
  }

  /** Adds the gauges, which read the present term when they are scraped. */
  observe(current: () => Observer | undefined): void {
    const gauge = (
      name: string,
      help: string,
      collect: (gauge: Gauge) => void,
      ...labelNames: string[]
    ): Gauge =>
      new Gauge({
        name,
        help,
        labelNames,
        registers: [this.registry],
        collect() {
          this.reset();
          collect(this);
        },
      });
    gauge('slipway_leader', '1 on the replica that observes.', (g) => g.set(current() ? 1 : 0));
    gauge('slipway_due_workers', 'Workers that wait for a pass.', (g) => g.set(current()?.due.size ?? 0));
    gauge('slipway_failing_actions', 'Open intents whose last try failed.', (g) => {
      for (const { failing } of current()?.census ?? []) g.inc(failing);
    });
    const countWorkers = (g: Gauge): void => {
      for (const { readiness } of current()?.census ?? []) if (readiness) g.inc({ reason: readiness });
    };
    gauge('slipway_workers', 'Workers by the reason on their Ready condition.', countWorkers, 'reason');
  }
}

@EventsHandler(Recorded)
export class CountRecorded implements IEventHandler<Recorded> {
  constructor(private readonly metrics: Metrics) {}

  handle({ events }: Recorded): void {
    for (const { type } of events) this.metrics.events.inc({ type });
  }
}
