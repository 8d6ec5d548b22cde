import { Module } from '@nestjs/common';
import { KubeCacheModule } from '../kube-cache/kube-cache.module.js';
import { ReconcileModule } from '../reconcile/reconcile.module.js';
import { WorkQueueModule } from '../workqueue/workqueue.module.js';
import { Election } from './election.js';
import { LeaderSession } from './leader-session.js';

@Module({
  imports: [WorkQueueModule, KubeCacheModule, ReconcileModule],
  providers: [LeaderSession, Election],
})
export class LeaderModule {}
