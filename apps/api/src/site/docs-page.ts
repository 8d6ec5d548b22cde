import type { Content, JsonSchema, OpenApiDocument, OpenApiOperation } from '#contracts';

function escaped(text = ''): string {
  return text.replaceAll(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

const code = (text: string): string => `<code>${escaped(text)}</code>`;

function typeOf(schema: unknown): string {
  const { $ref, anyOf, enum: values, type = 'any', items, format } = (schema ?? {}) as JsonSchema;
  const name = $ref?.split('/').at(-1);
  if (name) return `<a href="#${escaped(name)}">${escaped(name)}</a>`;
  if (anyOf) return anyOf.map(typeOf).join(' or ');
  if (values) return values.map((value) => code(String(value))).join(', ');
  if (type === 'array') return `list of ${typeOf(items)}`;
  return format === 'date-time' ? 'time' : escaped([type].flat().join(' or '));
}

function table(heading: string, rows: [name: string, schema: JsonSchema, description?: string][]): string {
  if (rows.length === 0) return '';
  const cells = rows.map(
    ([name, schema, description]) =>
      `<tr><td>${code(name)}</td><td>${typeOf(schema)}</td><td>${escaped(description ?? schema.description)}</td></tr>`,
  );
  return `<table><thead><tr><th>${heading}</th><th>Type</th><th>Notes</th></tr></thead><tbody>${cells.join('')}</tbody></table>`;
}

function contentTable(heading: string, content: Content = {}): string {
  return table(
    heading,
    Object.entries(content).map(([type, { schema }]) => [type, schema]),
  );
}

function operationSection(method: string, path: string, operation: OpenApiOperation): string {
  const { operationId, summary, parameters, requestBody, responses } = operation;
  return `<section class="card" id="${operationId}">
    <h3>${code(`${method.toUpperCase()} ${path}`)}</h3><p>${escaped(summary)}</p>
    ${table(
      'Parameter',
      parameters.filter((p) => p.in !== 'path').map((p) => [p.name, p.schema, p.description]),
    )}
    ${contentTable('Body', requestBody?.content)}${contentTable('Answer', (responses[200] ?? responses[201])?.content)}
  </section>`;
}

function schemaSection([name, { properties = {} }]: [string, JsonSchema]): string {
  const fields = table('Field', Object.entries(properties) as [string, JsonSchema][]);
  return `<section class="card" id="${name}"><h3>${name}</h3>${fields}</section>`;
}

/** The OpenAPI document as a page that needs no script. */
export function docsPage({ info, paths, components }: OpenApiDocument): string {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => operationSection(method, path, operation)),
  );
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${info.title}</title>
  <link rel="icon" href="assets/icon.svg"><link rel="stylesheet" href="assets/main.css">
</head>
<body><main class="docs">
  <h1>${info.title} ${info.version}</h1>
  <p>Send a Kubernetes token as ${code('Authorization: Bearer …')}. Errors are <a href="#Problem">problems</a>.
    See also <a href="openapi.json">openapi.json</a> and the <a href="./">dashboard</a>.</p>
  <h2>Routes</h2>${operations.join('')}
  <h2>Schemas</h2>${Object.entries(components.schemas).map(schemaSection).join('')}
</main></body>
</html>`;
}
