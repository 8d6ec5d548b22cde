import { Injectable } from '@nestjs/common';
import { parseKey, type TemporalEndpoint, type WorkerProblem } from '#contracts';
import type { Answer, Answers, Question } from '#domain';
import { messageOf } from '#platform';
import { type DeploymentHint, TemporalError, TemporalPool, type TemporalReader } from '#temporal';
import { Endpoints } from '../credentials/endpoints.js';
import { SecretProblem } from '../credentials/secrets.js';

export type AnyAnswer = Answer<Answers[Question['about']]>;

function ask(
  reader: TemporalReader,
  deployment: string,
  question: Question,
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
  }
}

function problemOf(error: unknown, { connection, temporalNamespace }: TemporalEndpoint): WorkerProblem {
  if (error instanceof SecretProblem) return { reason: 'AuthSecretInvalid', message: `${error.message}.` };
  return {
    reason: error instanceof TemporalError ? 'TemporalStateFetchFailed' : 'TemporalClientCreationFailed',
    message: `Cannot read namespace ${temporalNamespace} at ${connection.hostPort}: ${messageOf(error)}`,
  };
}

/** Puts the rules' questions to Temporal, with the worker's own credentials. */
@Injectable()
export class TemporalAnswers {
  constructor(
    private readonly endpoints: Endpoints,
    private readonly pool: TemporalPool,
  ) {}

  /** A failure is an answer too. */
  async answer(key: string, question: Question, sent: () => void): Promise<AnyAnswer> {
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
