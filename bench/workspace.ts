// Moves that fill a workspace with source files and then work on them.
import { setTimeout as sleep } from 'node:timers/promises';
import { check, submit, verdict } from '../simulator/turns.js';
import type { Move } from './player.js';
import type { Hands } from './sides/harness.js';

const FILES_PER_FOLDER = 20;
const EDITED = 'src/1/1.js';

/** Writes files of about 3 KB, each unlike the others. */
export const scaffolding = (
  files: number,
): string => `for folder in $(seq ${files / FILES_PER_FOLDER}); do mkdir -p src/$folder
for file in $(seq ${FILES_PER_FOLDER}); do printf "export const value_$folder$file%s = 0;\\n" {1..100} > src/$folder/$file.js; done
done; echo '// edit 0.' >> ${EDITED}`;

/** The file to edit is viewed too, since the peer insists on that. */
export const scaffold = (hands: Hands, files: number): Move[] =>
  [hands.shell(scaffolding(files)), hands.view(EDITED)].map((turn) => ({ label: 'scaffold', turn }));

/** Shell calls and edits in turn. Each changes a file, so each needs a new checkpoint. */
export const changes = (hands: Hands, pairs: number, from = 0): Move[] =>
  Array.from({ length: pairs }, (_, at) => from + at).flatMap((at) => [
    { label: 'shell', turn: hands.shell(`echo '// ${at}' >> src/2/2.js; ls src/2`), expects: { text: '20.js' } },
    { label: 'edit', turn: hands.replace(EDITED, `// edit ${at}.`, `// edit ${at + 1}.`) },
  ]);

/** Far quicker than any real model, and long enough for a checkpoint to be stored meanwhile. */
export const THINKING_MS = 150;

/** The same move from a model that takes real time to reply. */
export const afterThinking = (ms: number, { turn, ...move }: Move): Move => ({
  ...move,
  turn: (request) => sleep(ms).then(() => (typeof turn === 'function' ? turn(request) : turn)),
});

/** Takes a command-line build from its last turn of work to a pass. */
export const shipping = (hands: Hands): Move[] =>
  [
    hands.shell(`echo 'echo Nothing to do' > todo.sh`),
    submit({}),
    check('C1', `expect((await sh('sh todo.sh')).stdout).toContain('Nothing to do');`),
    verdict({ C1: 'pass' }),
  ].map((turn) => ({ label: 'shipping', turn }));
