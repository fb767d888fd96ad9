import { searchCommit } from './sandbox/git/repository.js';
import type { Store } from './store/store.js';

/** A service that the harness stands in for during a build, and that the app's owner must bring. */
export interface OutsideService {
  variable: string;
  /** What in the source shows that the app uses it. */
  sign: RegExp;
  standIn: string;
  owner: string;
}

const SERVICES: OutsideService[] = [
  {
    variable: 'ANTHROPIC_API_KEY',
    sign: /ANTHROPIC_API_KEY|@anthropic-ai\/sdk|import anthropic|from anthropic/,
    standIn: "Claude was reached through autobuild's metered gateway.",
    owner: 'your own Anthropic API key, for the AI features',
  },
  {
    variable: 'SMTP_URL',
    sign: /SMTP_URL/,
    standIn: 'E-mail went to a test inbox and was never delivered.',
    owner: 'your mail server, such as smtp://user:password@mail.example.com:587',
  },
];

export async function outsideServicesOf(store: Store, commit: string): Promise<OutsideService[]> {
  const mentions = await searchCommit(
    store,
    commit,
    new RegExp(SERVICES.map(({ sign }) => sign.source).join('|'), 'g'),
  );
  return SERVICES.filter(({ sign }) => mentions.some((mention) => sign.test(mention)));
}
