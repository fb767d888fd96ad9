/** What the harness said to the model in a build's steps of one kind, system prompts included. */
export async function toldIn(api, build, kind) {
  const keys = (await api.events(build, { limit: 500 })).events.filter(({ phase }) => phase === kind);
  const transcripts = await Promise.all(keys.map(({ step }) => api.transcript(build, step)));
  const told = transcripts.flatMap(({ entries }) => entries).filter(({ type }) => type !== 'reply');
  return told.flatMap(({ parts }) => parts.flatMap(({ text }) => text ?? []));
}

/** What an evaluator is told before its first turn, but for the app's own code, which is quoted whole when small. */
export const openingOf = (told) =>
  told
    .slice(0, told.indexOf('Begin.'))
    .join('\n')
    .replace(/\s*<source>\n.*\n<\/source>/s, '');
