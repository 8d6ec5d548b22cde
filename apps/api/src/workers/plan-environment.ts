import { ForbiddenException, Inject, Injectable, ServiceUnavailableException } from '@nestjs/common';
import { type JsonObject, Kinds, type ProposedTemplate, TemplateSpec, type TypeMeta } from '#contracts';
import { digestOf, typeOf } from '#domain';
import { messageOf } from '#platform';
import { type KindSupport, type TemplateEnvironment, validateTemplate } from '#templates';
import type { Caller } from '../access/caller.js';
import { Cluster } from '../cluster.js';
import { type ApiOptions, OPTIONS } from '../options.js';

const READY: KindSupport = { state: 'ready' };

/** Reads from the cluster what proposed templates are judged by. */
@Injectable()
export class PlanEnvironment {
  constructor(
    private readonly cluster: Cluster,
    @Inject(OPTIONS) private readonly options: ApiOptions,
  ) {}

  async read(caller: Caller, namespace: string, manifests: ProposedTemplate[]): Promise<TemplateEnvironment> {
    const { allowedKinds } = this.options;
    const supports = new Map<string, KindSupport>();
    const sources = new Map<string, JsonObject | null>();
    for (const manifest of manifests) {
      const spec = TemplateSpec.safeParse(manifest.spec).data;
      if (!spec || validateTemplate(spec, allowedKinds).length > 0) continue;
      const type = typeOf(spec.template);
      if (!supports.has(digestOf(type))) supports.set(digestOf(type), await this.support(type));
      for (const { configMapRef, configMapKeyRef } of spec.valuesFrom ?? []) {
        const name = (configMapRef ?? configMapKeyRef)?.name;
        if (name && !sources.has(name)) sources.set(name, await this.source(caller, namespace, name));
      }
    }
    return {
      allowedKinds,
      support: (type) => supports.get(digestOf(type)) ?? READY,
      configMap: (name) => sources.get(name) ?? null,
    };
  }

  /** Where there is no cluster to ask, a kind is taken to be installed. */
  private async support(type: TypeMeta): Promise<KindSupport> {
    if (this.options.auth === 'none' && !this.options.kubeconfig) return READY;
    try {
      const kind = await this.cluster.find(type);
      if (!kind) return { state: 'not-installed' };
      return kind.namespaced ? READY : { state: 'cluster-scoped' };
    } catch {
      return READY;
    }
  }

  /** It is read with the API's own credentials, so the caller's right comes first. */
  private async source(caller: Caller, namespace: string, name: string): Promise<JsonObject | null> {
    if (!(await caller.mayGet(namespace, Kinds.ConfigMap, name))) {
      throw new ForbiddenException(`You may not get the ConfigMap ${name}, which valuesFrom names.`);
    }
    try {
      return (await this.cluster.connect().get({ kind: Kinds.ConfigMap, namespace, name })) ?? null;
    } catch (error) {
      throw new ServiceUnavailableException(`The ConfigMap ${name} cannot be read: ${messageOf(error)}`);
    }
  }
}
