import { fileURLToPath } from 'node:url';
import { eventually, parseManifests } from '../../tools/local-stack/index.js';
import type { Scenario } from './scenario.js';

export const chartPath = (name: string) => fileURLToPath(new URL(`../../charts/${name}`, import.meta.url));

/** The charts, as releases in the scenario's namespace. */
export function chartsIn(s: Scenario) {
  const helm = (command: string[], chart: string, values: object) =>
    s.helm([...command, chart, chartPath(chart), '--values', '-'], { stdin: JSON.stringify(values) });

  async function account(component: string) {
    const token = (await s.kubectl(['create', 'token', `slipway-${component}`])).stdout.trim();
    const deployment: any = await s.kube.get('Deployment', `slipway-${component}`);
    return { token, args: deployment.spec.template.spec.containers[0].args.slice(1) as string[] };
  }

  return {
    install: (chart: string, values: object = {}) => helm(['upgrade', '--install'], chart, values),
    render: async (chart: string, values: object = {}): Promise<any[]> =>
      parseManifests((await helm(['template'], chart, values)).stdout),

    /** With the installed Deployment's arguments and service account, behind a proxy that notes each request. */
    async startController(extraArgs: string[] = [], options: { databaseUrl?: string } = {}) {
      const { token, args } = await account('controller');
      const proxy = await s.kubeProxy();
      const kubeconfig = await s.kubeconfig({ token, server: proxy.url });
      // The empty list keeps the scenario from narrowing a cluster-wide install to its own namespace.
      const all = ['--watch-namespaces=', ...args, ...extraArgs];
      return { ...(await s.startController(all, { ...options, kubeconfig })), requests: proxy.requests };
    },

    async startApi() {
      const { token, args } = await account('api');
      const onLoopback = args.filter((arg) => !arg.startsWith('--listen'));
      return s.startApi(onLoopback, { kubeconfig: await s.kubeconfig({ token }) });
    },

    /** The rules under which the controller's account may do more than read, as `resource: verbs`. */
    async writeRights(): Promise<Record<string, string[]>> {
      const kube = s.kubeAs({ token: (await account('controller')).token });
      const { body } = await kube.request<any>(
        'POST',
        '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews',
        {
          body: { spec: { namespace: s.namespace } },
        },
      );
      const rights = body.status.resourceRules.flatMap(({ resources, verbs }: any) =>
        resources.map((resource: string) => [
          resource,
          verbs.filter((verb: string) => !/^(get|list|watch)$/.test(verb)),
        ]),
      );
      return Object.fromEntries(
        rights.filter(([resource, verbs]: any) => verbs.length > 0 && !resource.startsWith('selfsubject')),
      );
    },

    /** The API server loads a policy a moment after it is created. */
    untilPolicyHolds: () =>
      eventually(async () => {
        const spec = { workerDeploymentRef: { name: 'none' }, template: {} };
        const probe = {
          apiVersion: 'slipway.dev/v1alpha1',
          kind: 'BuildResourceTemplate',
          metadata: { name: 'probe' },
          spec,
        };
        const answer = await s.kube.create(probe, { query: { dryRun: 'All' } }).catch(String);
        return typeof answer === 'string' && answer.includes('ValidatingAdmissionPolicy');
      }),
  };
}
