import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { type DomainEvent, ROLLOUT_PHASES, STOP_REASONS } from '#contracts';

interface Leader {
  obstacle: string | undefined;
  queue: { size: number };
  reconciler: { census: { readiness?: string; phase?: string; failing: number; sleepers: string[] }[] };
}

export class Metrics {
  private readonly events: Counter<'type'>;
  private readonly aborts: Counter<'reason'>;
  private readonly commands: Counter<'action' | 'phase'>;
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
    this.aborts = counter('slipway_rollout_aborts_total', 'Rollouts aborted.', 'reason');
    // An alert on a rise needs the value before it.
    for (const reason of STOP_REASONS) this.aborts.inc({ reason }, 0);
    this.commands = counter('slipway_commands_total', 'Commands handled.', 'action', 'phase');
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

  recorded(events: readonly DomainEvent[]): void {
    for (const { type, data } of events) {
      this.events.inc({ type });
      if (type === 'RolloutAborted') this.aborts.inc({ reason: data.reason });
      if (type === 'CommandHandled') this.commands.inc({ action: data.action, phase: data.phase });
    }
  }

  /** Adds the gauges, which read the leader's session when they are scraped. */
  observe(current: () => Leader | undefined): void {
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
    gauge('slipway_due_workers', 'Workers that wait for a pass.', (g) => g.set(current()?.queue.size ?? 0));
    gauge('slipway_failing_actions', 'Open intents whose last try failed.', (g) => {
      for (const { failing } of current()?.reconciler.census ?? []) g.inc(failing);
    });
    const countWorkers = (g: Gauge): void => {
      for (const { readiness } of current()?.reconciler.census ?? [])
        if (readiness) g.inc({ reason: readiness });
    };
    gauge('slipway_workers', 'Workers by the reason on their Ready condition.', countWorkers, 'reason');
    const countRollouts = (g: Gauge): void => {
      const census = current()?.reconciler.census;
      for (const phase of census ? ROLLOUT_PHASES : [])
        g.set({ phase }, census?.filter((worker) => worker.phase === phase).length ?? 0);
    };
    gauge('slipway_rollouts', 'Workers by the phase of their rollout.', countRollouts, 'phase');
    // A leader that cannot see the cluster wakes nothing either, so it does not report this one.
    const countSleepers = (g: Gauge): void => {
      const leader = current();
      if (!leader || leader.obstacle !== undefined) return;
      const sleepers = leader.reconciler.census.flatMap((worker) => worker.sleepers);
      for (const state of ['asleep', 'waking'])
        g.set({ state }, sleepers.filter((own) => own === state).length);
    };
    gauge(
      'slipway_sleeping_builds',
      'Builds that sleep, or are woken and have no ready pod.',
      countSleepers,
      'state',
    );
  }
}
