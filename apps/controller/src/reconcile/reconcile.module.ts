import { Module } from '@nestjs/common';
import { ExecuteModule } from '../execute/execute.module.js';
import { KubeCacheModule } from '../kube-cache/kube-cache.module.js';
import { TemporalCacheModule } from '../temporal-cache/temporal-cache.module.js';
import { WorkQueueModule } from '../workqueue/workqueue.module.js';
import { ConnectionKeeper } from './connection-keeper.js';
import { Reconciler } from './reconciler.js';
import { Reporter } from './reporter.js';
import { Snapshots } from './snapshots.js';

@Module({
  imports: [WorkQueueModule, KubeCacheModule, TemporalCacheModule, ExecuteModule],
  providers: [Snapshots, Reporter, ConnectionKeeper, Reconciler],
  exports: [ConnectionKeeper, Reconciler],
})
export class ReconcileModule {}
