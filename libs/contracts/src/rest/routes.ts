import type { z } from 'zod';
import { CommandObject } from '../resources/command.js';
import * as requests from './requests.js';
import * as responses from './responses.js';

export interface Route {
  method: 'get' | 'post';
  path: string;
  summary: string;
  query: z.ZodObject;
  headers?: Record<string, string>;
  body?: z.ZodType;
  /** Of a success; 200 by default. */
  status?: 201;
  /** The JSON answer, if there is one. */
  response?: z.ZodType;
  /** What the route streams, by media type. */
  streams?: Record<string, string>;
}

const WORKER = '/v1/namespaces/{namespace}/workers/{name}';

/** The API's controllers are mounted from this table, and its OpenAPI document is made from it. */
export const ROUTES = {
  listWorkers: {
    method: 'get',
    path: '/v1/workers',
    summary: 'Workers with their current and target build, by namespace and name.',
    query: requests.WorkersParameters,
    response: responses.WorkerPage,
  },
  getWorker: {
    method: 'get',
    path: WORKER,
    summary: "A worker's builds and their copies, now or at a past time.",
    query: requests.MomentParameters,
    response: responses.WorkerView,
  },
  listHistory: {
    method: 'get',
    path: `${WORKER}/history`,
    summary: "A worker's events, in recorded order. They outlive the worker.",
    query: requests.HistoryParameters,
    response: responses.EventPage,
  },
  explain: {
    method: 'get',
    path: `${WORKER}/explain`,
    summary: 'What the worker waits for, and whether each template applies to each build.',
    query: requests.MomentParameters,
    response: responses.Explanation,
  },
  plan: {
    method: 'post',
    path: `${WORKER}/plan`,
    summary: 'What would follow from other templates or statuses. It changes nothing.',
    query: requests.NoParameters,
    body: requests.PlanRequest,
    response: responses.Plan,
  },
  createCommand: {
    method: 'post',
    path: `${WORKER}/commands`,
    summary: "Creates a WorkerCommand with the caller's own token. Its status tells later how it went.",
    query: requests.NoParameters,
    body: requests.CommandRequest,
    status: 201,
    response: CommandObject,
  },
  listCommands: {
    method: 'get',
    path: `${WORKER}/commands`,
    summary: "The worker's commands that are pending, or ended in the last 24 hours.",
    query: requests.NoParameters,
    response: responses.CommandList,
  },
  listAudit: {
    method: 'get',
    path: '/v1/audit',
    summary:
      'Every command, and every write to a Kubernetes object or to routing in Temporal, in recorded order.',
    query: requests.AuditParameters,
    response: responses.AuditPage,
    streams: {
      'application/x-ndjson': 'One AuditEntry a line.',
      'text/csv': 'A header, then one row an entry.',
    },
  },
  getUsage: {
    method: 'get',
    path: '/v1/usage',
    summary: "What each build's pods have requested over time, in each status.",
    query: requests.UsageParameters,
    response: responses.Usage,
  },
  streamEvents: {
    method: 'get',
    path: '/v1/events/stream',
    summary: 'Events as they are recorded.',
    query: requests.StreamParameters,
    headers: { 'Last-Event-ID': 'Resume after this event; 0 replays the whole log.' },
    streams: {
      'text/event-stream': 'The data of each message is an Event, and its ID is that of the event.',
    },
  },
} as const satisfies Record<string, Route>;
