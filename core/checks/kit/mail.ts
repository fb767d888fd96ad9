import type { Duplex } from 'node:stream';
import type { SMTPServerDataStream } from 'smtp-server';

export interface Mail {
  from: string;
  /** Every recipient, Cc and Bcc included. */
  to: string[];
  subject: string;
  text: string;
  html: string;
  attachments: { filename: string; type: string; bytes: number }[];
}

export interface Mailbox {
  /** Oldest first. */
  readonly received: Mail[];
  /** Speaks SMTP on a connection. Any login and any address will do, and nothing is sent on. */
  accept: (connection: Duplex) => void;
}

const MAX_MAIL_BYTES = 10 * 2 ** 20;
const MAX_MAILS = 200;
const MAX_BODY_LENGTH = 100_000;

async function serve(connection: Duplex, received: Mail[]): Promise<void> {
  const [{ SMTPServer }, { default: PostalMime }] = await Promise.all([import('smtp-server'), import('postal-mime')]);

  async function keep(stream: SMTPServerDataStream, to: string[]): Promise<void> {
    const chunks: Buffer[] = [];
    for await (const chunk of stream) if (!stream.sizeExceeded) chunks.push(chunk as Buffer);
    if (stream.sizeExceeded) throw new Error('The message is too large.');
    const raw = Buffer.concat(chunks);
    const { from, subject = '', text = '', html = '', attachments } = await PostalMime.parse(raw);
    received.push({
      from: from?.address ?? '',
      to,
      subject,
      text: text.slice(0, MAX_BODY_LENGTH),
      html: html.slice(0, MAX_BODY_LENGTH),
      attachments: attachments.map(({ filename, mimeType, content }) => ({
        filename: filename ?? '',
        type: mimeType,
        bytes: Buffer.byteLength(content),
      })),
    });
    if (received.length > MAX_MAILS) received.shift();
  }

  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    size: MAX_MAIL_BYTES,
    onAuth: ({ username }, _session, done) => done(null, { user: username }),
    onData(stream, { envelope }, done) {
      const to = envelope.rcptTo.map(({ address }) => address);
      keep(stream, to).then(() => done(), done);
    },
  });
  server.on('error', () => connection.destroy());
  // The connection may be a plain stream, which lacks these two members of a socket.
  const socket = Object.defineProperties(connection, { readyState: { value: 'open' }, setTimeout: { value() {} } });
  server.connect(socket as never, {});
}

export function newMailbox(): Mailbox {
  const received: Mail[] = [];
  return {
    received,
    accept(connection) {
      connection.on('error', () => connection.destroy());
      serve(connection, received).catch(() => connection.destroy());
    },
  };
}
