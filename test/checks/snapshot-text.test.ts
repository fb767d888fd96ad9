import { expect, test } from 'vitest';
import { tidy, withoutRepeats } from '../../core/checks/runner/snapshot-text.js';

const cells = (count, state = () => 'empty') =>
  Array.from({ length: count }, (_, at) => `  - gridcell "Column ${at + 1}: ${state(at + 1)}" [ref=e${at}]`).join('\n');

test("a grid's like cells are shortened, and the one that differs is kept", () => {
  expect(
    withoutRepeats(cells(30, (column) => (column === 21 ? 'brick' : 'empty')))
      .split('\n')
      .slice(0, 5),
  ).toEqual([
    '  - gridcell "Column 1: empty" [ref=e0]',
    '  - gridcell "Column 2: empty" [ref=e1]',
    '  … 17 more, alike but for their numbers',
    '  - gridcell "Column 20: empty" [ref=e19]',
    '  - gridcell "Column 21: brick" [ref=e20]',
  ]);
});

test("a row's name is dropped only where its cells follow", () => {
  const rows = ['- row "Ada 3" [selected]:', '  - cell "Ada"', `- 'row "Total: 3"':`, '  - cell "3"', '- row "Empty"'];
  expect(tidy(rows.join('\n'))).toBe('- row [selected]:\n  - cell "Ada"\n- row:\n  - cell "3"\n- row "Empty"');
});

test('a short list is shown whole', () => {
  expect(withoutRepeats(cells(11))).toBe(cells(11));
});

test('a long list of options keeps its ends and the one that is selected', () => {
  const options = 'ABCDEFGHIJKLM'.split('').map((name) => `  - option "${name}"${name === 'G' ? ' [selected]' : ''}`);
  expect(withoutRepeats(['- combobox "Key":', ...options].join('\n')).split('\n')).toEqual([
    '- combobox "Key":',
    '  - option "A"',
    '  - option "B"',
    '  - option "G" [selected]',
    '  … 9 more options',
    '  - option "M"',
  ]);
});
