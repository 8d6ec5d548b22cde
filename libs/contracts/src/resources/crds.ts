import { z } from 'zod';
import { isObject, type JsonObject, without } from '../json.js';
import { groupOf } from '../kubernetes.js';
import { type ApiKind, Kinds, type Mode } from '../names.js';
import { CommandSpec, CommandStatus } from './command.js';
import type { Rule } from './common.js';
import { ConnectionSpec } from './connection.js';
import { ServiceTemplateBody, TemplateSpec, TemplateStatus } from './template.js';
import { WorkerStatus } from './worker-status.js';
import { WorkerSpec } from './worker.js';

type Column = [name: string, jsonPath: string, type?: string];

interface Definition {
  fields: Record<string, z.ZodType>;
  shortNames?: string[];
  columns?: Column[];
  rules?: Pick<Rule<never>, 'cel' | 'message'>[];
}

const READY: Column[] = [
  ['Ready', '.status.conditions[?(@.type=="Ready")].status'],
  ['Reason', '.status.conditions[?(@.type=="Ready")].reason'],
];

const worker: Definition = {
  fields: { spec: WorkerSpec, status: WorkerStatus.optional() },
  shortNames: ['wd', 'wdeployment'],
  columns: [
    ['Current', '.status.currentVersion.buildID'],
    ['Target', '.status.targetVersion.buildID'],
    ['Ramp %', '.status.targetVersion.rampPercentage', 'number'],
    ...READY,
    ['Phase', '.status.rollout.phase'],
    ['Step', '.status.rollout.step', 'integer'],
    ['Checks', '.status.rollout.checksSummary'],
  ],
  rules: [
    { cel: 'size(self.metadata.name) <= 63', message: 'name cannot be more than 63 characters' },
    { cel: "!self.metadata.name.contains('.')", message: 'name cannot contain a dot' },
  ],
};

const connection: Definition = {
  fields: { spec: ConnectionSpec, status: z.object({}).optional() },
  columns: [['Host', '.spec.hostPort']],
};

const template: Definition = {
  fields: { spec: TemplateSpec, status: TemplateStatus.optional() },
  columns: [
    ['Worker', '.spec.workerDeploymentRef.name'],
    ['Kind', '.spec.template.kind'],
    ['Statuses', '.spec.versionStatuses'],
    ...READY,
  ],
};

const command: Definition = {
  fields: { spec: CommandSpec, status: CommandStatus.default({ phase: 'Pending' }) },
  shortNames: ['wcmd'],
  columns: [
    ['Worker', '.spec.workerDeploymentRef.name'],
    ['Action', '.spec.action'],
    ['Build', '.spec.buildID'],
    ['By', '.spec.requestedBy'],
    ['Phase', '.status.phase'],
    ['Message', '.status.message'],
  ],
};

/** Turns Zod's JSON Schema into the structural dialect that Kubernetes takes. */
function structural(schema: JsonObject): JsonObject {
  const { properties, items, additionalProperties } = schema;
  const node = without(schema, '$schema', 'propertyNames', 'properties', 'additionalProperties');
  const open = isObject(additionalProperties) && Object.keys(additionalProperties).length === 0;
  if (open || node.type === undefined) node['x-kubernetes-preserve-unknown-fields'] = true;
  else if (isObject(additionalProperties)) node.additionalProperties = structural(additionalProperties);
  if (isObject(items)) node.items = structural(items);
  if (isObject(properties) && Object.keys(properties).length > 0) {
    node.properties = Object.fromEntries(
      Object.entries(properties).map(([name, child]) => [name, isObject(child) ? structural(child) : child]),
    );
  }
  if (node.type === 'integer') {
    const wide = node.maximum === Number.MAX_SAFE_INTEGER;
    return wide ? { ...without(node, 'minimum', 'maximum'), format: 'int64' } : { ...node, format: 'int32' };
  }
  return node;
}

function define(type: ApiKind, { fields, shortNames, columns = [], rules }: Definition): JsonObject {
  const group = groupOf(type.apiVersion);
  const root = z.object({
    apiVersion: z.string().optional(),
    kind: z.string().optional(),
    metadata: z.object({}).optional(),
    ...fields,
  });
  const validations = rules?.map(({ cel, message }) => ({ rule: cel, message }));
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${type.plural}.${group}` },
    spec: {
      group,
      scope: type.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind: type.kind,
        listKind: `${type.kind}List`,
        plural: type.plural,
        singular: type.kind.toLowerCase(),
        ...(shortNames && { shortNames }),
      },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          ...(fields.status && { subresources: { status: {} } }),
          additionalPrinterColumns: [...columns, ['Age', '.metadata.creationTimestamp', 'date']].map(
            ([name, jsonPath, columnType = 'string']) => ({ name, type: columnType, jsonPath }),
          ),
          schema: {
            openAPIV3Schema: {
              ...structural(z.toJSONSchema(root, { io: 'input' })),
              ...(validations && { 'x-kubernetes-validations': validations }),
            },
          },
        },
      ],
    },
  };
}

export function customResourceDefinitions(mode: Mode): JsonObject[] {
  const own = [
    define(Kinds.BuildResourceTemplate, { ...template, shortNames: ['brt'] }),
    define(Kinds.WorkerCommand, command),
  ];
  if (mode === 'companion') return own;
  return [
    define(Kinds.WorkerDeployment, worker),
    define(Kinds.Connection, connection),
    define(Kinds.ClusterConnection, connection),
    define(Kinds.WorkerResourceTemplate, { ...template, shortNames: ['wrt'] }),
    ...own,
    define(Kinds.ServiceTemplate, { fields: { template: ServiceTemplateBody } }),
  ];
}
