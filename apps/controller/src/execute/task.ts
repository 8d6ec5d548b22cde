import type { JsonObject } from '#contracts';
import type { OpenIntent } from '#domain';

/** One intent in an executor's hands. */
export interface Task {
  key: string;
  namespace: string;
  intent: OpenIntent;
  /** The body that its operation refers to; empty when it has none. */
  body: JsonObject;
  /** Throws unless the write may still be made. */
  check(this: void): void;
}
