import type { temporal } from '@temporalio/proto';
import { RETRY_MEMO } from './convert.js';
import { isKind, orNull } from './errors.js';
import type { Session } from './session.js';

export interface GateStart {
  buildID: string;
  workflowID: string;
  workflowType: string;
  taskQueue: string;
  input?: { data: Buffer; encoding: string; messageType?: string };
  retry: string | null;
  /** A run of this ID has failed, and is to be followed by another. */
  again: boolean;
  /** A run of this ID gives way, even one that has completed or still runs. */
  replaces: boolean;
  /** Temporal starts one run for each of these, however often it is asked. */
  requestID: string;
}

const ALLOW_DUPLICATE = 1;
const ALLOW_DUPLICATE_FAILED_ONLY = 2;
const REJECT_DUPLICATE = 3;
const TERMINATE_EXISTING = 3;
const PINNED = 1;

const token = (base64: string): Buffer => Buffer.from(base64, 'base64');

export function pinnedOverride(
  deploymentName: string,
  buildId: string,
): temporal.api.workflow.v1.IVersioningOverride {
  return { pinned: { behavior: PINNED, version: { deploymentName, buildId } } };
}

/** The writes to one Temporal deployment. */
export class TemporalWriter {
  private readonly target: { namespace: string; deploymentName: string; identity: string };

  constructor(
    private readonly session: Session,
    deploymentName: string,
    identity: string,
  ) {
    this.target = { namespace: session.namespace, deploymentName, identity };
  }

  /** Gives the conflict token for the write that follows. */
  async claim(conflictToken: string): Promise<string> {
    const request = { ...this.target, self: true, conflictToken: token(conflictToken) };
    const answer = await this.session.write('SetWorkerDeploymentManager', (s) =>
      s.setWorkerDeploymentManager(request),
    );
    return Buffer.from(answer.conflictToken).toString('base64');
  }

  async release(conflictToken: string): Promise<void> {
    const request = { ...this.target, managerIdentity: '', conflictToken: token(conflictToken) };
    await this.session.write('SetWorkerDeploymentManager', (s) => s.setWorkerDeploymentManager(request));
  }

  async setCurrent(buildID: string | null, conflictToken: string): Promise<void> {
    const request = this.routing(buildID, conflictToken);
    await this.session.write('SetWorkerDeploymentCurrentVersion', (s) =>
      s.setWorkerDeploymentCurrentVersion(request),
    );
  }

  async setRamp(buildID: string | null, percentage: number, conflictToken: string): Promise<void> {
    const request = { ...this.routing(buildID, conflictToken), percentage };
    await this.session.write('SetWorkerDeploymentRampingVersion', (s) =>
      s.setWorkerDeploymentRampingVersion(request),
    );
  }

  async deleteVersion(buildId: string, skipDrainage: boolean): Promise<void> {
    const { namespace, deploymentName, identity } = this.target;
    const request = { namespace, identity, skipDrainage, deploymentVersion: { deploymentName, buildId } };
    await orNull(
      this.session.write('DeleteWorkerDeploymentVersion', (s) => s.deleteWorkerDeploymentVersion(request)),
    );
  }

  async deleteDeployment(): Promise<void> {
    await orNull(this.session.write('DeleteWorkerDeployment', (s) => s.deleteWorkerDeployment(this.target)));
  }

  async startGate({
    buildID,
    workflowID,
    workflowType,
    taskQueue,
    input,
    retry,
    again,
    replaces,
    requestID,
  }: GateStart): Promise<void> {
    const { namespace, deploymentName, identity } = this.target;
    const payload = ({
      data,
      encoding,
      messageType,
    }: NonNullable<GateStart['input']>): { data: Buffer; metadata: Record<string, Buffer> } => ({
      data,
      metadata: {
        encoding: Buffer.from(encoding),
        ...(messageType && { messageType: Buffer.from(messageType) }),
      },
    });
    const request = {
      namespace,
      identity,
      requestId: requestID,
      workflowId: workflowID,
      workflowType: { name: workflowType },
      taskQueue: { name: taskQueue },
      input: input && { payloads: [payload(input)] },
      memo:
        retry === null
          ? undefined
          : { fields: { [RETRY_MEMO]: payload({ data: Buffer.from(retry), encoding: 'binary/plain' }) } },
      workflowIdReusePolicy: again ? ALLOW_DUPLICATE_FAILED_ONLY : REJECT_DUPLICATE,
      ...(replaces && {
        workflowIdReusePolicy: ALLOW_DUPLICATE,
        workflowIdConflictPolicy: TERMINATE_EXISTING,
      }),
      versioningOverride: pinnedOverride(deploymentName, buildID),
    };
    await this.session
      .write('StartWorkflowExecution', (s) => s.startWorkflowExecution(request))
      .catch((error: unknown) => {
        if (!isKind(error, 'already-exists')) throw error;
      });
  }

  /** A build that lacks a busy task queue is refused by the server. Clearing routing has no such check to pass. */
  private routing(
    buildID: string | null,
    conflictToken: string,
  ): typeof this.target & { buildId: string; conflictToken: Buffer; ignoreMissingTaskQueues: boolean } {
    return {
      ...this.target,
      buildId: buildID ?? '',
      conflictToken: token(conflictToken),
      ignoreMissingTaskQueues: buildID === null,
    };
  }
}
