import { Module } from '@nestjs/common';
import { WakeUps } from './wake-ups.js';
import { WorkQueue } from './work-queue.js';

@Module({ providers: [WorkQueue, WakeUps], exports: [WorkQueue, WakeUps] })
export class WorkQueueModule {}
