import { hash } from 'node:crypto';

/** Seeded. Dice of different names do not affect each other. */
export function dice(seed, name) {
  let rolls = 0;
  const roll = () => hash('sha1', `${seed}:${name}:${rolls++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return {
    between: ([least, most]) => least + roll() * (most - least),
    pick: (items) => items[Math.floor(roll() * items.length)],
    shuffled: (items) =>
      items
        .map((item) => ({ item, place: roll() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
