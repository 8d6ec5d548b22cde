/** What Slipway refuses at once. docs/templates.md and docs/config-maps.md state these. */
export const LIMITS = {
  /** Of `spec.template` as JSON. A ConfigMap is held to `contentBytes` instead. */
  templateBytes: 256 * 1024,
  /** Of maps and lists, in a template, a pod template or a YAML source. */
  nesting: 32,
  templatesPerWorker: 50,
  /** Of a ConfigMap's keys and values: Kubernetes' own limit. */
  contentBytes: 1024 * 1024,
  /** Of a YAML source, with its aliases expanded. */
  yamlNodes: 100_000,
} as const;
