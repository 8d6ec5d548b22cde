import { Module } from '@nestjs/common';
import { type Logger, LOGGER } from '#platform';
import { Lease } from '#store';
import { CredentialsModule } from '../credentials/credentials.module.js';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';
import { WorkQueueModule } from '../workqueue/workqueue.module.js';
import { ActionQueue } from './action-queue.js';
import { Executor } from './executor.js';
import { GateStarter } from './start-gate.js';
import { Writes } from './writes.js';

@Module({
  imports: [CredentialsModule, WorkQueueModule],
  providers: [
    {
      provide: ActionQueue,
      inject: [OPTIONS, Lease, LOGGER],
      useFactory: async ({ redisUrl }: ControllerOptions, lease: Lease, logger: Logger) =>
        ActionQueue.open(redisUrl, await lease.installId(), logger),
    },
    GateStarter,
    Writes,
    Executor,
  ],
  exports: [ActionQueue],
})
export class ExecuteModule {}
