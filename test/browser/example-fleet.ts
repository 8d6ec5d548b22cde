import type { VersionStatus } from '../../libs/contracts/src/index.js';
import {
  BUDGET,
  CONFIG_MAP,
  copyWritten,
  type Drafts,
  statusChanged,
  templateObserved,
  workerObserved,
} from '../support/recorded-history.js';

export const [V1, V2, V3] = ['1.41.0-7c9d52e1', '1.42.0-5f3a9c1e', '1.43.0-b80e44d7'];
export const MARKUP = '<img src=x onerror="window.broken=1"><b>bold</b>';

const AUTOSCALER = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
const SERVING: VersionStatus[] = ['Inactive', 'Ramping', 'Current'];
const TEMPLATES = {
  autoscaler: { renders: AUTOSCALER, versionStatuses: SERVING },
  budget: { renders: BUDGET, versionStatuses: SERVING.slice(1) },
  'one-pod': { renders: AUTOSCALER, versionStatuses: ['Draining'] as VersionStatus[] },
};
const DIFF = [
  { path: 'spec.minReplicas', from: null, to: 1 },
  { path: 'spec.maxReplicas', from: null, to: 1 },
];

export const minutesAgo = (minutes: number): string => new Date(Date.now() - minutes * 60_000).toISOString();

/** A change of status, and the writes that follow from it. */
function moved(buildID: string, from: VersionStatus | null, to: VersionStatus, minutes: number): Drafts[] {
  const actor = { source: 'temporal', name: 'release-bot' } as const;
  const writes = Object.entries(TEMPLATES).flatMap(([name, { renders: type, versionStatuses }]) => {
    const wanted = versionStatuses.includes(to);
    if (wanted === versionStatuses.some((status) => status === from)) return [];
    const reason = `Build ${buildID} is ${to}, and ${name} selects ${wanted ? '' : 'only '}${versionStatuses.join(', ')}.`;
    return [
      copyWritten('orders', name, buildID, {
        type,
        reason,
        actor,
        delete: !wanted,
        diff: wanted ? DIFF : [],
      }),
    ];
  });
  return [{ ...statusChanged(buildID, from, to, minutesAgo(minutes)), actor }, ...writes];
}

function readiness(reason: string, message = ''): Drafts {
  return { type: 'ReadinessChanged', data: { ready: reason === 'RolloutComplete', reason, message } };
}

/** Six hours of three workers. */
export async function recordExampleFleet(
  record: (key: string, ...drafts: Drafts[]) => Promise<void>,
  namespace: string,
) {
  await record(
    `${namespace}/orders`,
    workerObserved(minutesAgo(360)),
    ...Object.entries(TEMPLATES).map(([name, facts]) => templateObserved(name, facts)),
    ...moved(V1, null, 'Current', 360),
    ...moved(V2, null, 'Inactive', 290),
    ...moved(V2, 'Inactive', 'Ramping', 260),
    ...moved(V2, 'Ramping', 'Current', 220),
    ...moved(V1, 'Current', 'Draining', 220),
    ...moved(V1, 'Draining', 'Drained', 150),
    ...moved(V3, null, 'Inactive', 130),
    ...moved(V3, 'Inactive', 'Ramping', 100),
    ...moved(V3, 'Ramping', 'Current', 60),
    ...moved(V2, 'Current', 'Draining', 60),
    readiness('RolloutComplete'),
  );
  await record(
    'billing/invoices',
    workerObserved(),
    statusChanged('2.7.1-90ab12cd', null, 'Current'),
    readiness('RolloutComplete'),
  );
  await record(
    'billing/refunds',
    workerObserved(minutesAgo(30)),
    templateObserved('config', { renders: CONFIG_MAP }),
    statusChanged('0.9.4-3e1f77aa', null, 'Inactive'),
    copyWritten('refunds', 'config', '0.9.4-3e1f77aa', {
      type: CONFIG_MAP,
      error: MARKUP,
      diff: [{ path: `data["${MARKUP}"]`, from: MARKUP, to: 'plain' }],
    }),
    { type: 'WarningRaised', data: { template: 'config', reason: 'Odd', message: MARKUP } },
    readiness('WaitingForConfig', MARKUP),
  );
}
