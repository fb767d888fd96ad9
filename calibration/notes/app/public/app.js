const find = (selector, root = document) => root.querySelector(selector);

/** Sends a change, and shows either the new notebook or why the change was refused. */
async function change(method, path, body) {
  const response = await fetch(`/api/${path}`, { method, body: JSON.stringify(body) }).catch(() => null);
  const problem = response ? (await response.json()).error : 'The server cannot be reached. Try again.';
  find('#problem').textContent = problem ?? '';
  if (!problem) await show();
  return !problem;
}

function onSubmit(form, send) {
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (await send(Object.fromEntries(new FormData(form)), event.submitter)) form.reset();
  });
}

function noteItem({ id, text }) {
  const item = find('template').content.firstElementChild.cloneNode(true);
  const setEditing = (editing) => {
    find('div', item).hidden = editing;
    find('form', item).hidden = !editing;
    find('textarea', item).value = text;
    find(editing ? 'textarea' : '.edit', item).focus();
  };
  find('p', item).textContent = text;
  find('.edit', item).addEventListener('click', () => setEditing(true));
  find('.cancel', item).addEventListener('click', () => setEditing(false));
  find('.delete', item).addEventListener(
    'click',
    () => confirm('Delete this note?') && change('DELETE', `notes/${id}`),
  );
  onSubmit(find('form', item), (fields) => change('PUT', `notes/${id}`, fields));
  return item;
}

async function show() {
  const { name, notes } = await (await fetch('/api/notebook')).json();
  find('#door').hidden = Boolean(name);
  find('#notebook').hidden = !name;
  find('#owner').textContent = name ? `Kept by ${name}` : '';
  find('#empty').hidden = notes.length > 0;
  find('ul').replaceChildren(...notes.map(noteItem));
}

onSubmit(find('#door'), (fields, button) => change('POST', button.value, fields));
onSubmit(find('#new'), (fields) => change('POST', 'notes', fields));
find('#logout').addEventListener('click', async () => {
  if (await change('POST', 'logout')) find('#new').reset();
});
await show();
