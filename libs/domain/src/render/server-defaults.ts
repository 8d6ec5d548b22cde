import { isObject, type JsonObject, stringAt, without } from '#contracts';
import { rewrite, shapeOf } from '../data/tree.js';
import { meansNothing } from './canonical-pod.js';
import { parseImage } from './image.js';

/** What the API server fills into a pod template, and the zero values that it leaves out, by end of path. */
const DEFAULTS: [shape: RegExp, value: unknown][] = [
  [/^spec\.restartPolicy$/, 'Always'],
  [/^spec\.dnsPolicy$/, 'ClusterFirst'],
  [/^spec\.schedulerName$/, 'default-scheduler'],
  [/^spec\.terminationGracePeriodSeconds$/, 30],
  [/^spec\.host(Network|PID|IPC)$/, false],
  [/\.terminationMessagePath$/, '/dev/termination-log'],
  [/\.terminationMessagePolicy$/, 'File'],
  [/\.ports\.\*\.protocol$/, 'TCP'],
  [/\.ports\.\*\.hostPort$/, 0],
  [/\.(readOnly|stdin|stdinOnce|tty)$/, false],
  [/Probe\.initialDelaySeconds$/, 0],
  [/Probe\.(timeoutSeconds|successThreshold)$/, 1],
  [/Probe\.periodSeconds$/, 10],
  [/Probe\.failureThreshold$/, 3],
  [/\.httpGet\.scheme$/, 'HTTP'],
  [/\.httpGet\.path$/, '/'],
  [/\.fieldRef\.apiVersion$/, 'v1'],
  [/\.resourceFieldRef\.divisor$/, '0'],
  [/\.(configMap|secret|downwardAPI|projected)\.defaultMode$/, 0o644],
  [/\.serviceAccountToken\.expirationSeconds$/, 3600],
  [/\.volumeClaimTemplate\.spec\.volumeMode$/, 'Filesystem'],
];

/** In these maps an empty string is a value. */
const FREE_MAPS = new Set(['labels', 'annotations', 'nodeSelector', 'matchLabels', 'volumeAttributes']);

function withoutDefaultPullPolicy(container: JsonObject): JsonObject {
  const { tag, digest } = parseImage(stringAt(container, 'image') ?? '');
  const policy = tag === 'latest' || (!tag && !digest) ? 'Always' : 'IfNotPresent';
  return container.imagePullPolicy === policy ? without(container, 'imagePullPolicy') : container;
}

/** The server mirrors `serviceAccountName` and its older spelling into each other. */
function withOneServiceAccount(spec: JsonObject): JsonObject {
  const name = spec.serviceAccountName ?? spec.serviceAccount;
  return name === undefined ? spec : { ...without(spec, 'serviceAccount'), serviceAccountName: name };
}

/** A pod template as it was written, give or take defaults that were spelled out. */
export function withoutServerDefaults(template: JsonObject): JsonObject {
  return rewrite(template, (value, path) => {
    const shape = shapeOf(path);
    if (meansNothing(value, path)) return undefined;
    if (value === '' && !FREE_MAPS.has(String(path.at(-2)))) return undefined;
    if (!isObject(value)) {
      return DEFAULTS.some(([at, known]) => known === value && at.test(shape)) ? undefined : value;
    }
    if (shape === 'spec') return withOneServiceAccount(value);
    if (shape === 'spec.volumes.*' && Object.keys(value).length === 1) return { ...value, emptyDir: {} };
    return /^spec\.(initC|c)ontainers\.\*$/.test(shape) ? withoutDefaultPullPolicy(value) : value;
  });
}
