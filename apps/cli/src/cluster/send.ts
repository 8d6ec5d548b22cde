import { type CommandAction, CommandStatus, Kinds, stringAt } from '#contracts';
import { createCommand, hasStatus } from '#kube';
import { textLines } from '../client/output.js';
import { printable } from '../client/table.js';
import { type ClusterOptions, ClusterWorker } from './worker.js';

export interface SendOptions extends ClusterOptions {
  build?: string;
  reason?: string;
  full?: boolean;
  to?: string;
  query?: string;
  limit?: number;
  dryRun?: boolean;
}

async function targetOf(worker: ClusterWorker): Promise<string> {
  const { status } = await worker.get();
  // While the spec is invalid, only the rollout names a build.
  const buildID = stringAt(status, 'targetVersion', 'buildID') ?? stringAt(status, 'rollout', 'buildID');
  if (!buildID) throw new Error(`${worker.path.name} has no target build yet; name one with --build`);
  return buildID;
}

/** Creates a command, and waits for the controller's word on it. */
export async function send(action: CommandAction, text: string, options: SendOptions): Promise<void> {
  const worker = new ClusterWorker(text, options);
  const { kube, path } = worker;
  const {
    build: buildID = await targetOf(worker),
    reason,
    full,
    to: toBuildID,
    query,
    limit,
    dryRun,
  } = options;
  const request = { action, buildID, reason, full, toBuildID, query, limit, dryRun };
  const { metadata } = await createCommand(kube, path, request).catch((error: unknown) => {
    if (!hasStatus(error, 404) || error.message.startsWith('namespaces ')) throw error;
    throw new Error(
      'the cluster has no WorkerCommand kind; run "slipway crds | kubectl apply --server-side -f -"',
    );
  });

  let status: CommandStatus | undefined;
  const isFinished = await worker.poll(async () => {
    const command = await kube.get({
      kind: Kinds.WorkerCommand,
      namespace: path.namespace,
      name: metadata.name,
    });
    status = CommandStatus.safeParse(command?.status).data;
    return !command || status?.phase === 'Done' || status?.phase === 'Rejected' || undefined;
  });
  const message = printable(status?.message ?? 'Is the controller running?');
  if (!isFinished)
    throw new Error(
      `${metadata.name} is still pending, and may yet take effect unless you delete it. ${message}`,
    );
  if (!status) throw new Error(`${metadata.name} was deleted before it had ended`);
  if (status.phase === 'Rejected') throw new Error(`${metadata.name} was rejected: ${message}`);
  process.stdout.write(textLines([message]));
  if (status.failed) throw new Error(`${status.failed} could not be moved`);
}
