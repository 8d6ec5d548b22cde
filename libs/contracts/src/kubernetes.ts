import { z } from 'zod';
import type { JsonObject } from './json.js';
import { Annotations, Kinds, Labels } from './names.js';

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFieldsEntry {
  manager: string;
  operation: 'Apply' | 'Update';
  apiVersion?: string;
  time?: string;
  subresource?: string;
  fieldsType?: string;
  fieldsV1?: JsonObject;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFieldsEntry[];
}

export interface TypeMeta {
  apiVersion: string;
  kind: string;
}

/** An object as the API server returns it. Only the metadata is trusted to have a shape. */
export interface KubeObject extends TypeMeta {
  metadata: ObjectMeta;
  [field: string]: unknown;
}

export const ResourceRef = z.object({ apiVersion: z.string(), kind: z.string(), name: z.string() });
export type ResourceRef = z.infer<typeof ResourceRef>;

export function refOf(object: KubeObject): ResourceRef {
  return { apiVersion: object.apiVersion, kind: object.kind, name: object.metadata.name };
}

/** The empty string for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** Names a kind whatever version it is read at. */
export function kindKey(type: TypeMeta): string {
  return `${type.kind}.${groupOf(type.apiVersion)}`;
}

/** Names an object within its namespace, whatever version it is read at. */
export function resourceKey(resource: ResourceRef): string {
  return `${kindKey(resource)}/${resource.name}`;
}

/** The controller that the garbage collector knows of. */
export function referencedController(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

/** What has to outlast the deletion of its worker names that worker in an annotation, which nothing collects by. */
export function controllerOf(object: KubeObject): OwnerReference | undefined {
  const { annotations, labels } = object.metadata;
  const [uid, name] = [annotations?.[Annotations.owner], labels?.[Labels.worker]];
  const { apiVersion, kind } = Kinds.WorkerDeployment;
  return referencedController(object) ?? (uid && name ? { apiVersion, kind, name, uid } : undefined);
}

export function controllerReference(owner: KubeObject): OwnerReference {
  return { ...refOf(owner), uid: owner.metadata.uid, controller: true, blockOwnerDeletion: true };
}

export function isTerminating(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}
