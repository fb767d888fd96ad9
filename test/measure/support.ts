/** What the harness said to the model in a build's steps of one kind, system prompts included. */
export async function toldIn(api, build, kind) {
  const keys = (await api.events(build, { limit: 500 })).events.filter(({ phase }) => phase === kind);
  const transcripts = await Promise.all(keys.map(({ step }) => api.transcript(build, step)));
  const told = transcripts.flatMap(({ entries }) => entries).filter(({ type }) => type !== 'reply');
  return told.flatMap(({ parts }) => parts.flatMap(({ text }) => text ?? []));
}
