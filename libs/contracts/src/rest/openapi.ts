import { z } from 'zod';
import { Change } from '../events/action.js';
import { Actor, Warning } from '../events/facts.js';
import { type JsonObject, without } from '../json.js';
import { ResourceRef } from '../kubernetes.js';
import { CheckResult } from '../resources/analysis.js';
import { CommandObject } from '../resources/command.js';
import { RolloutStatus } from '../resources/worker-status.js';
import { CommandRequest, PlanRequest, WorkerPath } from './requests.js';
import * as responses from './responses.js';
import { type Route, ROUTES } from './routes.js';

export type JsonSchema = z.core.JSONSchema.BaseSchema;
export type Content = Record<string, { schema: JsonSchema }>;

export interface OpenApiParameter {
  name: string;
  in: 'path' | 'query' | 'header';
  required: boolean;
  description?: string;
  schema: JsonSchema;
}

export interface OpenApiOperation {
  operationId: string;
  summary: string;
  parameters: OpenApiParameter[];
  requestBody?: { required: true; content: Content };
  responses: Record<string, { description: string; content: Content }>;
}

export interface OpenApiDocument {
  openapi: string;
  info: { title: string; version: string };
  security: JsonObject[];
  paths: Record<string, Record<string, OpenApiOperation>>;
  components: { schemas: Record<string, JsonSchema>; securitySchemes: JsonObject };
}

const NAMED: Record<string, z.ZodType> = {
  WorkerPage: responses.WorkerPage,
  Worker: responses.WorkerView,
  Version: responses.VersionView,
  PinnedWork: responses.PinnedWork,
  Copy: responses.CopyView,
  Rollout: RolloutStatus,
  Check: CheckResult,
  EventPage: responses.EventPage,
  Event: responses.EventView,
  AuditPage: responses.AuditPage,
  AuditEntry: responses.AuditEntry,
  Explanation: responses.Explanation,
  ExplainItem: responses.ExplainItem,
  PlanRequest,
  Plan: responses.Plan,
  PlanItem: responses.PlanItem,
  Usage: responses.Usage,
  UsageItem: responses.UsageItem,
  CommandRequest,
  Command: CommandObject,
  CommandList: responses.CommandList,
  Actor,
  Change,
  Resource: ResourceRef,
  Warning,
  Problem: responses.Problem,
};

const uri = (name: string): string => `#/components/schemas/${name}`;

function components(): Record<string, JsonSchema> {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED)) registry.add(schema, { id });
  // As input, objects stay open, so that a later release may add fields.
  const { schemas } = z.toJSONSchema(registry, { uri, io: 'input' });
  return Object.fromEntries(
    Object.entries(schemas).map(([id, schema]) => [
      id,
      without(schema, '$id', '$schema', 'x-kubernetes-validations'),
    ]),
  );
}

function content(schema: z.ZodType, type = 'application/json'): Content {
  const name = Object.keys(NAMED).find((id) => NAMED[id] === schema);
  if (!name) throw new Error('a route has a schema without a name');
  return { [type]: { schema: { $ref: uri(name) } } };
}

function parameters(object: z.ZodObject, place: 'path' | 'query'): OpenApiParameter[] {
  const { properties = {} } = z.toJSONSchema(object, { io: 'input' });
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...schema } = property as JsonSchema;
    return { name, in: place, required: place === 'path', description, schema };
  });
}

function operation(operationId: string, route: Route): OpenApiOperation {
  const headers = Object.entries(route.headers ?? {}).map(([name, description]): OpenApiParameter => ({
    name,
    in: 'header',
    required: false,
    description,
    schema: { type: 'string' },
  }));
  const streams: Content = Object.fromEntries(
    Object.entries(route.streams ?? {}).map(([type, description]) => [
      type,
      { schema: { type: 'string', description } },
    ]),
  );
  return {
    operationId,
    summary: route.summary,
    parameters: [
      ...(route.path.includes('{') ? parameters(WorkerPath, 'path') : []),
      ...parameters(route.query, 'query'),
      ...headers,
    ],
    ...(route.body && { requestBody: { required: true, content: content(route.body) } }),
    responses: {
      [route.status ?? 200]: {
        description: route.status ? 'Created' : 'OK',
        content: { ...(route.response && content(route.response)), ...streams },
      },
      default: {
        description: 'An RFC 9457 problem',
        content: content(responses.Problem, 'application/problem+json'),
      },
    },
  };
}

export function openApiDocument(version: string): OpenApiDocument {
  const paths: OpenApiDocument['paths'] = {};
  for (const [id, route] of Object.entries(ROUTES))
    paths[route.path] = { ...paths[route.path], [route.method]: operation(id, route) };
  return {
    openapi: '3.1.0',
    info: { title: 'Slipway API', version },
    security: [{ kubernetes: [] }],
    paths,
    components: {
      schemas: components(),
      securitySchemes: {
        kubernetes: { type: 'http', scheme: 'bearer', description: 'A token that the cluster accepts.' },
      },
    },
  };
}
