import { defaultPayloadConverter } from '@temporalio/common';
import proto, { type temporal } from '@temporalio/proto';

type Task = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;
type Command = temporal.api.command.v1.ICommand;

const { CommandType } = proto.temporal.api.enums.v1;

/** A light poller's answer to a query, and the result of each workflow that it completes. */
export function buildIdPayloads(buildId: string): temporal.api.common.v1.IPayloads {
  return { payloads: [defaultPayloadConverter.toPayload(buildId)] };
}

/** `park` runs until it is signalled `finish`, `fail` fails, and any other workflow completes at once. */
export function commandsFor(task: Task, buildId: string): Command[] {
  const type = task.workflowType?.name;
  const events = task.history?.events ?? [];
  if (type === 'fail') {
    const failure = { message: 'Failed as asked', applicationFailureInfo: { nonRetryable: true } };
    return [
      {
        commandType: CommandType.COMMAND_TYPE_FAIL_WORKFLOW_EXECUTION,
        failWorkflowExecutionCommandAttributes: { failure },
      },
    ];
  }
  if (events.some((event) => event.workflowExecutionCancelRequestedEventAttributes)) {
    return [
      {
        commandType: CommandType.COMMAND_TYPE_CANCEL_WORKFLOW_EXECUTION,
        cancelWorkflowExecutionCommandAttributes: {},
      },
    ];
  }
  const finished = events.some(
    (event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'finish',
  );
  if (type === 'park' && !finished) return [];
  return [
    {
      commandType: CommandType.COMMAND_TYPE_COMPLETE_WORKFLOW_EXECUTION,
      completeWorkflowExecutionCommandAttributes: { result: buildIdPayloads(buildId) },
    },
  ];
}
