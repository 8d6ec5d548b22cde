import { Inject, Injectable, ServiceUnavailableException, UnauthorizedException } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { groupOf, type JsonObject, Kinds, objectAt, type TypeMeta, valueAt } from '#contracts';
import { digestOf, sha256 } from '#domain';
import { FaultLog, LOGGER, type Logger } from '#platform';
import { Cluster } from '../cluster.js';
import { type ApiOptions, OPTIONS } from '../options.js';
import { Access, type Caller } from './caller.js';

const MAX_REMEMBERED = 20_000;
const CONCURRENT_REVIEWS = 16;

/** Leaves every decision to the cluster, and remembers it briefly. Without an answer, nothing is shown. */
@Injectable()
export class KubernetesAccess extends Access {
  private readonly users: LRUCache<string, Promise<JsonObject | undefined>>;
  private readonly verdicts: LRUCache<string, Promise<boolean>>;
  private readonly limit = pLimit(CONCURRENT_REVIEWS);
  private readonly faults: FaultLog;

  constructor(
    private readonly cluster: Cluster,
    @Inject(OPTIONS) options: ApiOptions,
    @Inject(LOGGER) logger: Logger,
  ) {
    super();
    this.users = new LRUCache({ max: MAX_REMEMBERED, ttl: options.authCacheTtl });
    this.verdicts = new LRUCache({ max: MAX_REMEMBERED, ttl: options.authCacheTtl });
    this.faults = new FaultLog(logger, 'reviewing access with Kubernetes');
  }

  async callerOf(authorization: string | undefined): Promise<Caller> {
    const [, token] = /^Bearer +(\S+)$/i.exec(authorization ?? '') ?? [];
    if (!token) throw new UnauthorizedException('A bearer token is required.');
    const key = sha256(token);
    const user = async (): Promise<JsonObject> => {
      const found = await this.remember(this.users, key, () => this.reviewToken(token));
      if (!found) throw new UnauthorizedException('The cluster does not accept this token.');
      return found;
    };
    const mayGet = async (namespace: string | undefined, type: TypeMeta, name?: string): Promise<boolean> => {
      const who = await user();
      const question = digestOf([key, namespace, type.apiVersion, type.kind, name]);
      return this.remember(this.verdicts, question, () => this.reviewAccess(who, namespace, type, name));
    };
    await user();
    return {
      token,
      confirm: () => user().then(() => undefined),
      sees: (namespace) => mayGet(namespace, Kinds.WorkerDeployment),
      mayGet,
    };
  }

  private remember<T>(cache: LRUCache<string, Promise<T>>, key: string, ask: () => Promise<T>): Promise<T> {
    const known = cache.get(key);
    if (known) return known;
    const answer = this.limit(ask).then(
      (value) => {
        this.faults.recovered();
        return value;
      },
      (error: unknown) => {
        cache.delete(key);
        this.faults.failed(error);
        throw new ServiceUnavailableException('Access cannot be checked with Kubernetes.');
      },
    );
    cache.set(key, answer);
    return answer;
  }

  private async reviewToken(token: string): Promise<JsonObject | undefined> {
    const status = await this.review('authentication.k8s.io', 'TokenReview', { token });
    return valueAt(status, 'authenticated') === true ? objectAt(status, 'user') : undefined;
  }

  private async reviewAccess(
    { username, uid, groups, extra }: JsonObject,
    namespace: string | undefined,
    type: TypeMeta,
    name: string | undefined,
  ): Promise<boolean> {
    const served = type === Kinds.WorkerDeployment ? Kinds.WorkerDeployment : await this.cluster.find(type);
    // A kind that is not served has no plural to ask by, which leaves those who may get all of its group.
    const resource = served?.plural ?? '*';
    const resourceAttributes = { verb: 'get', group: groupOf(type.apiVersion), resource, namespace, name };
    const spec = { user: username, uid, groups, extra, resourceAttributes };
    return (
      valueAt(await this.review('authorization.k8s.io', 'SubjectAccessReview', spec), 'allowed') === true
    );
  }

  private async review(group: string, kind: string, spec: JsonObject): Promise<JsonObject | undefined> {
    const apiVersion = `${group}/v1`;
    const collection = { kind: { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: false } };
    return objectAt(await this.cluster.connect().create(collection, { apiVersion, kind, spec }), 'status');
  }
}
