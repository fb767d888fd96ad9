// No test may reach a real model, bucket or Temporal with the developer's own settings.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC|CLAUDE|AWS|TEMPORAL|AUTOBUILD)_/.test(name)) delete process.env[name];
}
