import { stringify } from 'yaml';
import type { JsonObject } from '#contracts';

/** For kubectl, which reads YAML 1.1 and some of 1.2: text that either would take for something else is quoted. */
export function toYaml(objects: readonly JsonObject[]): string {
  const style = { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  return objects.map((object) => `---\n${stringify(object, style)}`).join('');
}
