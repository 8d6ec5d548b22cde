import { Module } from '@nestjs/common';
import { WorkQueueModule } from '../workqueue/workqueue.module.js';
import { KubeCache } from './kube-cache.js';
import { OwnStatuses } from './own-statuses.js';
import { Watches } from './watches.js';

@Module({
  imports: [WorkQueueModule],
  providers: [Watches, OwnStatuses, KubeCache],
  exports: [KubeCache, OwnStatuses],
})
export class KubeCacheModule {}
