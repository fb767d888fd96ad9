const find = (selector, root = document) => root.querySelector(selector);
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
let songs = [];

async function send(method, path, body) {
  const response = await fetch(`/api/songs${path}`, { method, body: JSON.stringify(body) }).catch(() => null);
  const result = response ? await response.json() : { error: 'The server cannot be reached. Try again.' };
  find('#problem').textContent = result.error ?? '';
  songs = result.songs ?? songs;
  render();
  return !result.error;
}

function move(from, to) {
  const ids = songs.map(({ id }) => id);
  ids.splice(to, 0, ...ids.splice(from, 1));
  return send('PUT', '/order', { ids });
}

function songItem({ id, title, seconds, rehearsed }, index) {
  const item = find('template').content.firstElementChild.cloneNode(true);
  const control = (selector, label, action) => {
    const element = find(selector, item);
    element.id = `${element.className}-${id}`;
    element.setAttribute('aria-label', label);
    element.addEventListener('click', action);
    return element;
  };
  find('h2', item).textContent = title;
  find('span', item).textContent = clock(seconds);
  const tick = ({ target }) => send('PUT', `/${id}`, { rehearsed: target.checked });
  control('input', `Rehearsed: ${title}`, tick).checked = rehearsed;
  control('.up', `Move ${title} up`, () => move(index, index - 1)).disabled = index === 0;
  control('.down', `Move ${title} down`, () => move(index, index + 1)).disabled = index === songs.length - 1;
  control('.remove', `Remove ${title}`, () => send('DELETE', `/${id}`));
  return item;
}

function render() {
  const focused = document.activeElement.id;
  find('ol').replaceChildren(...songs.map(songItem));
  find('#empty').hidden = songs.length > 0;
  find('#total').textContent = `Total ${clock(songs.reduce((sum, song) => sum + song.seconds, 0))}`;
  if (focused) document.getElementById(focused)?.focus();
}

find('form').addEventListener('submit', async (event) => {
  event.preventDefault();
  if (await send('POST', '', Object.fromEntries(new FormData(event.target)))) find('form').reset();
});
await send('GET', '');
