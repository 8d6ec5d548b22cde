import { type CommandRequest, Kinds, type KubeObject, stringAt, type WorkerPath } from '#contracts';
import type { KubeClient } from './client.js';

const SELF_REVIEW = {
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'SelfSubjectReview',
  plural: 'selfsubjectreviews',
  namespaced: false,
};

/** Creates a WorkerCommand in the name of whoever the client's credentials are of. */
export async function createCommand(
  kube: KubeClient,
  { namespace, name }: WorkerPath,
  request: CommandRequest,
): Promise<KubeObject> {
  const review = await kube.create({ kind: SELF_REVIEW }, {});
  const { apiVersion, kind } = Kinds.WorkerCommand;
  return kube.create(
    { kind: Kinds.WorkerCommand, namespace },
    {
      apiVersion,
      kind,
      metadata: { generateName: `${name}-${request.action.toLowerCase()}-` },
      spec: {
        ...request,
        workerDeploymentRef: { name },
        requestedBy: stringAt(review, 'status', 'userInfo', 'username'),
      },
    },
  );
}
