import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import type { Stack } from '../tools/local-stack/index.js';
import { inParallel, type Member } from './fleet.js';
import * as reactions from './reactions.js';
import { result, seconds, spread, timed } from './report.js';

/** Temporal works on a change of routing for a while after it has answered, which would slow the next sample. */
const ROUTING_GAP_MS = 2000;
/** A controller need not react to everything, and its other figures are still wanted. */
const PATIENCE_MS = 60_000;
const TEMPLATE_CRD =
  '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/workerresourcetemplates.temporal.io';

async function sample(
  measure: string,
  members: readonly Member[],
  take: (member: Member) => Promise<number>,
  gapMs = 200,
): Promise<void> {
  const samples: number[] = [];
  for (const member of members) {
    const took = await Promise.race([take(member), sleep(PATIENCE_MS, undefined, { ref: false })]);
    if (took === undefined) return result(measure, `not within ${seconds(PATIENCE_MS)}`);
    samples.push(took);
    await sleep(gapMs);
  }
  result(measure, spread(samples));
}

async function measureRouting({ kube, temporalAddress }: Stack, sampled: readonly Member[]): Promise<void> {
  // Without selectors, no copy depends on routing.
  if (!JSON.stringify((await kube.request('GET', TEMPLATE_CRD)).body).includes('versionStatuses')) return;
  const temporal = Connection.lazy({ address: temporalAddress });
  await inParallel(sampled, 1, reactions.selectCurrent);
  await sample(
    "The controller's own promotion, until the copies are right",
    sampled,
    (member) => reactions.ownPromotion(temporal, member),
    ROUTING_GAP_MS,
  );
  await sample(
    'Routing changed in Temporal, until the copies are right',
    sampled,
    (member) => reactions.outsideRouting(temporal, member),
    ROUTING_GAP_MS,
  );
  await temporal.close();
}

/** Each flooded worker has a template edited again as soon as its copies have followed. */
async function measureFlood(
  { kube }: Stack,
  sampled: readonly Member[],
  flooded: readonly Member[],
): Promise<void> {
  const stop = new AbortController();
  let edits = 0;
  const flooding = flooded.map(async (member) => {
    for (let maxReplicas = 10; !stop.signal.aborted; edits++)
      await reactions.templateEdit(member, maxReplicas++);
  });
  const took = await timed(async () => {
    await sample('Template edited, while another namespace is flooded', sampled, (member) =>
      reactions.templateEdit(member, 7),
    );
    await sample('One bare write, during that flood', sampled, () => reactions.bareWrite(kube));
  });
  stop.abort();
  result('That flood', `${((edits * 1000) / took).toFixed(0)} template edits/s`);
  await Promise.all(flooding);
}

/** Takes one sample of each reaction from each of the first workers. The last namespace is the one to be flooded. */
export async function measureReactions(
  stack: Stack,
  members: readonly Member[],
  samples: number,
): Promise<void> {
  const sampled = members.slice(0, samples);
  await sample('One bare write', sampled, () => reactions.bareWrite(stack.kube));
  await sample('Template edited, until its copies are right', sampled, (member) =>
    reactions.templateEdit(member, 6),
  );
  await sample('Copy deleted, until it is back', sampled, (member) =>
    reactions.copyDeletion(stack.kube, member),
  );
  await measureRouting(stack, sampled);
  const flooded = members.filter(({ namespace }) => namespace === members.at(-1)?.namespace);
  if (flooded.length < members.length) await measureFlood(stack, sampled, flooded);
}
