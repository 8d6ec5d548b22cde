import { Injectable } from '@nestjs/common';
import { parseKey, type TemporalEndpoint, type WorkerProblem } from '#contracts';
import type { Answer, Answers, Question, TemporalQuestion } from '#domain';
import { messageOf } from '#platform';
import { type DeploymentHint, TemporalError, TemporalPool, type TemporalReader } from '#temporal';
import { Endpoints } from '../credentials/endpoints.js';
import { SecretProblem } from '../credentials/secrets.js';
import { Pods } from '../signals/pods.js';
import { Prometheus } from '../signals/prometheus.js';

export type AnyAnswer = Answer<Answers[Question['about']]>;

function ask(
  reader: TemporalReader,
  deployment: string,
  question: TemporalQuestion,
  sent: () => void,
): Promise<Answers[Question['about']]> {
  switch (question.about) {
    case 'deployment':
      return reader.describeDeployment(deployment, sent);
    case 'version':
      return reader.describeVersion(deployment, question.buildID, sent);
    case 'pollers':
      return reader.pollers(deployment, question.buildID, sent);
    case 'pinned':
      return reader.countPinned(deployment, question.buildID, question.except ?? [], sent);
    case 'gate':
      return reader.describeGate(question.workflowID, sent);
    case 'heartbeats':
      return reader.heartbeats.now(deployment, question.buildIDs, sent);
    case 'workflows':
      return reader.outcomes.workflows(deployment, question.buildIDs, question, sent);
    case 'census':
      return reader.pinnedWork.census(deployment, question.buildID);
    case 'demand':
      return reader.demand(deployment, question.buildID, sent);
    case 'workers':
      return reader.heartbeats.atLeisure(deployment, question.buildID, sent);
    case 'matches':
      return reader.pinnedWork.matches(deployment, question);
    case 'batch':
      return reader.pinnedWork.batch(deployment, question);
  }
}

function problemOf(error: unknown, { connection, temporalNamespace }: TemporalEndpoint): WorkerProblem {
  if (error instanceof SecretProblem) return { reason: 'AuthSecretInvalid', message: `${error.message}.` };
  return {
    reason: error instanceof TemporalError ? 'TemporalStateFetchFailed' : 'TemporalClientCreationFailed',
    message: `Cannot read namespace ${temporalNamespace} at ${connection.hostPort}: ${messageOf(error)}`,
  };
}

/** Puts the rules' questions to their sources: to Temporal with the worker's own credentials. */
@Injectable()
export class TemporalAnswers {
  constructor(
    private readonly endpoints: Endpoints,
    private readonly pool: TemporalPool,
    private readonly pods: Pods,
    private readonly prometheus: Prometheus,
  ) {}

  /** A failure is an answer too. */
  async answer(key: string, question: Question, sent: () => void): Promise<AnyAnswer> {
    if (question.about === 'pods') return { value: await this.pods.read(key, question.buildID) };
    if (question.about === 'metric') return { value: await this.prometheus.query(question.query) };
    try {
      return { value: await ask(await this.reader(key, question.endpoint), key, question, sent) };
    } catch (error) {
      return { problem: problemOf(error, question.endpoint) };
    }
  }

  async list(key: string, endpoint: TemporalEndpoint): Promise<Map<string, DeploymentHint>> {
    return (await this.reader(key, endpoint)).listDeployments();
  }

  private async reader(key: string, endpoint: TemporalEndpoint): Promise<TemporalReader> {
    return this.pool.reader(await this.endpoints.resolve(parseKey(key).namespace, endpoint));
  }
}
