import { Injectable } from '@nestjs/common';
import { type Link, parseKey, type WorkerProblem } from '#contracts';
import type { Answer, Answers, Question } from '#domain';
import { messageOf } from '#platform';
import { type DeploymentHint, TemporalError, TemporalPool, type TemporalReader } from '#temporal';
import { Endpoints } from '../credentials/endpoints.js';
import { SecretProblem } from '../credentials/secrets.js';

export type AnyAnswer = Answer<Answers[Question['about']]>;

function read(
  reader: TemporalReader,
  deployment: string,
  question: Question,
): Promise<Answers[Question['about']]> {
  switch (question.about) {
    case 'deployment':
      return reader.describeDeployment(deployment);
    case 'version':
      return reader.describeVersion(deployment, question.buildID);
    case 'pollers':
      return reader.pollers(deployment, question.buildID);
    case 'pinned':
      return reader.countPinned(deployment, question.buildIDs, question.except);
    case 'gate':
      return reader.describeGate(question.workflowID);
  }
}

function problemOf(error: unknown, { connection, temporalNamespace }: Link): WorkerProblem {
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
  async answer(key: string, question: Question): Promise<AnyAnswer> {
    try {
      return { value: await read(await this.reader(key, question.link), key, question) };
    } catch (error) {
      return { problem: problemOf(error, question.link) };
    }
  }

  async list(key: string, link: Link): Promise<Map<string, DeploymentHint>> {
    return (await this.reader(key, link)).listDeployments();
  }

  private async reader(key: string, link: Link): Promise<TemporalReader> {
    return this.pool.reader(await this.endpoints.resolve(parseKey(key).namespace, link));
  }
}
