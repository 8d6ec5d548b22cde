import { Labels } from '#contracts';
import { sha256 } from '../data/digest.js';

const MAX_NAME = 47;

function dnsSafe(text: string): string {
  return text.replaceAll(/[^a-zA-Z0-9-]+/g, '-').toLowerCase();
}

/** At most 47 characters: a cut prefix, then eight digits of a hash of `identity`. */
function hashedName(prefix: string, identity: string): string {
  const head = dnsSafe(prefix).slice(0, MAX_NAME - 9);
  return `${head.replace(/-+$/, '')}-${sha256(identity).slice(0, 8)}`;
}

/** The official controller's rule, so that a takeover renames nothing. */
export function copyName(worker: string, template: string, buildID: string): string {
  return hashedName(`${worker}-${template}-${buildID}`, worker + template + buildID);
}

export function tetherName(worker: string, uid: string): string {
  return hashedName(`${worker}-tether`, uid);
}

/** `isTaken` says whether a name is another build's: Build IDs that differ in case or punctuation collide. */
export function deploymentName(worker: string, buildID: string, isTaken: (name: string) => boolean): string {
  const plain = dnsSafe(`${worker}-${buildID}`);
  return plain.length <= MAX_NAME && !isTaken(plain) ? plain : hashedName(plain, `${worker}/${buildID}`);
}

/** Whether Slipway would give a build this name, or the official controller, which shortens with ten digits. */
export function mayNameDeployment(name: string, worker: string, buildID: string): boolean {
  const own = [false, true].some((taken) => name === deploymentName(worker, buildID, () => taken));
  return own || (`${worker}-${buildID}`.length > MAX_NAME && /-[0-9a-f]{10}$/.test(name));
}

export function buildLabels(worker: string, buildID: string): Record<string, string> {
  return { [Labels.worker]: worker, [Labels.buildID]: buildID };
}

/** Which build of which worker something is rendered for. */
export interface BuildIdentity {
  namespace: string;
  worker: string;
  buildID: string;
}
