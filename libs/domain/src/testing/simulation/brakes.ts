import assert from 'node:assert/strict';
import { Annotations } from '#contracts';
import type { OpenIntent } from '../../model/state.js';
import type { World } from './world.js';

// Promises 7 and 8. A build counts as stopped from when Slipway has said so, in a command's status or on its Deployment.
// Stops end with the worker: one that is made again under its name starts anew.

type Order = World['orders'][number];

const releases = ({ action }: Order) => ['Resume', 'Promote', 'Retry'].includes(action);

export function noteOrder(world: World, order: Order): void {
  world.orders.push(order);
  if (releases(order)) world.stopped.delete(order.buildID);
}

/** Unless a person's word to go on may come after it. */
function noteStop(world: World, buildID: string, mayFollow: (order: Order, index: number) => boolean): void {
  if (world.isWorkerDeleted) return;
  const isOverruled = world.orders.some((o, i) => o.buildID === buildID && releases(o) && mayFollow(o, i));
  if (!isOverruled && world.temporal.routing.current !== buildID) world.stopped.add(buildID);
}

export function noteDone(world: World, command: any): void {
  const index = world.orders.findIndex(({ name }) => name === command.metadata.name);
  if (['Pause', 'Abort'].includes(command.spec.action))
    noteStop(world, command.spec.buildID, (_order, other) => other > index);
}

/** Called just before a write lands. */
export function assertBrakesHold(world: World, { operation, buildID, reason }: OpenIntent, body: any): void {
  const { temporal, cluster } = world;
  if (world.isWorkerDeleted) return world.stopped.clear();
  const mark = operation.type === 'adopt' && body.metadata.annotations?.[Annotations.brake];
  if (mark && JSON.parse(mark).state !== 'Released')
    noteStop(world, buildID!, ({ name }) => !cluster.get('WorkerCommand', name)?.status);

  if ((operation.type !== 'setCurrent' && operation.type !== 'setRamp') || operation.to === null) return;
  const { to } = operation;
  const isForgotten = world.hasLostHistory && (world.unmarked.has(to) || world.damaged.has(to));
  assert(!world.stopped.has(to) || isForgotten, `promise 7: ${reason} It was stopped.`);

  const endsStep = temporal.routing.ramping === to && /held every step|step 2 of/.test(reason);
  // The tags to which `deploy` gives an analysis.
  const isChecked = /^v[1-3]-/.test(to);
  const isPromoted = world.orders.some((order) => order.buildID === to && order.action === 'Promote');
  const samples = temporal.heartbeats[to]?.activities.total ?? 0;
  assert(!endsStep || !isChecked || isPromoted || samples >= 20, `promise 8: ${reason} It has no samples.`);
}

export function assertVerdictsHadData({ database, temporal }: World): void {
  for (const { type, data, buildID } of database.log) {
    if ((type !== 'RolloutAborted' && type !== 'RolloutPaused') || data.reason !== 'CheckFailed') continue;
    assert(
      temporal.heartbeats[buildID!]?.activities.failed,
      `promise 8: ${buildID} was stopped without a failure`,
    );
  }
}
