import { Module } from '@nestjs/common';
import { CredentialsModule } from '../credentials/credentials.module.js';
import { SignalsModule } from '../signals/signals.module.js';
import { WorkQueueModule } from '../workqueue/workqueue.module.js';
import { TemporalAnswers } from './answers.js';
import { TemporalCache } from './temporal-cache.js';

@Module({
  imports: [CredentialsModule, SignalsModule, WorkQueueModule],
  providers: [TemporalAnswers, TemporalCache],
  exports: [TemporalCache],
})
export class TemporalCacheModule {}
