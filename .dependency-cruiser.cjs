// The arrows of docs/architecture.md: each part, and what else of the project it may import.
const MAY_IMPORT = {
  'libs/contracts': [],
  'libs/platform': [],
  'libs/domain': ['libs/contracts'],
  'libs/store': ['libs/contracts', 'libs/domain', 'libs/platform', 'migrations'],
  'libs/kube': ['libs/contracts', 'libs/platform'],
  'libs/temporal': ['libs/contracts', 'libs/platform'],
  'apps/controller': ['libs'],
  'apps/api': ['libs/(?!temporal/)[^/]+'],
  'apps/dashboard': ['libs/contracts'],
  migrations: [],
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
    {
      name: 'cli-starts-services-lazily',
      severity: 'error',
      from: { path: '^apps/cli/' },
      to: { path: PROJECT, pathNot: '^(apps/cli|libs/contracts|libs/domain)/', dynamic: false },
    },
    {
      name: 'domain-is-pure',
      severity: 'error',
      from: { path: '^libs/domain/' },
      to: { pathNot: [PROJECT, '^(node:)?crypto$', '^node_modules/yaml/'] },
    },
    {
      name: 'no-dev-dependency',
      severity: 'error',
      from: { pathNot: '^apps/dashboard/' },
      to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'] },
    },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
    { name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } },
  ],
  options: {
    exclude: ['\\.test\\.tsx?$', '/testing/'],
    doNotFollow: 'node_modules',
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['slipway-source', 'import', 'node', 'default'],
    },
  },
};
