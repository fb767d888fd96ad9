// Agents can read a build's test settings, and may copy a value into what gets passed on.
type Settings = Record<string, string>;

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i;
/** Such a value, like "true" or "password", is no secret, and honest code is full of it. */
const ORDINARY = /^(.{0,7}|[a-z]{8,11})$/is;

const distinctive = (settings: Settings): [name: string, value: string][] =>
  Object.entries(settings).filter(([, value]) => !ORDINARY.test(value));

export const secretsOf = (settings: Settings): Settings =>
  Object.fromEntries(distinctive(settings).filter(([name]) => SECRET_NAME.test(name)));

/** The names of the secrets whose value is in one of the texts. */
export const secretsIn = (texts: string[], settings: Settings): string[] =>
  Object.entries(secretsOf(settings))
    .filter(([, value]) => texts.some((text) => text.includes(value)))
    .map(([name]) => name);

/** Shows each setting's name in place of its value. */
export const withoutValues = (text: string, settings: Settings): string =>
  distinctive(settings)
    .sort(([, a], [, b]) => b.length - a.length)
    .reduce((rest, [name, value]) => rest.replaceAll(value, `[${name}]`), text);
