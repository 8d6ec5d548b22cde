import { Inject, Injectable } from '@nestjs/common';
import type { ClusterOperation, TemporalOperation } from '#contracts';
import { maskEnvIn, type Outcome, type Settings } from '#domain';
import { Discovery, KubeClient } from '#kube';
import { isKind, TemporalPool } from '#temporal';
import { Endpoints } from '../credentials/endpoints.js';
import { SETTINGS } from '../runtime/options.js';
import { adopt } from './adopt.js';
import { apply } from './apply.js';
import { DispatchExpired } from './claim-hold.js';
import { deleteObject } from './delete.js';
import { ensure } from './ensure.js';
import { Declined, failureOf } from './failures.js';
import { moveWorkflows } from './move.js';
import { route } from './route.js';
import { scale } from './scale.js';
import { GateStarter } from './start-gate.js';
import type { Task } from './task.js';

/** Hands each intent to the write of its kind. */
@Injectable()
export class Writes {
  constructor(
    private readonly kube: KubeClient,
    private readonly discovery: Discovery,
    private readonly pool: TemporalPool,
    private readonly endpoints: Endpoints,
    private readonly gates: GateStarter,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /** Nothing, if the write was not made and its intent stays as it is. */
  async perform(task: Task): Promise<Outcome | undefined> {
    const { operation } = task.intent;
    try {
      return await ('link' in operation ? this.inTemporal(task, operation) : this.inCluster(task, operation));
    } catch (error) {
      if (error instanceof DispatchExpired) return undefined;
      if (isKind(error, 'stale'))
        return { result: 'superseded', reason: 'Routing changed before the write.' };
      return { result: 'failed', failure: failureOf(error, (message) => maskEnvIn(message, task.body)) };
    }
  }

  private async inCluster(given: Task, operation: ClusterOperation): Promise<Outcome> {
    const { resource } = given.intent;
    const kind = await this.discovery.find(resource);
    if (!kind)
      throw new Declined('Refused', `the cluster does not serve ${resource.kind} in ${resource.apiVersion}`);
    const task = {
      ...given,
      kube: this.kube,
      location: { kind, namespace: given.namespace, name: resource.name },
    };
    switch (operation.type) {
      case 'apply':
        return apply(task, operation);
      case 'ensure':
        return ensure(task);
      case 'adopt':
        return adopt(task, operation);
      case 'delete':
        return deleteObject(task, operation);
      case 'scale':
        return scale(task, operation);
    }
  }

  private async inTemporal(task: Task, operation: TemporalOperation): Promise<Outcome> {
    const endpoint = await this.endpoints.resolve(task.namespace, operation.link);
    if (operation.type === 'moveWorkflows') {
      const mover = this.pool.mover(endpoint, task.key, this.settings.identity);
      return { result: 'succeeded', written: null, batch: await moveWorkflows(mover, task, operation) };
    }
    const writer = this.pool.writer(endpoint, task.key, this.settings.identity);
    await (operation.type === 'startGate'
      ? this.gates.start(writer, task, operation)
      : route(writer, task, operation));
    return { result: 'succeeded', written: null };
  }
}
