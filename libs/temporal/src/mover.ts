import { toGateRun } from './convert.js';
import { orNull } from './errors.js';
import { isAmong } from './query.js';
import type { Session } from './session.js';
import { type Run, Visibility } from './visibility.js';
import { pinnedOverride } from './writer.js';

const BEHAVIOR_PINNED = 1;

/** Pins workflows of one deployment to another of its versions. */
export class WorkflowMover {
  constructor(
    private readonly session: Session,
    private readonly deploymentName: string,
    private readonly identity: string,
  ) {}

  /** An intent names runs and no workflow, since a workflow's ID is often a customer's. */
  async find(runIDs: readonly string[]): Promise<Run[]> {
    const visibility = new Visibility(this.session, () => this.session.budget.counts.take());
    return (await visibility.list(isAmong('RunId', runIDs), runIDs.length)).runs;
  }

  /** Says whether the run is now pinned to `to`, by this call or an earlier one. `check` comes just before the write. */
  async move({ workflowID, runID }: Run, from: string, to: string, check: () => void): Promise<boolean> {
    const { session, deploymentName, identity } = this;
    const { namespace } = session;
    const execution = { workflowId: workflowID, runId: runID };
    // A list can lag, and only the workflow itself knows which build it is on.
    const described = await orNull(
      session.read(
        'DescribeWorkflowExecution',
        (s) => s.describeWorkflowExecution({ namespace, execution }),
        {},
      ),
    );
    const info = described?.workflowExecutionInfo;
    const { versioningOverride: override, behavior, deploymentVersion } = info?.versioningInfo ?? {};
    const pin = override
      ? override.pinned?.version
      : Number(behavior) === BEHAVIOR_PINNED && deploymentVersion;
    if (!pin || pin.deploymentName !== deploymentName) return false;
    if (pin.buildId !== from || toGateRun(info).status !== 'Running') return pin.buildId === to;

    const request = {
      namespace,
      identity,
      workflowExecution: execution,
      workflowExecutionOptions: { versioningOverride: pinnedOverride(deploymentName, to) },
      updateMask: { paths: ['versioning_override'] },
    };
    check();
    const update = session.write('UpdateWorkflowExecutionOptions', (s) =>
      s.updateWorkflowExecutionOptions(request),
    );
    return (await orNull(update)) !== null;
  }
}
