import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';

/** Rows in memory, with a JSON file behind each. */
export function openTable(name) {
  const folder = `data/${name}`;
  const fileOf = ({ id }) => `${folder}/${id}.json`;
  mkdirSync(folder, { recursive: true });
  const files = readdirSync(folder).filter((file) => file.endsWith('.json'));
  const stored = files.map((file) => JSON.parse(readFileSync(`${folder}/${file}`, 'utf8')));
  const rows = new Map(stored.map((row) => [row.id, row]));
  return {
    all: () => [...rows.values()],
    get: (id) => rows.get(id),
    put(row) {
      writeFileSync(`${fileOf(row)}.tmp`, JSON.stringify(row));
      renameSync(`${fileOf(row)}.tmp`, fileOf(row));
      rows.set(row.id, row);
      return row;
    },
    remove(row) {
      rmSync(fileOf(row));
      rows.delete(row.id);
    },
  };
}
