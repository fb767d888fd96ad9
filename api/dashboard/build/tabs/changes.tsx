import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Build } from '../../../../core/domain/build.js';
import { Fold } from '../../parts/fold.js';
import { Loaded } from '../../parts/loaded.js';
import { api } from '../../session.js';
import { RoundPicker } from './round-picker.js';

const OPEN_UP_TO_FILES = 5;
const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

function FilePatch({ patch, startsOpen }: { patch: string; startsOpen: boolean }): ReactNode {
  const [header = '', ...rest] = patch.trimEnd().split('\n');
  const firstHunk = rest.findIndex((line) => line.startsWith('@@'));
  return (
    <Fold summary={<code>{header.replace(/^diff --git .* "?b\/|"$/g, '')}</code>} startsOpen={startsOpen}>
      <pre className="patch">
        {rest.slice(Math.max(0, firstHunk)).map((line, at) => (
          <span key={at} className={LINE_KINDS[line.charAt(0)]}>
            {line}
          </span>
        ))}
      </pre>
    </Fold>
  );
}

function Diff({ id, number }: { id: string; number: number }): ReactNode {
  const diff = useQuery({ queryKey: ['diff', id, number], queryFn: () => api().diff(id, number), staleTime: Infinity });
  return (
    <Loaded query={diff} what="the changes">
      {({ from, to, stat, patch }) => {
        if (!stat.trim()) return <p>Nothing changed: the same code was graded again.</p>;
        const files = patch.split(/^(?=diff --git )/m).filter(Boolean);
        return (
          <div className="stack">
            <p className="quiet">
              From {from ? <code>{from.slice(0, 10)}</code> : 'an empty folder'} to <code>{to.slice(0, 10)}</code>. Lock
              files and binaries are only counted.
            </p>
            <pre>{stat}</pre>
            {files.map((file, at) => (
              <FilePatch key={at} patch={file} startsOpen={files.length <= OPEN_UP_TO_FILES} />
            ))}
          </div>
        );
      }}
    </Loaded>
  );
}

export const Changes = ({ build }: { build: Build }): ReactNode => (
  <RoundPicker build={build}>{(number) => <Diff id={build.id} number={number} />}</RoundPicker>
);
