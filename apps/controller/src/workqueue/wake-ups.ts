import { Injectable } from '@nestjs/common';
import type { WorkQueue } from './work-queue.js';

/** How what outlives an election makes a key due. On a replica that is not the leader, nothing is. */
@Injectable()
export class WakeUps {
  queue: WorkQueue | undefined;
}
