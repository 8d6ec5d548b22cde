import { z } from 'zod';
import { KeyRef, NameRef, ObjectName, withRules } from './common.js';

export const ConnectionSpec = withRules(
  z.object({
    hostPort: z
      .string()
      .regex(/^([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\]):[0-9]+$/, 'must be host:port')
      .describe("The address of Temporal's frontend."),
    tls: z
      .object({
        serverName: z
          .string()
          .regex(/^[a-zA-Z0-9.-]+$/, 'must be a host name')
          .optional(),
        caCertSecretRef: NameRef.optional().describe('A Secret whose ca.crt signs the server.'),
      })
      .optional(),
    mutualTLSSecretRef: NameRef.optional().describe('A Secret with tls.crt, tls.key and optionally ca.crt.'),
    apiKeySecretRef: KeyRef.optional(),
  }),
  {
    message: 'only one of mutualTLSSecretRef and apiKeySecretRef may be set',
    cel: '!(has(self.mutualTLSSecretRef) && has(self.apiKeySecretRef))',
    holds: (spec) => !(spec.mutualTLSSecretRef && spec.apiKeySecretRef),
  },
);
export type ConnectionSpec = z.infer<typeof ConnectionSpec>;

export const ConnectionRef = z.object({
  kind: z.enum(['Connection', 'ClusterConnection']),
  name: ObjectName,
});
export type ConnectionRef = z.infer<typeof ConnectionRef>;

/** Where a build's pods poll and with which credentials. It names Secrets and holds none. */
export const TemporalEndpoint = z.object({
  ref: ConnectionRef,
  connection: ConnectionSpec,
  temporalNamespace: z.string(),
});
export type TemporalEndpoint = z.infer<typeof TemporalEndpoint>;
