import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';

const ORDERS_A_SECOND = 4;

/** Places orders for as long as `scene` takes. */
export async function withOrders<T>(temporal: Client, scene: () => Promise<T>): Promise<T> {
  const over = new AbortController();
  async function placeOrders(): Promise<void> {
    while (!over.signal.aborted) {
      await temporal.workflow.start('order', { taskQueue: 'orders', workflowId: `order-${randomUUID()}` });
      await sleep(1000 / ORDERS_A_SECOND);
    }
  }
  const [result] = await Promise.all([scene().finally(() => over.abort()), placeOrders()]);
  return result;
}
