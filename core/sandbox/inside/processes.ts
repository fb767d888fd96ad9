// What /proc says about processes. Any of them may end between two reads, so a missing file is an empty answer.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface ProcessInfo {
  pid: number;
  name: string;
  session: number;
  threads: number;
  /** Hundredths of a second, with those of the children that it has waited for. */
  cpuTicks: number;
  residentPages: number;
  ended: boolean;
}

export function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

export const readProc = (path: string): string => orElse(() => readFileSync(path, 'latin1'), '');

export const processIds = (proc: string): number[] =>
  orElse(() => readdirSync(proc), [])
    .map(Number)
    .filter(Number.isInteger);

export function describeProcesses(proc: string, pids = processIds(proc)): ProcessInfo[] {
  return pids.flatMap((pid) => {
    const stat = readProc(`${proc}/${pid}/stat`);
    if (!stat) return [];
    const nameEnd = stat.lastIndexOf(')');
    const rest = stat.slice(nameEnd + 2).split(' ');
    /** Numbered as in proc(5). */
    const field = (number: number): number => Number(rest[number - 3]);
    return {
      pid,
      name: stat.slice(stat.indexOf('(') + 1, nameEnd),
      session: field(6),
      threads: field(20),
      cpuTicks: field(14) + field(15) + field(16) + field(17),
      residentPages: field(24),
      ended: rest[0] === 'Z',
    };
  });
}

const LISTENING = '0A';

/** The TCP ports on which these processes listen. */
export function listeningPorts(pids: number[]): number[] {
  const open = new Set(
    pids.flatMap((pid) =>
      orElse(() => readdirSync(`/proc/${pid}/fd`), []).map((fd) =>
        orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ''),
      ),
    ),
  );
  const ports = (readProc('/proc/net/tcp') + readProc('/proc/net/tcp6'))
    .split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter((columns) => columns[3] === LISTENING && open.has(`socket:[${columns[9]}]`))
    .map(([, address = '']) => parseInt(address.slice(-4), 16));
  return [...new Set(ports)].sort((a, b) => a - b);
}
