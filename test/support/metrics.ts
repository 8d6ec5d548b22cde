import { eventually } from '../../tools/local-stack/index.js';

export interface Metered {
  metricsUrl: string;
}

/** The sum of the series that begin with this text. */
export async function metric({ metricsUrl }: Metered, series: string): Promise<number> {
  const lines = (await (await fetch(metricsUrl)).text()).split('\n');
  return lines
    .filter((line) => line.startsWith(series))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export const passesOf = (controller: Metered) => metric(controller, 'slipway_observe_duration_seconds_count');

/** Waits until a controller has listed Temporal's deployments so many more times: time in which it could have acted. */
export async function afterTemporalCalls(controller: Metered, calls: number) {
  const count = () => metric(controller, 'slipway_temporal_requests_total{method="ListWorkerDeployments"');
  const start = await count();
  await eventually(async () => (await count()) >= start + calls, { what: `${calls} lists of deployments` });
}
