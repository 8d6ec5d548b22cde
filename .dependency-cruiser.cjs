// The arrows of docs/architecture.md: each part, and what else of the project it may import.
const MAY_IMPORT = {
  'libs/contracts': [],
  'libs/platform': [],
  'libs/domain': ['libs/contracts'],
  'libs/templates': ['libs/contracts', 'libs/domain'],
  'libs/store': ['libs/contracts', 'libs/domain', 'libs/platform', 'migrations'],
  'libs/kube': ['libs/contracts', 'libs/platform'],
  'libs/temporal': ['libs/contracts', 'libs/platform'],
  'apps/controller': ['libs'],
  'apps/api': ['libs/(?!temporal/)[^/]+'],
  'apps/dashboard': ['libs/contracts'],
  migrations: [],
};

// Within these parts, a folder imports only from those before it. The entry point, `index.ts`, comes last.
const ORDER = {
  'libs/domain/src': [
    'data/',
    'model/',
    'render/',
    'observe/',
    'plan/intents/',
    'plan/build/',
    'plan/analysis/',
    'plan/rollout/',
    'plan/sleep/',
    'plan/commands/',
    'plan/scale/',
    'plan/placement/',
    'plan/sunset/',
    'plan/finalize/',
    'status/',
    'reconcile.ts',
    'answers/',
  ],
  'libs/store/src': ['database/', 'projections/', 'log/', 'queries/', 'rebuild/'],
  'apps/controller/src': [
    'runtime/',
    'credentials/',
    'workqueue/',
    'kube-cache/',
    'signals/',
    'temporal-cache/',
    'execute/',
    'reconcile/',
    'leader/',
  ],
};

const PROJECT = '^(apps|libs|migrations|tools|test|bench|dist)/';

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([part, others]) => ({
      name: `imports-of-${part}`,
      severity: 'error',
      from: { path: `^${part}/` },
      to: { path: PROJECT, pathNot: `^(${[part, ...others].join('|')})/` },
    })),
    ...Object.entries(ORDER).flatMap(([part, folders]) => [
      ...folders.map((folder, index) => ({
        name: `order-of-${part}/${folder}`,
        severity: 'error',
        from: { path: `^${part}/${folder}` },
        to: { path: `^${part}/`, pathNot: `^${part}/(${folders.slice(0, index + 1).join('|')})` },
      })),
      {
        name: `no-place-in-the-order-of-${part}`,
        severity: 'error',
        from: {},
        to: { path: `^${part}/`, pathNot: `^${part}/(${[...folders, 'index.ts'].join('|')})` },
      },
    ]),
    { name: 'no-folder-cycle', severity: 'error', scope: 'folder', from: {}, to: { circular: true } },
    {
      name: 'cli-starts-services-lazily',
      severity: 'error',
      // What talks to Kubernetes is itself loaded only when its command runs.
      from: { path: '^apps/cli/', pathNot: '^apps/cli/src/cluster/' },
      to: {
        path: PROJECT,
        pathNot: '^(apps/cli|libs/contracts|libs/domain|libs/templates)/',
        dynamic: false,
        dependencyTypesNot: ['type-only'],
      },
    },
    {
      name: 'domain-is-pure',
      severity: 'error',
      from: { path: '^libs/domain/' },
      to: { pathNot: [PROJECT, '^(node:)?crypto$'] },
    },
    {
      name: 'no-dev-dependency',
      severity: 'error',
      from: { pathNot: '^apps/dashboard/' },
      to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'] },
    },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'no-cycle',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    exclude: ['\\.test\\.tsx?$', '/testing/'],
    tsPreCompilationDeps: true,
    doNotFollow: 'node_modules',
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['slipway-source', 'import', 'node', 'default'],
    },
  },
};
