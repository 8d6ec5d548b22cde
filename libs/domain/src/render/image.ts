export interface Image {
  /** Without the registry. */
  path: string;
  tag?: string;
  /** Without the algorithm. */
  digest?: string;
}

export function parseImage(reference: string): Image {
  const [named = '', digest] = reference.split('@');
  const colon = named.lastIndexOf(':');
  const tagged = colon > named.lastIndexOf('/');
  const [first = '', ...rest] = (tagged ? named.slice(0, colon) : named).split('/');
  const hasRegistry = rest.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  return {
    path: (hasRegistry ? rest : [first, ...rest]).join('/'),
    tag: tagged ? named.slice(colon + 1) : undefined,
    digest: digest?.slice(digest.indexOf(':') + 1),
  };
}
