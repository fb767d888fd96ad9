import { execFileSync } from 'node:child_process';

/** Sandboxes and child processes run the compiled code, so it must be current. */
export default function build() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
}
