import { Injectable } from '@nestjs/common';
import { Kinds, type OperationOf, stringAt } from '#contracts';
import { digestOf } from '#domain';
import { KubeClient } from '#kube';
import type { TemporalWriter } from '#temporal';
import { SecretProblem, Secrets } from '../credentials/secrets.js';
import { Declined } from './failures.js';
import type { Task } from './task.js';

type GateOperation = OperationOf<'startGate'>;

function isJson(data: Buffer): boolean {
  try {
    JSON.parse(data.toString());
    return true;
  } catch {
    return false;
  }
}

@Injectable()
export class GateStarter {
  constructor(
    private readonly secrets: Secrets,
    private readonly kube: KubeClient,
  ) {}

  async start(writer: TemporalWriter, task: Task, operation: GateOperation): Promise<void> {
    const { workflowType, taskQueue, retry, after, replaces = false, encoding, messageType } = operation;
    const { buildID, resource, id, at } = task.intent;
    const data = await this.gateInput(task, operation);
    if (data && encoding.startsWith('json/') && !isJson(data)) {
      throw new Declined('Refused', `the gate's input is not JSON, which its encoding ${encoding} needs`);
    }
    task.check();
    await writer.startGate({
      buildID: buildID ?? '',
      workflowID: resource.name,
      workflowType,
      taskQueue,
      input: data && { data, encoding, messageType },
      retry,
      again: after !== null,
      replaces,
      requestID: digestOf([task.key, id, at]).slice(0, 32),
    });
  }

  /** Read at the last moment, so that a Secret's content is in no intent. */
  private async gateInput(
    { namespace, body }: Task,
    { input, inputFrom }: GateOperation,
  ): Promise<Buffer | undefined> {
    if (input) return Buffer.from(JSON.stringify(body.input));
    const { secretKeyRef: secret, configMapKeyRef: source } = inputFrom ?? {};
    if (secret) {
      return this.secrets.value(namespace, secret.name, secret.key).catch((error: unknown) => {
        if (!(secret.optional && error instanceof SecretProblem)) throw error;
        return undefined;
      });
    }
    if (!source) return undefined;
    const configMap = await this.kube.get({ kind: Kinds.ConfigMap, namespace, name: source.name });
    const text = stringAt(configMap, 'data', source.key);
    const binary = stringAt(configMap, 'binaryData', source.key);
    if (text !== undefined) return Buffer.from(text);
    if (binary !== undefined) return Buffer.from(binary, 'base64');
    if (source.optional) return undefined;
    throw new Declined(
      'Refused',
      `the gate's input, key ${source.key} of ConfigMap ${source.name}, does not exist`,
    );
  }
}
