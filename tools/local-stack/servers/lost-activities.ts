import type { Connection } from '@temporalio/client';

// Temporal gives itself one second to record that an activity has started. On a busy machine it can record the start
// and still miss that deadline. No worker then has the task, the second offer of it is dropped as a duplicate, and
// the activity waits out its timeout. Routing writes and drainage are made of such activities, and theirs is a minute.

export const LOST_TASK_CONFIG = {
  // Logs the dropped offer, which is the only sign of the loss.
  'system.logAllReqErrors': true,
  // A workflow task that is lost in the same way holds up reads of its deployment, which Slipway gives 5 s.
  'history.defaultWorkflowTaskTimeout': '3s',
};

const DROPPED_OFFER =
  /operation=RecordActivityTaskStarted wf-namespace=(\S+) grpc_code=AlreadyExists wf-id=(temporal-sys-\S+)/;

export interface SystemWorkflow {
  namespace: string;
  workflowId: string;
}

/** The workflow of Temporal's own that has lost an activity, if this line of the server's log tells of one. */
export function lossIn(line: string): SystemWorkflow | undefined {
  const [, namespace, workflowId] = DROPPED_OFFER.exec(line) ?? [];
  return namespace && workflowId ? { namespace, workflowId } : undefined;
}

/** Fails the workflow's started activities, so that Temporal retries them now, as it would after the timeout. */
export async function retryStartedActivities(
  { workflowService }: Pick<Connection, 'workflowService'>,
  { namespace, workflowId }: SystemWorkflow,
): Promise<void> {
  const { pendingActivities } = await workflowService.describeWorkflowExecution({
    namespace,
    execution: { workflowId },
  });
  const failure = { message: 'No worker got the task', applicationFailureInfo: {} };
  for (const { activityId, lastStartedTime } of pendingActivities) {
    if (lastStartedTime)
      await workflowService.respondActivityTaskFailedById({ namespace, workflowId, activityId, failure });
  }
}
