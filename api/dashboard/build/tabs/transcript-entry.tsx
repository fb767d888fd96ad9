import type { ReactNode } from 'react';
import { oneLine } from '../../../../core/domain/text.js';
import type { TranscriptEntry, TranscriptPart } from '../../../schemas.js';
import { Picture } from '../../parts/dialog.js';
import { Fold } from '../../parts/fold.js';
import { clock } from '../../words.js';

const FOLDED_ABOVE_CHARACTERS = 700;

const SPEAKERS: Record<TranscriptEntry['type'], string> = {
  context: 'A fresh context',
  reply: 'The model',
  input: 'The harness',
  resumed: 'A worker took the step over',
  released: 'The worker handed the step on',
  finished: 'The step is finished',
};

/** Code and commands as they were written, not as JSON strings. */
const argumentsOf = (input: unknown): string =>
  Object.entries(input ?? {})
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}`)
    .join('\n');

const Passage = ({ label, text }: { label: ReactNode; text: string }): ReactNode => (
  <Fold
    startsOpen={text.length <= FOLDED_ABOVE_CHARACTERS}
    summary={
      <>
        {label} <span className="gist quiet">{oneLine(text.slice(0, 400), 90)}</span>
      </>
    }
  >
    <pre>{text}</pre>
  </Fold>
);

function Part({ part }: { part: TranscriptPart }): ReactNode {
  switch (part.type) {
    case 'image':
      return (
        <div className="shots">
          <Picture url={part.url} alt="An image that the model was shown" />
        </div>
      );
    case 'call':
      return <Passage label={<b>{part.tool}</b>} text={argumentsOf(part.input)} />;
    case 'result':
      return <Passage label={part.isError ? <b className="fail">Error</b> : 'Result'} text={part.text} />;
    case 'system':
      return <Passage label="System prompt" text={part.text} />;
    case 'thinking':
      return <Passage label="Thinking" text={part.text} />;
    case 'text':
      return part.text.length > FOLDED_ABOVE_CHARACTERS ? (
        <Passage label="Message" text={part.text} />
      ) : (
        <p className="prose">{part.text}</p>
      );
  }
}

export const Entry = ({ entry: { type, at, parts } }: { entry: TranscriptEntry }): ReactNode => (
  <li className="entry">
    <div>
      <b>{SPEAKERS[type]}</b>{' '}
      <time className="quiet" dateTime={at}>
        {clock(at)}
      </time>
    </div>
    <div>
      {parts.map((part, place) => (
        <Part key={place} part={part} />
      ))}
    </div>
  </li>
);
