const COLUMNS = 12;
const board = document.querySelector('#board');
const mirror = document.querySelector('#mirror');
const status = document.querySelector('#status');

const { tiles } = await (await fetch('/api/map')).json();
const cells = tiles.map(() => board.appendChild(document.createElement('button')));
let stroke = null;

const pointAt = (index) => ({ x: index % COLUMNS, y: Math.floor(index / COLUMNS) });
const between = (value, one, other) => value >= Math.min(one, other) && value <= Math.max(one, other);

function rectangle({ from, to }) {
  const points = tiles.map((_, index) => pointAt(index));
  return points.filter(({ x, y }) => between(x, from.x, to.x) && between(y, from.y, to.y));
}

function render() {
  const selected = stroke ? rectangle(stroke).map(({ x, y }) => y * COLUMNS + x) : [];
  cells.forEach((cell, index) => {
    const { x, y } = pointAt(index);
    cell.dataset.terrain = tiles[index];
    cell.setAttribute('aria-label', `Column ${x + 1}, row ${y + 1}: ${tiles[index]}`);
    cell.classList.toggle('selected', selected.includes(index));
  });
}

function paint({ x, y }) {
  const terrain = document.querySelector('[name=terrain]:checked').value;
  for (const column of mirror.checked ? [x, COLUMNS - 1 - x] : [x]) tiles[y * COLUMNS + column] = terrain;
  status.textContent = 'Unsaved changes';
}

function pointUnder({ clientX, clientY }) {
  const index = cells.indexOf(document.elementFromPoint(clientX, clientY));
  return index < 0 ? null : pointAt(index);
}

function setStroke(next) {
  stroke = next;
  render();
}

board.addEventListener('pointerdown', (event) => {
  const point = pointUnder(event);
  if (point && event.button === 0) setStroke({ from: point, to: point });
});

window.addEventListener('pointermove', (event) => {
  if (stroke) setStroke({ ...stroke, to: pointUnder(event) ?? stroke.to });
});

window.addEventListener('pointerup', () => {
  if (!stroke) return;
  for (const point of rectangle(stroke)) paint(point);
  setStroke(null);
});

window.addEventListener('pointercancel', () => setStroke(null));

// Enter and Space arrive as a click with no pointer behind it.
board.addEventListener('click', (event) => {
  if (event.detail > 0 || !cells.includes(event.target)) return;
  paint(pointAt(cells.indexOf(event.target)));
  render();
});

mirror.addEventListener('change', () => board.classList.toggle('mirrored', mirror.checked));

document.querySelector('#save').addEventListener('click', async () => {
  const response = await fetch('/api/map', { method: 'PUT', body: JSON.stringify({ tiles }) }).catch(() => null);
  status.textContent = response?.ok ? 'Map saved' : 'The map could not be saved. Try again.';
});

render();
