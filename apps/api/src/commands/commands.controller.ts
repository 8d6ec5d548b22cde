import {
  Body,
  Controller,
  ForbiddenException,
  HttpException,
  Inject,
  Param,
  Query,
  ServiceUnavailableException,
} from '@nestjs/common';
import { type CommandRequest, Kinds, type KubeObject, ROUTES, stringAt, WorkerPath } from '#contracts';
import { byCreation } from '#domain';
import { createCommand, hasStatus, type KubeClient } from '#kube';
import { messageOf } from '#platform';
import { WorkerQueries } from '#store';
import { WhoAsks } from '../access/access.guard.js';
import type { Caller } from '../access/caller.js';
import { Cluster } from '../cluster.js';
import { Serves } from '../http/route.js';
import { type ApiOptions, OPTIONS } from '../options.js';
import { unknownWorker } from '../workers/known-worker.js';

/** Commands are Kubernetes objects. The API lends them no right of its own: the cluster judges the caller's token. */
@Controller()
export class CommandsController {
  constructor(
    private readonly cluster: Cluster,
    private readonly workers: WorkerQueries,
    @Inject(OPTIONS) private readonly options: ApiOptions,
  ) {}

  @Serves(ROUTES.createCommand)
  create(
    @WhoAsks() caller: Caller,
    @Param({ schema: WorkerPath }) path: WorkerPath,
    @Query({ schema: ROUTES.createCommand.query }) _none: unknown,
    @Body({ schema: ROUTES.createCommand.body }) request: CommandRequest,
  ): Promise<KubeObject> {
    if (this.options.auth === 'none' && !this.options.allowCommands)
      throw new ForbiddenException('Under --auth none, the API takes commands only with --allow-commands.');
    return this.as(caller, path, (kube) => createCommand(kube, path, request));
  }

  @Serves(ROUTES.listCommands)
  async list(
    @WhoAsks() caller: Caller,
    @Param({ schema: WorkerPath }) path: WorkerPath,
    @Query({ schema: ROUTES.listCommands.query }) _none: unknown,
  ): Promise<{ items: KubeObject[] }> {
    const { namespace, name } = path;
    const { items } = await this.as(caller, path, (kube) =>
      kube.list({ kind: Kinds.WorkerCommand, namespace }),
    );
    const own = items.filter(({ spec }) => stringAt(spec, 'workerDeploymentRef', 'name') === name);
    return { items: own.toSorted(byCreation) };
  }

  private async as<T>(
    { token }: Caller,
    path: WorkerPath,
    use: (kube: KubeClient) => Promise<T>,
  ): Promise<T> {
    if (!(await this.workers.has(path))) throw unknownWorker(path);
    try {
      return await this.cluster.as(token, use);
    } catch (error) {
      if (hasStatus(error, 400, 401, 403, 422, 429)) throw new HttpException(error.message, error.status);
      const why = hasStatus(error, 404) ? 'its CRD is not installed' : messageOf(error);
      throw new ServiceUnavailableException(`The cluster does not serve WorkerCommands: ${why}.`);
    }
  }
}
