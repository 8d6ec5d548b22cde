/** Reads the API's event stream into `events` until it ends or is closed. */
export async function openEventStream(url: string, headers: Record<string, string> = {}) {
  const stop = new AbortController();
  const response = await fetch(url, { headers, signal: stop.signal });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const stream = { events: [] as any[], lastId: '', ended: false, close: () => stop.abort() };

  async function read(): Promise<void> {
    let rest = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split('\n');
      rest = lines.pop()!;
      for (const line of lines) {
        if (line.startsWith('id: ')) stream.lastId = line.slice(4);
        if (line.startsWith('data: ')) stream.events.push(JSON.parse(line.slice(6)));
      }
    }
  }
  void read()
    .catch(() => undefined)
    .then(() => (stream.ended = true));
  return stream;
}
