format: 1
label: model-written
prompt: "A habit tracker with streaks. Keep it small: one page and a plain Node server, with no dependencies."
options:
  scope: faithful
steps:
  - step: plan
    key: 001-plan
    turns:
      - calls:
          - name: submit_spec
            input:
              title: Daily Thread
              summary: A small habit tracker for one person. Name a habit, tick off the days you do it, and watch the streak grow as an unbroken thread. One page and a plain Node server, with no dependencies.
              kind: fullstack
              designLanguage: |
                A cross-stitch sampler: one stitch a day. Palette: Spruce #17403A (header and text), Mint cloth #EEF5F0 (page), White #FFFFFF (the working cloth), Madder #C22F48 (thread and the main action), Marigold #F2B63C (today), Moss #526B64 (quiet text). Headings in a warm bookish serif (Iowan Old Style, Palatino or Georgia), text in a humanist system sans; nothing is downloaded.
                Layout: a spruce band with the title, then one white cloth with a row per habit: name, the last seven days ending today, and the streak. On a phone the days sit below the name.
                Signature: a done day is a fat red cross-stitch, and consecutive done days are joined by a thread, so a streak is visibly unbroken. Everything else is quiet. Visible keyboard focus, generous touch targets, reduced motion respected.
              features:
                - id: habits
                  name: Habits
                  stories:
                    - A newcomer with no habits sees a short welcome that says how it works, and a few suggested habits that can be added with one press.
                    - A user who names a habit and adds it sees it listed with no streak yet; a blank, duplicate or over-long name is refused with a message that says why.
                    - A user who removes a habit is asked to confirm; confirming removes it and its history, and cancelling keeps it.
                - id: streaks
                  name: Days and streaks
                  stories:
                    - A user ticks or unticks today or any of the six days before it, by their own local calendar, and sees the stitch and the streak change.
                    - Each habit shows its current streak of consecutive days and its best. A streak that reached yesterday stays alive through today; a whole missed day resets it to zero and the best remains.
                    - Habits and ticks survive a reload and a server restart; a change that cannot be saved is reported and is not shown as done.
                    - The page works on a phone with no sideways scrolling, and by keyboard.
              sprints:
                - goal: The whole tracker, on one page with a dependency-free Node server.
                  features:
                    - habits
                    - streaks
  - step: propose
    key: 002-propose
    turns:
      - calls:
          - name: propose_contract
            input:
              criteria:
                - id: C1
                  feature: habits
                  behavior: A newcomer sees a welcome with suggested habits, and can add a habit by pressing a suggestion or by typing a name; each starts with a current and best streak of 0.
                  verify: Open the app and see the welcome and no habits. Press the suggestion "Read 10 pages"; it is listed and the welcome goes. Type "Stretch" and press Enter. Both are listed with current 0 and best 0.
                - id: C2
                  feature: habits
                  behavior: A blank name, a duplicate (ignoring case and outer spaces) and a name over 60 characters are each refused with a message that says why.
                  verify: Add "Stretch". Submit three spaces, then " stretch ", then 61 letters. Each shows its own reason, and the list still holds only "Stretch".
                - id: C3
                  feature: habits
                  behavior: Removing a habit asks first; cancelling keeps it, and confirming removes it and its history.
                  verify: Add "Stretch" and tick today. Press Remove and cancel; it remains, ticked. Remove and confirm; after a reload the welcome shows. Add "Stretch" again; it has no ticks and best 0.
                - id: C4
                  feature: streaks
                  behavior: Current and best streaks count consecutive ticked days among the user's local days; a streak that reached yesterday is alive, and a whole missed day resets the current one but not the best.
                  verify: Fix the browser's clock at noon on 12 March 2025 and add a habit; the days offered are 6 to 12 March. Tick 10, 11 and 12 March (current 3, best 3). Untick 11 (1, 1) and tick it again (3, 3). Move the clock to 13 March and reload (3, 3), then to 14 March and reload (0, 3).
                - id: C5
                  feature: streaks
                  behavior: What is shown as done is saved. Habits and ticks survive a reload and a server restart, and a tick that cannot be saved is reported and not shown as done.
                  verify: With the browser's clock fixed, add a habit and tick today and yesterday. Restart the app and reload; both ticks and current 2 remain. Make the browser's requests fail and tick another day; an error shows, that day stays unticked and current stays 2.
                - id: C6
                  feature: streaks
                  behavior: On a 375px phone the page has no sideways scrolling, even with a 60-character name, and a day can be ticked and unticked by keyboard.
                  verify: At 375px add a name of 60 letters; the page is no wider than the screen and all seven days are in view. Tab to today and press Space (ticked, current 1), then Space again (unticked, current 0).
  - step: review
    key: 003-review
    turns:
      - calls:
          - name: review_contract
            input:
              accept: false
              objections:
                - "C4 checks only at noon, so an app that uses UTC days would pass, against the spec's 'own local calendar'. Add: 'With the browser in America/Los_Angeles and its clock fixed at 23:30 on 12 March 2025, today is 12 March; ticking 8, 9 and 10 March (across the clock change) gives best 3.'"
                - "No streak is longer than the seven days shown, so an app that counts only visible days would pass. Add: 'Tick 6 to 12 March, move the clock to 14 March, reload and tick 13 and 14 March: current 9, best 9.'"
  - step: propose
    key: 004-propose
    turns:
      - calls:
          - name: propose_contract
            input:
              criteria:
                - id: C1
                  feature: habits
                  behavior: A newcomer sees a welcome with suggested habits, and can add a habit by pressing a suggestion or by typing a name; each starts with a current and best streak of 0.
                  verify: Open the app and see the welcome and no habits. Press the suggestion "Read 10 pages"; it is listed and the welcome goes. Type "Stretch" and press Enter. Both are listed with current 0 and best 0.
                - id: C2
                  feature: habits
                  behavior: A blank name, a duplicate (ignoring case and outer spaces) and a name over 60 characters are each refused with a message that says why.
                  verify: Add "Stretch". Submit three spaces, then " stretch ", then 61 letters. Each shows its own reason, and the list still holds only "Stretch".
                - id: C3
                  feature: habits
                  behavior: Removing a habit asks first; cancelling keeps it, and confirming removes it and its history.
                  verify: Add "Stretch" and tick today. Press Remove and cancel; it remains, ticked. Remove and confirm; after a reload the welcome shows. Add "Stretch" again; it has no ticks and best 0.
                - id: C4
                  feature: streaks
                  behavior: Current and best streaks count consecutive ticked days in the user's local calendar, beyond the seven shown; a streak that reached yesterday is alive, and a whole missed day resets the current one but not the best.
                  verify: With the browser in America/Los_Angeles and its clock fixed at 23:30 on 12 March 2025, add a habit; the days offered are 6 to 12 March and today is 12 March. Tick 8, 9 and 10 March, across the clock change (current 0, best 3). Tick the rest of 6 to 12 March (7, 7). Untick 11 (1, 5) and tick it again. Move the clock to 13 March and reload (7, 7), then to 14 March and reload (0, 7). Tick 13 and 14 March (9, 9).
                - id: C5
                  feature: streaks
                  behavior: What is shown as done is saved. Habits and ticks survive a reload and a server restart, and a tick that cannot be saved is reported and not shown as done.
                  verify: With the browser's clock fixed, add a habit and tick today and yesterday. Restart the app and reload; both ticks and current 2 remain. Make the browser's requests fail and tick another day; an error shows, that day stays unticked and current stays 2.
                - id: C6
                  feature: streaks
                  behavior: On a 375px phone the page has no sideways scrolling, even with a 60-character name, and a day can be ticked and unticked by keyboard.
                  verify: At 375px add a name of 60 letters; the page is no wider than the screen and all seven days are in view. Tab to today and press Space (ticked, current 1), then Space again (unticked, current 0).
  - step: review
    key: 005-review
    turns:
      - calls:
          - name: review_contract
            input:
              accept: true
  - step: generate
    key: 006-generate
    turns:
      - calls:
          - name: bash
            input:
              command: |
                mkdir -p public test
                echo 'data/' > .gitignore
                cat > package.json <<'E'
                {
                  "name": "daily-thread",
                  "private": true,
                  "type": "module",
                  "scripts": { "start": "node server.js", "test": "node --test test/" }
                }
                E
                cat > README.md <<'E'
                # Daily Thread

                A habit tracker for one person: tick off a day and it becomes a cross-stitch; days in a row
                are joined into a streak. One page, a plain Node 20 server, no dependencies.

                `npm start` serves it on `PORT` (default 5173). `npm test` tests the calendar and streak rules.
                There is no login, so everyone who can reach the port shares one list, kept in `data/habits.json`.

                - `server.js`: routes and static files
                - `store.js`: validation and saving
                - `public/days.js`: calendar and streak rules; the browser decides which day is today
                - `public/app.js`, `index.html`, `style.css`: the page

                Every API call answers with the whole list, or with `{ "error": "why" }`:

                - `GET /api/habits`
                - `POST /api/habits` with `{ "name": "Stretch" }`
                - `DELETE /api/habits/:id`
                - `PUT` or `DELETE /api/habits/:id/days/YYYY-MM-DD`
                E
                cat > store.js <<'E'
                import { randomUUID } from 'node:crypto';
                import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
                import { isDay } from './public/days.js';

                const FILE = 'data/habits.json';
                const MAX_NAME = 60;

                export class Refusal extends Error {
                  constructor(status, message) {
                    super(message);
                    this.status = status;
                  }
                }

                export const listHabits = () => (existsSync(FILE) ? JSON.parse(readFileSync(FILE, 'utf8')) : []);

                // Write, then rename, so that a crash cannot leave half a file.
                function save(habits) {
                  mkdirSync('data', { recursive: true });
                  writeFileSync(`${FILE}.tmp`, JSON.stringify(habits));
                  renameSync(`${FILE}.tmp`, FILE);
                  return habits;
                }

                export function addHabit(input) {
                  const name = typeof input === 'string' ? input.trim().replace(/\s+/g, ' ') : '';
                  if (!name) throw new Refusal(400, 'Give your habit a name first.');
                  if ([...name].length > MAX_NAME) {
                    throw new Refusal(400, `That name is too long. Keep it to ${MAX_NAME} characters.`);
                  }
                  const habits = listHabits();
                  const twin = habits.find((habit) => habit.name.toLowerCase() === name.toLowerCase());
                  if (twin) throw new Refusal(409, `You already have “${twin.name}”. Try another name.`);
                  return save([...habits, { id: randomUUID(), name, days: [] }]);
                }

                export const removeHabit = (id) => save(listHabits().filter((habit) => habit.id !== id));

                export function setDay(id, day, done) {
                  if (!isDay(day)) throw new Refusal(400, 'The day must be a real date, as YYYY-MM-DD.');
                  const habits = listHabits();
                  const habit = habits.find((each) => each.id === id);
                  if (!habit) throw new Refusal(404, 'That habit has been removed. Reload to see your list.');
                  const others = habit.days.filter((each) => each !== day);
                  habit.days = done ? [...others, day].sort() : others;
                  return save(habits);
                }
                E
                cat > server.js <<'E'
                import { readFileSync } from 'node:fs';
                import { createServer } from 'node:http';
                import { Refusal, addHabit, listHabits, removeHabit, setDay } from './store.js';

                const MAX_BODY = 100_000;
                const FILES = new Map([
                  ['/', ['index.html', 'text/html']],
                  ['/style.css', ['style.css', 'text/css']],
                  ['/app.js', ['app.js', 'text/javascript']],
                  ['/days.js', ['days.js', 'text/javascript']],
                  ['/flower.svg', ['flower.svg', 'image/svg+xml']],
                ]);

                async function readJson(request) {
                  let text = '';
                  for await (const chunk of request.setEncoding('utf8')) {
                    if (text.length <= MAX_BODY) text += chunk;
                  }
                  if (text.length > MAX_BODY) throw new Refusal(413, 'That is far too long to save.');
                  try {
                    return JSON.parse(text);
                  } catch {
                    throw new Refusal(400, 'The request body must be JSON.');
                  }
                }

                async function api(request, path) {
                  const { method } = request;
                  if (path === '/api/habits' && method === 'GET') return listHabits();
                  if (path === '/api/habits' && method === 'POST') return addHabit((await readJson(request))?.name);
                  const [, id, day] = path.match(/^\/api\/habits\/([^/]+)(?:\/days\/([^/]+))?$/) ?? [];
                  if (day && (method === 'PUT' || method === 'DELETE')) return setDay(id, day, method === 'PUT');
                  if (id && method === 'DELETE') return removeHabit(id);
                  throw new Refusal(404, 'Not found.');
                }

                createServer(async (request, response) => {
                  const send = (status, body, type = 'application/json') =>
                    response.writeHead(status, { 'Content-Type': `${type}; charset=utf-8`, 'Cache-Control': 'no-store' }).end(body);
                  try {
                    const [path] = request.url.split('?');
                    const [file, type] = FILES.get(path) ?? [];
                    if (file) send(200, readFileSync(`public/${file}`), type);
                    else send(200, JSON.stringify(await api(request, path)));
                  } catch (error) {
                    if (error instanceof Refusal) return send(error.status, JSON.stringify({ error: error.message }));
                    console.error(error);
                    send(500, JSON.stringify({ error: 'The server could not read or save your habits. Try again.' }));
                  }
                }).listen(process.env.PORT ?? 5173);
                E
                cat > public/days.js <<'E'
                // A day is a YYYY-MM-DD string. Arithmetic is in UTC, so clock changes cannot skip or repeat one.
                const DAY_MS = 86_400_000;

                export const shift = (day, by) => new Date(Date.parse(day) + by * DAY_MS).toISOString().slice(0, 10);

                export const isDay = (text) =>
                  /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && shift(text, 0) === text;

                export const localDay = (now = new Date()) =>
                  new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate())).toISOString().slice(0, 10);

                export const weekEnding = (day) => Array.from({ length: 7 }, (_, i) => shift(day, i - 6));

                export function streaks(days, today) {
                  const runs = new Map();
                  let best = 0;
                  for (const day of days.filter((each) => each <= today).sort()) {
                    const run = (runs.get(shift(day, -1)) ?? 0) + 1;
                    runs.set(day, run);
                    best = Math.max(best, run);
                  }
                  return { current: runs.get(today) ?? runs.get(shift(today, -1)) ?? 0, best };
                }
                E
                cat > test/days.test.js <<'E'
                import assert from 'node:assert/strict';
                import test from 'node:test';
                import { isDay, streaks, weekEnding } from '../public/days.js';

                const leap = ['2024-02-28', '2024-02-29', '2024-03-01'];

                test('a streak crosses a leap day', () => assert.deepEqual(streaks(leap, '2024-03-01'), { current: 3, best: 3 }));
                test('it is alive the next day', () => assert.equal(streaks(leap, '2024-03-02').current, 3));
                test('a missed day keeps only the best', () => assert.deepEqual(streaks(leap, '2024-03-03'), { current: 0, best: 3 }));
                test('future days do not count', () => assert.equal(streaks(leap, '2024-02-28').best, 1));
                test('a week crosses the new year', () => assert.equal(weekEnding('2025-01-02')[0], '2024-12-27'));
                test('only real dates are days', () =>
                  assert.deepEqual(['2024-02-29', '2025-02-29', '2025-13-01', 'soon'].map(isDay), [true, false, false, false]));
                E
                cat > public/index.html <<'E'
                <!doctype html>
                <html lang="en">
                <head>
                  <meta charset="utf-8">
                  <meta name="viewport" content="width=device-width, initial-scale=1">
                  <title>Daily Thread</title>
                  <link rel="icon" href="/flower.svg">
                  <link rel="stylesheet" href="/style.css">
                  <script type="module" src="/app.js"></script>
                </head>
                <body>
                  <header>
                    <div>
                      <h1>Daily Thread</h1>
                      <p>Keep a habit, one stitch a day.</p>
                    </div>
                    <img src="/flower.svg" alt="" width="108" height="108">
                  </header>
                  <main>
                    <section id="welcome" hidden>
                      <h2>Start with one small thing</h2>
                      <p>Tick off each day you do it. Days in a row join into a thread, and that thread is your streak.</p>
                      <div class="week sample" aria-hidden="true">
                        <span class="patch done"></span><span class="patch"></span><span class="patch done"></span>
                        <span class="patch done joined"></span><span class="patch done joined"></span>
                        <span class="patch done joined"></span><span class="patch today"></span>
                      </div>
                      <p>Pick one to begin, or name your own below.</p>
                      <div id="suggestions">
                        <button type="button">Read 10 pages</button>
                        <button type="button">Take a walk</button>
                        <button type="button">Write one line</button>
                      </div>
                    </section>
                    <section id="tracker" hidden>
                      <div class="heading"><h2 id="date"></h2><p id="progress" role="status"></p></div>
                      <ul id="habits" aria-label="Habits"></ul>
                    </section>
                    <form id="add">
                      <label for="name">New habit</label>
                      <input id="name" autocomplete="off" placeholder="Water the plants" aria-describedby="form-error">
                      <button>Add habit</button>
                      <p id="form-error" class="error" role="alert"></p>
                    </form>
                  </main>
                  <template id="habit">
                    <li>
                      <div class="about"><h3></h3><p class="hint"></p></div>
                      <div class="week" role="group"></div>
                      <div class="streak"><p class="current">Current streak <b></b></p><p class="best">Best <b></b></p></div>
                      <button type="button" class="remove">Remove</button>
                      <p class="error" role="alert"></p>
                    </li>
                  </template>
                  <template id="day">
                    <button type="button" class="day"><span class="weekday"></span><span class="patch"></span><span class="number"></span></button>
                  </template>
                </body>
                </html>
                E
                cat > public/app.js <<'E'
                import { localDay, shift, streaks, weekEnding } from './days.js';

                const $ = (selector, root = document) => root.querySelector(selector);
                const clone = (template) => $(template).content.firstElementChild.cloneNode(true);
                const format = (day, options) => new Date(day).toLocaleDateString('en-GB', { ...options, timeZone: 'UTC' });
                const longDate = (day) => `${format(day, { weekday: 'long' })} ${format(day, { day: 'numeric', month: 'long' })}`;

                let habits = [];
                let today = localDay();
                let queue = Promise.resolve();

                async function request(method, path = '', body) {
                  const response = await fetch(`/api/habits${path}`, { method, body: JSON.stringify(body) }).catch(() => {
                    const outcome = method === 'GET' ? 'load your habits' : 'save that';
                    throw new Error(`Could not ${outcome}. Check your connection and try again.`);
                  });
                  const result = await response.json().catch(() => null);
                  if (!response.ok || !result) throw new Error(result?.error ?? 'Could not reach your habits. Try again.');
                  habits = result;
                  render();
                }

                // Actions run in order, and the page shows only what the server has confirmed.
                function act(errorSelector, action) {
                  queue = queue.then(async () => {
                    for (const error of document.querySelectorAll('.error')) error.textContent = '';
                    try {
                      await action();
                    } catch (error) {
                      const slot = $(errorSelector) ?? $('#form-error');
                      slot.textContent = error.message;
                      slot.scrollIntoView({ block: 'nearest' });
                    }
                  });
                }

                const rowError = (id) => `#habit-${id} .error`;

                function toggle(id, day) {
                  act(rowError(id), () => {
                    const done = habits.find((habit) => habit.id === id)?.days.includes(day);
                    return request(done ? 'DELETE' : 'PUT', `/${id}/days/${day}`);
                  });
                }

                function remove({ id, name }) {
                  if (!confirm(`Remove “${name}” and all its history? This cannot be undone.`)) return;
                  act(rowError(id), async () => {
                    await request('DELETE', `/${id}`);
                    $('#name').focus();
                  });
                }

                function dayButton(habit, day) {
                  const button = clone('#day');
                  const done = habit.days.includes(day);
                  button.id = `day-${habit.id}-${day}`;
                  button.setAttribute('aria-pressed', done);
                  button.setAttribute('aria-label', `${day === today ? 'Today, ' : ''}${longDate(day)}`);
                  $('.weekday', button).textContent = day === today ? 'Today' : format(day, { weekday: 'short' });
                  $('.number', button).textContent = format(day, { day: 'numeric' });
                  const { classList } = $('.patch', button);
                  classList.toggle('done', done);
                  classList.toggle('joined', done && habit.days.includes(shift(day, -1)));
                  classList.toggle('today', day === today);
                  button.onclick = (event) => {
                    if (event.detail < 2) toggle(habit.id, day); // A double click counts once.
                  };
                  return button;
                }

                function hint(habit, current) {
                  if (habit.days.includes(today)) return 'Stitched for today.';
                  if (current) return 'Tick today to keep it going.';
                  return habit.days.length ? 'Pick up the thread today.' : 'Tick today for your first stitch.';
                }

                function habitRow(habit) {
                  const row = clone('#habit');
                  const { current, best } = streaks(habit.days, today);
                  row.id = `habit-${habit.id}`;
                  $('h3', row).textContent = habit.name;
                  $('.hint', row).textContent = hint(habit, current);
                  $('.week', row).setAttribute('aria-label', habit.name);
                  $('.week', row).append(...weekEnding(today).map((day) => dayButton(habit, day)));
                  $('.current', row).classList.toggle('alive', current > 0);
                  $('.current b', row).textContent = current;
                  $('.best b', row).textContent = best;
                  const button = $('.remove', row);
                  button.id = `remove-${habit.id}`;
                  button.setAttribute('aria-label', `Remove ${habit.name}`);
                  button.onclick = () => remove(habit);
                  return row;
                }

                function render() {
                  const focused = document.activeElement.id;
                  today = localDay();
                  const done = habits.filter((habit) => habit.days.includes(today)).length;
                  $('#welcome').hidden = habits.length > 0;
                  $('#tracker').hidden = habits.length === 0;
                  $('#date').textContent = longDate(today);
                  $('#progress').textContent = `${done} of ${habits.length} done today`;
                  $('#habits').replaceChildren(...habits.map(habitRow));
                  document.getElementById(focused)?.focus({ preventScroll: true });
                }

                $('#add').onsubmit = (event) => {
                  event.preventDefault();
                  const name = $('#name').value;
                  const submit = $('#add button');
                  submit.disabled = true;
                  act('#form-error', async () => {
                    await request('POST', '', { name }).finally(() => {
                      submit.disabled = false;
                      $('#name').focus();
                    });
                    if ($('#name').value === name) $('#name').value = '';
                  });
                };

                for (const button of $('#suggestions').children) {
                  button.onclick = () => act('#form-error', async () => {
                    if ($('#welcome').hidden) return; // The first press of a double click has added it.
                    await request('POST', '', { name: button.textContent });
                    $('#habits .day:last-child').focus();
                  });
                }

                // A page left open overnight moves on to the new day.
                setInterval(() => {
                  if (habits.length && localDay() !== today) render();
                }, 1000);

                act('#form-error', () => request('GET'));
                E
                cat > public/style.css <<'E'
                :root {
                  --spruce: #17403a; --mint: #eef5f0; --madder: #c22f48; --marigold: #f2b63c; --moss: #526b64; --seam: #c3d6cb;
                  --serif: "Iowan Old Style", Palatino, "Palatino Linotype", Georgia, serif;
                }
                * { box-sizing: border-box; margin: 0; }
                body {
                  padding: 0 12px 48px; color: var(--spruce);
                  font: 1rem/1.5 Seravek, "Gill Sans Nova", Ubuntu, Calibri, system-ui, sans-serif;
                  background: linear-gradient(var(--spruce) 220px, transparent 0) no-repeat var(--mint);
                }
                h1, h2, h3, .current b { font-family: var(--serif); line-height: 1.2; }
                h1 { font-size: clamp(1.9rem, 6vw, 3rem); }
                h2 { font-size: 1.5rem; }
                h3 { font-size: 1.25rem; }
                button, input { min-height: 44px; font: inherit; color: inherit; border-radius: 6px; }
                button { padding: 0; border: 0; background: none; cursor: pointer; }
                :focus-visible { outline: 3px solid var(--spruce); outline-offset: 2px; }

                header, main { max-width: 980px; margin: auto; }
                header { display: flex; justify-content: space-between; align-items: center; padding: 28px 40px; color: var(--mint); background: var(--spruce); }
                main { padding: 40px; background: white; border-radius: 6px; outline: 2px dashed var(--seam); outline-offset: -10px; }

                #welcome { display: grid; gap: 16px; max-width: 540px; padding-bottom: 32px; }
                #welcome[hidden] { display: none; }
                #suggestions { display: flex; flex-wrap: wrap; gap: 8px; }
                #suggestions button { padding: 0 16px; border: 2px dashed var(--madder); color: var(--madder); font-weight: 600; }
                #suggestions button:hover { background: var(--mint); }
                .sample { max-width: 350px; margin: 8px 0; }

                .heading { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 4px 16px; padding-bottom: 20px; }
                #progress { color: var(--moss); }
                ul { padding: 0; list-style: none; }
                li, form { border-top: 2px dashed var(--seam); }
                li { display: grid; grid-template-columns: minmax(0, 1fr) 350px auto auto; gap: 0 24px; align-items: center; padding: 16px 0; }
                h3, .error { overflow-wrap: anywhere; }
                .hint, .streak, .remove { font-size: .875rem; color: var(--moss); }
                .streak p { display: flex; justify-content: space-between; align-items: baseline; gap: 8px; }
                .streak b { min-width: 24px; text-align: right; }
                .current b { font-size: 1.75rem; }
                .alive b { color: var(--madder); }
                .remove { text-decoration: underline; text-underline-offset: 3px; }
                .remove:hover { color: var(--madder); }

                .week { display: grid; grid-template-columns: repeat(7, minmax(0, 1fr)); }
                .day { display: grid; gap: 2px; grid-template-columns: minmax(0, 1fr); font-size: .75rem; color: var(--moss); }
                .day:last-child { font-weight: 700; color: var(--spruce); }
                .day:hover .patch { box-shadow: inset 0 0 0 2px var(--moss); }
                .patch {
                  position: relative; aspect-ratio: 1; margin: 0 3px; border-radius: 4px; box-shadow: inset 0 0 0 1px var(--seam);
                  background: radial-gradient(circle, #17403a55 1.2px, transparent 1.8px) 0 0 / 50% 50% var(--mint);
                }
                .patch.today { background-color: #fdf0d2; box-shadow: inset 0 0 0 3px var(--marigold); }
                .done::before, .done::after {
                  content: ""; position: absolute; z-index: 1; inset: calc(50% - 4px) 5%; border-radius: 4px; rotate: 45deg;
                  background: repeating-linear-gradient(60deg, var(--madder) 0 4px, #dc5a70 4px 5px);
                }
                .done::after { rotate: -45deg; box-shadow: 0 1px 1px #17403a66; }
                /* The thread runs back to the middle of the day before. */
                .week .joined { border-image: linear-gradient(transparent calc(50% - 1.5px), var(--madder) 0 calc(50% + 1.5px), transparent 0) fill 0 / 0 / 0 0 0 28px; }
                .week .joined { border-image-slice: 0 50% 0 0 fill; }

                form { display: grid; grid-template-columns: minmax(0, 420px) auto; justify-content: start; gap: 0 8px; padding-top: 24px; }
                label { grid-column: 1 / -1; margin-bottom: 6px; font-weight: 600; }
                input { width: 100%; padding: 0 12px; border: 1px solid var(--moss); }
                form button { padding: 0 16px; color: white; background: var(--madder); font-weight: 600; white-space: nowrap; }
                form button:hover { background: #a3243a; }
                .error { grid-column: 1 / -1; color: var(--madder); font-weight: 600; }
                .error:not(:empty) { margin-top: 8px; }

                @media (max-width: 860px) {
                  header { padding: 20px 8px; }
                  header img { width: 72px; height: 72px; }
                  main { padding: 28px 16px; outline-offset: -6px; }
                  li { grid-template-columns: minmax(0, 1fr) auto; }
                  .about, li .week { grid-column: 1 / -1; }
                  li .week { max-width: 350px; margin: 12px 0 4px; }
                  .streak { display: flex; align-items: baseline; gap: 20px; }
                  .streak b { min-width: 0; }
                }
                E
                # Draw the thread as one plain element between neighbouring stitches.
                sed -i '/^\.week \.joined/d' public/style.css
                sed -i '/The thread runs back/a .thread { display: none; position: absolute; z-index: 1; top: calc(50% - 1.5px); right: 50%; width: calc(100% + 6px); height: 3px; background: var(--madder); }\n.joined .thread { display: block; }\n.day:first-child .thread { width: calc(50% + 6px); }' public/style.css
                sed -i 's|<span class="patch done joined">|&<i class="thread"></i>|g; s|<span class="patch"></span><span class="number">|<span class="patch"><i class="thread"></i></span><span class="number">|' public/index.html
                python3 - <<'E'
                rows = ['..r.r.r..','..rrrrr..','..rryrr..','...rrr...','g...g...g','gg..g..gg','.gg.g.gg.','..ggggg..','....g....']
                out = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 90" fill="none" stroke-width="2.6" stroke-linecap="round">']
                for key, colour in {'r':'#f0687f','y':'#f2b63c','g':'#9ccbb0'}.items():
                    d = ''.join(f'M{x*10+2} {y*10+2}l6 6m0-6l-6 6' for y,r in enumerate(rows) for x,c in enumerate(r) if c==key)
                    out.append(f'  <path stroke="{colour}" d="{d}"/>')
                open('public/flower.svg','w').write('\n'.join(out)+'\n</svg>\n')
                E
                npm test 2>&1 | grep -E '^# (pass|fail)'
          - name: run_app
            input:
              start: node server.js
          - name: browser
            input:
              screenshot: true
              code: |
                const add = async (p, name) => { await p.getByLabel('New habit').fill(name); await p.getByLabel('New habit').press('Enter'); await expect(p.getByRole('button', { name: 'Add habit' })).toBeEnabled(); };
                const row = (p, name) => p.getByRole('listitem').filter({ hasText: name });
                const streak = (r, c, b) => expect(r.locator('.streak b')).toHaveText([String(c), String(b)]);
                const tick = async (r, ...days) => { for (const d of days) { const b = r.getByRole('button', { name: new RegExp(` ${d} March`) }); const was = await b.getAttribute('aria-pressed'); await b.click(); await expect(b).not.toHaveAttribute('aria-pressed', was); } };
                const welcome = await newUser(); await welcome.goto('/');
                await expect(welcome.getByText('Start with one small thing')).toBeVisible();
                const cdp = await page.context().newCDPSession(page);
                await cdp.send('Emulation.setTimezoneOverride', { timezoneId: 'America/Los_Angeles' }).catch(e => console.log('zone:', e.message));
                await page.clock.setFixedTime(new Date('2025-03-12T23:30:00-07:00'));
                await page.goto('/');
                console.log(await page.evaluate(() => new Date().toString()));
                await page.getByRole('button', { name: 'Read 10 pages' }).click();
                const read = row(page, 'Read 10 pages'), s = row(page, 'Stretch');
                await streak(read, 0, 0); await add(page, 'Stretch'); await streak(s, 0, 0);
                for (const [n, why] of [['   ', 'a name'], [' stretch ', 'already'], ['a'.repeat(61), 'too long']]) { await add(page, n); await expect(page.locator('#form-error')).toContainText(why); }
                await expect(page.getByRole('listitem')).toHaveCount(2); console.log('C1 C2 ok');
                await tick(s, 12);
                page.once('dialog', d => d.dismiss()); await s.getByRole('button', { name: 'Remove' }).click(); await streak(s, 1, 1);
                page.once('dialog', d => d.accept()); await s.getByRole('button', { name: 'Remove' }).click(); await expect(s).toHaveCount(0);
                await page.reload(); await add(page, 'Stretch'); await streak(s, 0, 0); console.log('C3 ok');
                await expect(read.getByRole('button', { name: 'Today, Wednesday 12 March' })).toBeVisible();
                await tick(read, 8, 9, 10); await streak(read, 0, 3); await tick(read, 6, 7, 11, 12); await streak(read, 7, 7);
                await tick(read, 11); await streak(read, 1, 5); await tick(read, 11);
                for (const [d, c] of [[13, 7], [14, 0]]) { await page.clock.setFixedTime(new Date(`2025-03-${d}T23:30:00-07:00`)); await page.reload(); await streak(read, c, 7); }
                await tick(read, 13, 14); await streak(read, 9, 9); console.log('C4 ok');
                await tick(s, 9, 13, 14); await app.restart(); await page.reload(); await streak(s, 2, 2);
                await page.route('**/api/**', r => r.abort()); await s.getByRole('button', { name: /12 March/ }).click();
                await expect(s.getByRole('alert')).toContainText('Could not save'); await streak(s, 2, 2); await page.unroute('**/api/**'); console.log('C5 ok');
                const phone = await newUser({ phone: true }); await phone.setViewportSize({ width: 375, height: 900 });
                await phone.clock.setFixedTime(new Date('2025-03-14T12:00:00Z')); await phone.goto('/'); await add(phone, 'w'.repeat(60));
                const long = row(phone, 'wwww'); await streak(long, 0, 0);
                await phone.keyboard.press('Shift+Tab'); await phone.keyboard.press('Shift+Tab');
                await phone.keyboard.press('Space'); await streak(long, 1, 1); await phone.keyboard.press('Space'); await streak(long, 0, 0);
                expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375); console.log('C6 ok');
                await phone.evaluate(() => scrollTo(0, 0));
      - calls:
          - name: bash
            input:
              command: rm -f data/habits.json
          - name: browser
            input:
              screenshot: true
              code: |
                const add = async (p, name) => { await p.getByLabel('New habit').fill(name); await p.getByLabel('New habit').press('Enter'); await expect(row(p, name)).toBeVisible(); };
                const row = (p, name) => p.getByRole('listitem').filter({ hasText: name });
                const streak = (r, c, b) => expect(r.locator('.streak b')).toHaveText([String(c), String(b)]);
                const tick = async (r, ...days) => { for (const d of days) { const b = r.getByRole('button', { name: new RegExp(` ${d} March`) }); const was = await b.getAttribute('aria-pressed'); await b.click(); await expect(b).not.toHaveAttribute('aria-pressed', was); } };
                const welcome = await newUser(); await welcome.goto('/');
                await expect(welcome.getByText('Start with one small thing')).toBeVisible();
                const context = await page.context().browser().newContext({ baseURL: app.url, timezoneId: 'America/Los_Angeles' });
                const la = await context.newPage();
                await la.clock.setFixedTime(new Date('2025-03-12T23:30:00-07:00')); await la.goto('/');
                await add(la, 'Read 10 pages'); const read = row(la, 'Read 10 pages');
                await expect(read.getByRole('button', { name: 'Today, Wednesday 12 March' })).toBeVisible();
                await tick(read, 8, 9, 10); await streak(read, 0, 3); await tick(read, 6, 7, 11, 12); await streak(read, 7, 7);
                await tick(read, 11); await streak(read, 1, 5); await tick(read, 11);
                for (const [d, c] of [[13, 7], [14, 0]]) { await la.clock.setFixedTime(new Date(`2025-03-${d}T23:30:00-07:00`)); await la.reload(); await streak(read, c, 7); }
                await tick(read, 13, 14); await streak(read, 9, 9); await context.close(); console.log('C4 ok');
                await page.clock.setFixedTime(new Date('2025-03-14T12:00:00Z')); await page.goto('/');
                await add(page, 'Stretch'); const s = row(page, 'Stretch');
                await tick(s, 9, 13, 14); await app.restart(); await page.reload(); await streak(s, 2, 2);
                await page.route('**/api/**', r => r.abort()); await s.getByRole('button', { name: /12 March/ }).click();
                await expect(s.getByRole('alert')).toContainText('Could not save'); await streak(s, 2, 2); await page.unroute('**/api/**'); console.log('C5 ok');
                const phone = await newUser({ phone: true }); await phone.setViewportSize({ width: 375, height: 900 });
                await phone.clock.setFixedTime(new Date('2025-03-14T12:00:00Z')); await phone.goto('/'); await add(phone, 'w'.repeat(60));
                const long = row(phone, 'wwww'); await streak(long, 0, 0);
                await phone.keyboard.press('Shift+Tab'); await phone.keyboard.press('Shift+Tab');
                await phone.keyboard.press('Space'); await streak(long, 1, 1); await phone.keyboard.press('Space'); await streak(long, 0, 0);
                expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375); console.log('C6 ok');
                await phone.evaluate(() => scrollTo(0, 0));
      - calls:
          - name: bash
            input:
              command: |
                sed -i 's/^\.thread { display: none;/& pointer-events: none;/' public/style.css
                rm -f data/habits.json
          - name: browser
            input:
              screenshot: true
              code: |
                const add = async (p, name) => { await p.getByLabel('New habit').fill(name); await p.getByLabel('New habit').press('Enter'); await expect(row(p, name)).toBeVisible(); };
                const row = (p, name) => p.getByRole('listitem').filter({ hasText: name });
                const streak = (r, c, b) => expect(r.locator('.streak b')).toHaveText([String(c), String(b)]);
                const tick = async (r, ...days) => { for (const d of days) { const b = r.getByRole('button', { name: new RegExp(` ${d} March`) }); const was = await b.getAttribute('aria-pressed'); await b.click(); await expect(b).not.toHaveAttribute('aria-pressed', was); } };
                const context = await page.context().browser().newContext({ baseURL: app.url, timezoneId: 'America/Los_Angeles' });
                const la = await context.newPage();
                await la.clock.setFixedTime(new Date('2025-03-12T23:30:00-07:00')); await la.goto('/');
                await add(la, 'Read 10 pages'); const read = row(la, 'Read 10 pages');
                await expect(read.getByRole('button', { name: 'Today, Wednesday 12 March' })).toBeVisible();
                await tick(read, 8, 9, 10); await streak(read, 0, 3); await tick(read, 6, 7, 11, 12); await streak(read, 7, 7);
                await tick(read, 11); await streak(read, 1, 5); await tick(read, 11);
                for (const [d, c] of [[13, 7], [14, 0]]) { await la.clock.setFixedTime(new Date(`2025-03-${d}T23:30:00-07:00`)); await la.reload(); await streak(read, c, 7); }
                await tick(read, 13, 14); await streak(read, 9, 9); await context.close(); console.log('C4 ok');
                await page.clock.setFixedTime(new Date('2025-03-14T12:00:00Z')); await page.goto('/');
                await add(page, 'Stretch'); const s = row(page, 'Stretch');
                await tick(s, 9, 13, 14); await app.restart(); await page.reload(); await streak(s, 2, 2);
                await page.route('**/api/**', r => r.abort()); await s.getByRole('button', { name: /12 March/ }).click();
                await expect(s.getByRole('alert')).toContainText('Could not save'); await streak(s, 2, 2); await page.unroute('**/api/**'); console.log('C5 ok');
                const phone = await newUser({ phone: true }); await phone.setViewportSize({ width: 375, height: 900 });
                await phone.clock.setFixedTime(new Date('2025-03-14T12:00:00Z')); await phone.goto('/'); await add(phone, 'w'.repeat(60));
                const long = row(phone, 'wwww'); await streak(long, 0, 0);
                await phone.keyboard.press('Shift+Tab'); await phone.keyboard.press('Shift+Tab');
                await phone.keyboard.press('Space'); await streak(long, 1, 1); await phone.keyboard.press('Space'); await streak(long, 0, 0);
                expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375); console.log('C6 ok');
                await phone.evaluate(() => scrollTo(0, 0));
      - calls:
          - name: browser
            input:
              screenshot: true
              code: |
                await page.reload();
                await expect(page.getByRole('listitem')).toHaveCount(3);
      - calls:
          - name: submit_work
            input:
              summary: Daily Thread, a one-page habit tracker with cross-stitched streaks, on a dependency-free Node server that saves to a JSON file.
              selfCheck:
                - criterion: C1
                  done: true
                  note: Added by suggestion and by typing; both began at 0 and 0.
                - criterion: C2
                  done: true
                  note: Each bad name got its own reason.
                - criterion: C3
                  done: true
                  note: Cancel kept it; confirm removed it; added again after a reload it had no history.
                - criterion: C4
                  done: true
                  note: Ran every step in America/Los_Angeles with a fixed clock.
                - criterion: C5
                  done: true
                  note: Ticks survived a restart; a failed save was reported and left the streak alone.
                - criterion: C6
                  done: true
                  note: No overflow at 375px; Space ticked and unticked.
              run:
                start: node server.js
  - step: evaluate
    key: 007-evaluate
    turns:
      - calls:
          - name: save_helpers
            input:
              code: |
                function row(page, name) { return page.getByRole('listitem').filter({ has: page.getByRole('heading', { name, exact: true }) }); }
                function day(page, name, n) { return row(page, name).getByRole('button', { name: new RegExp(`\\b${n} March`) }); }
                async function open(page, time = '2025-03-12T12:00:00Z') { await page.clock.setFixedTime(new Date(time)); await page.goto('/'); }
                async function submit(page, name) { await page.getByLabel('New habit').fill(name); await page.getByLabel('New habit').press('Enter'); }
                async function add(page, name) { await submit(page, name); await expect(row(page, name)).toBeVisible(); }
                async function tick(page, name, days, pressed = true) { for (const n of days) { await day(page, name, n).click(); await expect(day(page, name, n)).toHaveAttribute('aria-pressed', String(pressed)); } }
                async function expectStreak(page, name, current, best) {
                  await expect(row(page, name).getByText(/^Current streak/)).toHaveText(`Current streak ${current}`);
                  await expect(row(page, name).getByText(/^Best/)).toHaveText(`Best ${best}`);
                }
          - name: check
            input:
              criterion: C1
              code: |
                await open(page);
                const welcome = page.getByRole('heading', { name: 'Start with one small thing' });
                await expect(welcome).toBeVisible();
                await expect(page.getByRole('listitem')).toHaveCount(0);
                await page.getByRole('button', { name: 'Read 10 pages' }).click();
                await expectStreak(page, 'Read 10 pages', 0, 0);
                await expect(welcome).toBeHidden();
                await add(page, 'Stretch');
                await expectStreak(page, 'Stretch', 0, 0);
                await expect(page.getByRole('listitem')).toHaveCount(2);
          - name: check
            input:
              criterion: C2
              code: |
                await open(page); await add(page, 'Stretch');
                for (const [name, why] of [['   ', /a name/], [' stretch ', /already have/], ['a'.repeat(61), /too long.*60/]]) {
                  await submit(page, name);
                  await expect(page.getByRole('alert').filter({ hasText: why })).toBeVisible();
                }
                await page.reload();
                await expect(page.getByRole('listitem').getByRole('heading')).toHaveText(['Stretch']);
          - name: check
            input:
              criterion: C3
              code: |
                await open(page); await add(page, 'Stretch'); await tick(page, 'Stretch', [12]);
                let asked = '';
                page.once('dialog', d => { asked = d.message(); d.dismiss(); });
                await page.getByRole('button', { name: 'Remove Stretch' }).click();
                await expect.poll(() => asked).toContain('Stretch');
                await page.reload();
                await expect(day(page, 'Stretch', 12)).toHaveAttribute('aria-pressed', 'true');
                page.once('dialog', d => d.accept());
                await page.getByRole('button', { name: 'Remove Stretch' }).click();
                await expect(row(page, 'Stretch')).toHaveCount(0);
                await page.reload();
                await expect(page.getByRole('heading', { name: 'Start with one small thing' })).toBeVisible();
                await add(page, 'Stretch'); await expectStreak(page, 'Stretch', 0, 0);
                await expect(row(page, 'Stretch').getByRole('button', { pressed: true })).toHaveCount(0);
          - name: check
            input:
              criterion: C4
              code: |
                const context = await page.context().browser().newContext({ baseURL: app.url, timezoneId: 'America/Los_Angeles' });
                try {
                  const p = await context.newPage(), h = 'Stretch';
                  await open(p, '2025-03-12T23:30:00-07:00'); await add(p, h);
                  await expect(row(p, h).getByRole('group').getByRole('button')).toHaveText([/Thu\s*6/, /Fri\s*7/, /Sat\s*8/, /Sun\s*9/, /Mon\s*10/, /Tue\s*11/, /Today\s*12/]);
                  await tick(p, h, [8, 9, 10]); await expectStreak(p, h, 0, 3);
                  await tick(p, h, [6, 7, 11, 12]); await expectStreak(p, h, 7, 7);
                  await tick(p, h, [11], false); await expectStreak(p, h, 1, 5);
                  await tick(p, h, [11]);
                  await open(p, '2025-03-13T23:30:00-07:00'); await expectStreak(p, h, 7, 7);
                  await open(p, '2025-03-14T23:30:00-07:00'); await expectStreak(p, h, 0, 7);
                  await tick(p, h, [13, 14]); await expectStreak(p, h, 9, 9);
                } finally { await context.close(); }
          - name: check
            input:
              criterion: C5
              code: |
                const h = 'Stretch';
                await open(page); await add(page, h); await tick(page, h, [12, 11]);
                await app.restart(); await page.reload();
                await expectStreak(page, h, 2, 2);
                for (const n of [11, 12]) await expect(day(page, h, n)).toHaveAttribute('aria-pressed', 'true');
                await page.route('**/api/**', r => r.abort());
                await day(page, h, 10).click();
                const error = page.getByRole('alert').filter({ hasText: /could not/i });
                await expect(error.first()).toBeVisible();
                await expect(day(page, h, 10)).toHaveAttribute('aria-pressed', 'false');
                await expectStreak(page, h, 2, 2);
                await page.unroute('**/api/**');
                // A failed tick must also be reported when the user has already gone on to tick another habit.
                await page.reload(); await add(page, 'Walk');
                let release; const held = new Promise(r => { release = r; });
                await page.route('**/days/2025-03-10', async r => { await held; await r.abort(); });
                await day(page, h, 10).click();
                await day(page, 'Walk', 12).click();
                release();
                await expectStreak(page, 'Walk', 1, 1);
                await expect(day(page, h, 10)).toHaveAttribute('aria-pressed', 'false');
                await expect(error.first(), 'the failed tick is still reported after the next one saves').toBeVisible({ timeout: 2000 });
          - name: check
            input:
              criterion: C6
              code: |
                await page.setViewportSize({ width: 375, height: 740 });
                const h = 'W'.repeat(60);
                await open(page); await add(page, h);
                expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);
                for (let n = 6; n <= 12; n++) await expect(day(page, h, n)).toBeInViewport({ ratio: 0.99 });
                await page.reload(); await expect(row(page, h)).toBeVisible();
                for (let i = 0; i < 15 && !(await day(page, h, 12).evaluate(e => e === document.activeElement)); i++) await page.keyboard.press('Tab');
                await page.keyboard.press('Space');
                await expect(day(page, h, 12)).toHaveAttribute('aria-pressed', 'true'); await expectStreak(page, h, 1, 1);
                await page.keyboard.press('Space');
                await expect(day(page, h, 12)).toHaveAttribute('aria-pressed', 'false'); await expectStreak(page, h, 0, 0);
          - name: check
            input:
              criterion: B1
              code: |
                // A press on one day counts even when the save of the previous tick lands in the middle of it.
                const h = 'Stretch';
                await open(page); await add(page, h);
                let release; const held = new Promise(r => { release = r; });
                await page.route('**/days/2025-03-11', async r => { await held; await r.continue(); });
                await day(page, h, 11).click();
                await day(page, h, 12).hover();
                await page.mouse.down();
                release();
                await expectStreak(page, h, 1, 1);
                await page.mouse.up();
                await expect(day(page, h, 12)).toHaveAttribute('aria-pressed', 'true');
                await expectStreak(page, h, 2, 2);
          - name: browser
            input:
              screenshot: true
              code: |
                const out = {};
                await open(page);
                for (const h of ['Read 10 pages', 'Stretch', '<b>Practise</b> the piano for twenty minutes before dinner']) await add(page, h);
                const list = await (await request.get('/api/habits')).json();
                for (let i = 0; i < 104; i++) await request.put(`/api/habits/${list[0].id}/days/${new Date(Date.UTC(2025, 2, 12 - i)).toISOString().slice(0, 10)}`);
                await page.reload(); await expectStreak(page, 'Read 10 pages', 104, 104);
                out.weekX = await page.locator('li .week').evaluateAll(l => l.map(e => e.getBoundingClientRect().x));
                // human pace, 250 ms latency
                await page.route('**/days/*', async r => { await new Promise(s => setTimeout(s, 250)); await r.continue(); });
                const boxes = []; for (let n = 6; n <= 12; n++) boxes.push(await day(page, 'Stretch', n).boundingBox());
                for (const b of boxes) { await page.mouse.click(b.x + 25, b.y + 40, { delay: 110 }); await page.waitForTimeout(180); }
                await page.waitForTimeout(1200); await page.unroute('**/days/*');
                out.tickedOfSeven = await row(page, 'Stretch').getByRole('button', { pressed: true }).count();
                await add(page, 'Walk'); await page.keyboard.press('Enter'); await page.waitForTimeout(300);
                out.doubleEnter = await page.locator('#form-error').innerText();
                const phone = await newUser({ phone: true });
                await phone.route('**/api/**', r => r.abort()); await open(phone); await phone.waitForTimeout(300);
                out.loadFailed = await phone.locator('main').innerText();
                await phone.unroute('**/api/**'); await phone.reload(); await expect(row(phone, 'Walk')).toBeVisible();
                await tick(page, 'Walk', [12]);
                await phone.evaluate(() => { document.dispatchEvent(new Event('visibilitychange')); window.dispatchEvent(new Event('focus')); }); await phone.waitForTimeout(500);
                out.otherDevice = await day(phone, 'Walk', 12).getAttribute('aria-pressed');
                out.tests = (await sh('npm test 2>&1 | grep -E "^# (pass|fail)"')).stdout;
                return out;
      - calls:
          - name: submit_verdict
            input:
              criteria:
                - id: C1
                  result: pass
                - id: C2
                  result: pass
                - id: C3
                  result: pass
                - id: C4
                  result: pass
                - id: C5
                  result: fail
                  finding: "Reload, restart and a lone failed tick hold. But a failed tick goes unreported if the user has already clicked another day. Reproduce: with habits Stretch and Walk, hold Stretch's PUT for 10 March, click Walk's today, then let the first request fail. Expected: an error stays on Stretch. Observed: Walk saves, Stretch's tick is lost, and every alert is empty. act() in public/app.js clears all .error elements when each queued action starts, so the message is wiped before it is painted. Keep a row's error until the user acts again on that row after it appeared, and make it survive render(), which rebuilds the rows."
                - id: C6
                  result: pass
              bugs:
                - severity: major
                  check: B1
                  finding: "Ticks are silently dropped when several days are ticked in a row. render() replaces every button when a save returns; if that falls between mouse down and mouse up on the next day, no click fires. Reproduce: click 11 March, press the mouse on 12 March, let the first save return, release. Expected both ticked, streak 2; observed 12 March unticked, streak 1, no message. With 250 ms latency and a click about every 300 ms, only 4 of 7 clicked days were ticked (streak 1, not 7). Update the existing rows and buttons in place instead of replacing them."
                - severity: minor
                  finding: "On desktop the day columns go out of line when a streak is long: a row with streak 104 has its week at x=485, the others at x=503, because each row sizes its own auto streak column. Give that column a fixed width."
                - severity: minor
                  finding: "A page left open never fetches again. Tick today on the desktop, then return to an already open phone page (focus and visibilitychange): it still shows today unticked. Expected the saved state; fetch the list when the page becomes visible."
                - severity: minor
                  finding: If the first GET /api/habits fails, the page shows only the add form with 'Could not load your habits. Check your connection and try again.' and no control to try again. Offer a retry, or say to reload.
              scores:
                product-depth:
                  score: 7
                  reasoning: Add, tick, untick, remove and restart all work, and streaks run beyond the visible week (104 days tried). It does the little that was asked. A mistyped name cannot be amended without losing its history.
                functionality:
                  score: 5
                  reasoning: Streak arithmetic is right in Los Angeles at 23:30, across a clock change and month ends. But on a slow connection 3 of 7 quick clicks were silently ignored, and a failed save's error is wiped by the next queued tick. Stored data is not damaged. Fix these two.
                design-quality:
                  score: 7.5
                  reasoning: "A consistent sampler mood on desktop and phone: spruce band, stitched cloth, red for thread and marigold for today. The streak reads at once. Phone rows are tall, so fewer than three fit a screen."
                originality:
                  score: 8
                  reasoning: Cross-stitches joined by a thread are the streak itself, and the flower, seams and wording follow the subject.
                craft:
                  score: 7
                  reasoning: axe is clean on the first screen, long names wrap and nothing overflows at 375px. Day columns shift 18px with a three-digit streak, and there is no pending state while a tick saves.
                code-quality:
                  score: 7
                  reasoning: Small files with one job each, pure date rules with 6 passing tests, atomic writes, names set as text. The store has no tests; rebuilding all rows and keeping errors only in the DOM cause both main bugs.
                usability:
                  score: 7
                  reasoning: The welcome explains the idea, refusals say why, removal confirms and the keyboard works. Dropped clicks and wiped errors leave the user without feedback, and a failed load has no retry.
  - step: generate
    key: 008-generate
    turns:
      - text: I'll read the page code and reproduce the findings, holding requests by hand so that nothing depends on timing.
        calls:
          - name: bash
            input:
              command: cat public/app.js public/index.html; grep -n -E '^li |^\.error|^\.day|^\.remove|suggestions' public/style.css; rm -f data/habits.json
          - name: run_app
            input:
              start: node server.js
          - name: browser
            input:
              code: |
                await page.clock.setFixedTime(new Date('2025-03-12T12:00:00Z'));
                for (const name of ['Stretch', 'Walk']) await request.post('/api/habits', { data: { name } });
                await page.goto('/');
                const row = (name) => page.getByRole('listitem').filter({ hasText: name });
                const day = (name, d) => row(name).getByRole('button', { name: new RegExp(` ${d} March`) });
                const hold = async (d) => { let got; const held = new Promise(r => got = r); await page.route(`**/days/2025-03-${d}`, got, { times: 1 }); await day('Stretch', d).click(); return held; };
                let route = await hold(10); await day('Walk', 12).click(); await route.abort();
                await expect(day('Walk', 12)).toHaveAttribute('aria-pressed', 'true');
                console.log('error after a failed tick:', JSON.stringify(await row('Stretch').locator('.error').textContent()));
                route = await hold(11); await day('Stretch', 12).hover(); await page.mouse.down();
                const pressed = await day('Stretch', 12).elementHandle(); await route.continue();
                await expect(day('Stretch', 11)).toHaveAttribute('aria-pressed', 'true');
                console.log('button under the mouse survives:', await pressed.evaluate(e => e.isConnected)); await page.mouse.up();
      - text: Both reproduce. Rows will now be updated in place, and an error stays until the user acts on that row again.
        calls:
          - name: bash
            input:
              command: |
                cat > public/app.js <<'E'
                import { localDay, shift, streaks, weekEnding } from './days.js';

                const $ = (selector, root = document) => root.querySelector(selector);
                const clone = (template) => $(template).content.firstElementChild.cloneNode(true);
                const format = (day, options) => new Date(day).toLocaleDateString('en-GB', { ...options, timeZone: 'UTC' });
                const longDate = (day) => `${format(day, { weekday: 'long' })} ${format(day, { day: 'numeric', month: 'long' })}`;
                const dayPath = (id, day) => `/${id}/days/${day}`;

                let habits = [];
                let today = localDay();
                let queue = Promise.resolve();
                const rows = new Map(); // Habit id to element. Rows are kept, so a save cannot swallow a click or an error.
                const pending = new Map(); // Day path to the latest change that is still being saved.

                function setText(element, text) {
                  if (element.textContent !== String(text)) element.textContent = text;
                }

                async function request(method, path = '', body) {
                  const response = await fetch(`/api/habits${path}`, { method, body: JSON.stringify(body) }).catch(() => {
                    const outcome = method === 'GET' ? 'load your habits' : 'save that';
                    throw new Error(`Could not ${outcome}. Check your connection and try again.`);
                  });
                  const result = await response.json().catch(() => null);
                  if (!response.ok || !result) throw new Error(result?.error ?? 'Could not reach your habits. Try again.');
                  habits = result;
                  setText($('#load-error'), '');
                  render();
                }

                // Actions run in order. An error stays in its slot until the user next acts there.
                function act(slot, action) {
                  setText(slot, '');
                  queue = queue.then(action).catch((error) => {
                    const shown = slot.isConnected ? slot : $('#form-error');
                    setText(shown, error.message);
                    shown.scrollIntoView({ block: 'nearest' });
                  });
                  return queue;
                }

                const load = () => act($('#load-error'), () => request('GET'));

                async function toggle(id, button) {
                  const path = dayPath(id, button.dataset.day);
                  const change = { done: !(pending.get(path)?.done ?? button.getAttribute('aria-pressed') === 'true') };
                  pending.set(path, change);
                  render();
                  await act($('.error', rows.get(id)), () => request(change.done ? 'PUT' : 'DELETE', path));
                  if (pending.get(path) === change) pending.delete(path);
                  render();
                }

                function remove({ id, name }) {
                  if (!confirm(`Remove “${name}” and all its history? This cannot be undone.`)) return;
                  act($('.error', rows.get(id)), async () => {
                    await request('DELETE', `/${id}`);
                    $('#name').focus();
                  });
                }

                function createRow(habit) {
                  const row = clone('#habit');
                  setText($('h3', row), habit.name);
                  $('.week', row).setAttribute('aria-label', habit.name);
                  $('.week', row).append(...weekEnding(today).map(() => clone('#day')));
                  $('.week', row).onclick = (event) => {
                    const button = event.target.closest('.day');
                    if (button && event.detail < 2) toggle(habit.id, button); // A double click counts once.
                  };
                  $('.remove', row).setAttribute('aria-label', `Remove ${habit.name}`);
                  $('.remove', row).onclick = () => remove(habit);
                  return row;
                }

                function updateDay(button, habit, day) {
                  const done = habit.days.includes(day);
                  button.dataset.day = day;
                  button.setAttribute('aria-pressed', done);
                  button.setAttribute('aria-busy', pending.has(dayPath(habit.id, day)));
                  button.setAttribute('aria-label', `${day === today ? 'Today, ' : ''}${longDate(day)}`);
                  setText($('.weekday', button), day === today ? 'Today' : format(day, { weekday: 'short' }));
                  setText($('.number', button), format(day, { day: 'numeric' }));
                  const { classList } = $('.patch', button);
                  classList.toggle('done', done);
                  classList.toggle('joined', done && habit.days.includes(shift(day, -1)));
                  classList.toggle('today', day === today);
                }

                function hint(habit, current) {
                  if (habit.days.includes(today)) return 'Stitched for today.';
                  if (current) return 'Tick today to keep it going.';
                  return habit.days.length ? 'Pick up the thread today.' : 'Tick today for your first stitch.';
                }

                function updateRow(row, habit) {
                  const { current, best } = streaks(habit.days, today);
                  weekEnding(today).forEach((day, i) => updateDay($('.week', row).children[i], habit, day));
                  setText($('.hint', row), hint(habit, current));
                  setText($('.current b', row), current);
                  setText($('.best b', row), best);
                  $('.current', row).classList.toggle('alive', current > 0);
                }

                function render() {
                  today = localDay();
                  const done = habits.filter((habit) => habit.days.includes(today)).length;
                  $('#welcome').hidden = habits.length > 0;
                  $('#tracker').hidden = habits.length === 0;
                  setText($('#date'), longDate(today));
                  setText($('#progress'), `${done} of ${habits.length} done today`);
                  for (const [id, row] of rows) {
                    if (habits.some((habit) => habit.id === id)) continue;
                    row.remove();
                    rows.delete(id);
                  }
                  for (const habit of habits) {
                    if (!rows.has(habit.id)) rows.set(habit.id, $('#habits').appendChild(createRow(habit)));
                    updateRow(rows.get(habit.id), habit);
                  }
                }

                $('#add').onsubmit = async (event) => {
                  event.preventDefault();
                  const name = $('#name').value;
                  $('#name').focus();
                  $('#add button').disabled = true;
                  await act($('#form-error'), async () => {
                    await request('POST', '', { name });
                    if ($('#name').value === name) $('#name').value = '';
                  });
                  $('#add button').disabled = false;
                };

                for (const button of $('#suggestions').children) {
                  button.onclick = (event) => {
                    if (event.detail > 1) return;
                    act($('#form-error'), async () => {
                      await request('POST', '', { name: button.textContent });
                      $('#habits li:last-child .day:last-child').focus();
                    });
                  };
                }

                // A page left open moves on at midnight, and catches up with other devices when the user returns.
                setInterval(() => {
                  if (habits.length && localDay() !== today) render();
                }, 1000);
                document.addEventListener('visibilitychange', () => document.hidden || load());
                window.addEventListener('focus', load);
                $('#retry').onclick = load;

                load();
                E
                sed -i 's|^  <main>|&\n    <p id="load-error" class="error" role="alert"></p>\n    <button type="button" id="retry">Try again</button>|' public/index.html
                sed -i 's/350px auto auto;/350px 176px auto;/
                s/^#suggestions button {/#suggestions button, #retry {/
                /^\.day:hover/a .day[aria-busy="true"] .patch { outline: 2px dashed var(--madder); outline-offset: -6px; }
                /^\.error:not/a #retry { margin: 8px 0 24px; }\n#load-error:empty + #retry { display: none; }' public/style.css
                rm -f data/habits.json
          - name: browser
            input:
              screenshot: true
              code: |
                await page.clock.setFixedTime(new Date('2025-03-12T12:00:00Z'));
                const row = (name) => page.getByRole('listitem').filter({ hasText: name });
                const day = (name, d) => row(name).getByRole('button', { name: new RegExp(` ${d} March`) });
                const streak = (name, c, b) => expect(row(name).locator('.streak b')).toHaveText([String(c), String(b)]);
                const add = async (name) => { await expect(page.getByRole('button', { name: 'Add habit' })).toBeEnabled(); await page.getByLabel('New habit').fill(name); await page.keyboard.press('Enter'); };
                const hold = async (d) => { let got; const held = new Promise(r => got = r); await page.route(`**/days/2025-03-${d}`, got, { times: 1 }); await day('Stretch', d).click(); return held; };
                await page.route('**/api/habits', r => r.abort()); await page.goto('/');
                await expect(page.getByText('Could not load')).toBeVisible(); await page.unroute('**/api/habits');
                await page.getByRole('button', { name: 'Try again' }).click();
                await page.getByRole('button', { name: 'Read 10 pages' }).click(); await streak('Read', 0, 0);
                await add('Stretch'); await streak('Stretch', 0, 0);
                for (const [n, why] of [['   ', 'a name'], [' stretch ', 'already'], ['a'.repeat(61), 'too long']]) { await add(n); await expect(page.locator('#form-error')).toContainText(why); }
                console.log('retry, C1, C2 ok');
                let route = await hold(10); await day('Read', 12).click(); await route.abort(); await streak('Read', 1, 1);
                await expect(row('Stretch').getByRole('alert')).toContainText('Could not save'); await streak('Stretch', 0, 0);
                route = await hold(11); await day('Stretch', 12).hover(); await page.mouse.down(); await route.continue();
                await streak('Stretch', 1, 1); await page.mouse.up(); await streak('Stretch', 2, 2);
                await app.restart(); await page.reload(); await streak('Stretch', 2, 2); console.log('C5 and the dropped click ok');
                page.once('dialog', d => d.dismiss()); await page.getByRole('button', { name: 'Remove Stretch' }).click(); await streak('Stretch', 2, 2);
                page.once('dialog', d => d.accept()); await page.getByRole('button', { name: 'Remove Stretch' }).click(); await expect(row('Stretch')).toHaveCount(0);
                await add('Stretch'); await streak('Stretch', 0, 0); console.log('C3 ok');
                for (const d of [6, 7, 8, 9, 10, 11, 12]) await day('Stretch', d).click();
                await streak('Stretch', 7, 7); await day('Stretch', 11).click(); await streak('Stretch', 1, 5); await day('Stretch', 11).click(); await streak('Stretch', 7, 7);
                for (const [d, c] of [[13, 7], [14, 0]]) { await page.clock.setFixedTime(new Date(`2025-03-${d}T12:00:00Z`)); await page.reload(); await streak('Stretch', c, 7); }
                for (const d of [13, 14]) await day('Stretch', d).click();
                await streak('Stretch', 9, 9); console.log('C4 ok in UTC');
                await page.setViewportSize({ width: 375, height: 800 }); await add('w'.repeat(60)); await streak('www', 0, 0);
                await page.keyboard.press('Shift+Tab'); await page.keyboard.press('Shift+Tab');
                await page.keyboard.press('Space'); await streak('www', 1, 1); await page.keyboard.press('Space'); await streak('www', 0, 0);
                expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375); console.log('C6 ok');
                await page.setViewportSize({ width: 1280, height: 800 });
                const [{ id }] = await (await request.get('/api/habits')).json();
                for (let i = 0; i < 104; i++) await request.put(`/api/habits/${id}/days/${new Date(Date.UTC(2025, 2, 14 - i)).toISOString().slice(0, 10)}`);
                await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange'))); await streak('Read', 104, 104);
                return page.locator('li .week').evaluateAll(weeks => weeks.map(w => w.getBoundingClientRect().x));
      - calls:
          - name: submit_work
            input:
              summary: Rows update in place, so quick clicks are never dropped and a failed tick's error stays. Also a saving mark, aligned day columns, a refresh on returning to the page, and a retry for a failed load.
              selfCheck:
                - criterion: C1
                  done: true
                  note: Added by suggestion and by typing.
                - criterion: C2
                  done: true
                  note: Each bad name got its own reason.
                - criterion: C3
                  done: true
                  note: Cancel kept it; confirm removed it and its history.
                - criterion: C4
                  done: true
                  note: Rerun in UTC; the date rules are unchanged since the Los Angeles run.
                - criterion: C5
                  done: true
                  note: The error stays while another habit saves; ticks survived a restart.
                - criterion: C6
                  done: true
                  note: No overflow at 375px; Space ticked and unticked.
              run:
                start: node server.js
  - step: evaluate
    key: 009-evaluate
    turns:
      - calls:
          - name: browser
            input:
              screenshot: true
              code: |
                const out = {};
                await open(page);
                for (const h of ['Read', 'Stretch', 'Walk']) await add(page, h);
                const list = await (await request.get('/api/habits')).json();
                for (let i = 0; i < 104; i++) await request.put(`/api/habits/${list[0].id}/days/${new Date(Date.UTC(2025, 2, 12 - i)).toISOString().slice(0, 10)}`);
                const focus = () => page.evaluate(() => window.dispatchEvent(new Event('focus')));
                await focus(); await expectStreak(page, 'Read', 104, 104);
                out.aligned = await page.locator('li .week').evaluateAll(l => new Set(l.map(e => e.getBoundingClientRect().x)).size === 1);
                await page.route('**/days/*', async r => { await new Promise(s => setTimeout(s, 250)); await r.continue(); });
                for (let n = 6; n <= 12; n++) await day(page, 'Stretch', n).click({ delay: 110 });
                await expectStreak(page, 'Stretch', 7, 7); await page.unroute('**/days/*');
                await day(page, 'Walk', 12).dblclick(); await expectStreak(page, 'Walk', 1, 1);
                await page.clock.setFixedTime(new Date('2025-03-13T00:00:05Z'));
                await tick(page, 'Stretch', [13]); await expectStreak(page, 'Stretch', 8, 8);
                // load failure and retry
                await page.route('**/api/**', r => r.abort()); await page.reload();
                const retry = page.getByRole('button', { name: 'Try again' });
                await expect(retry).toBeVisible(); await page.unroute('**/api/**');
                await retry.click(); await expectStreak(page, 'Stretch', 8, 8);
                // a row error clearing moves the rows below
                await page.route('**/api/**', r => r.abort());
                await day(page, 'Walk', 13).click(); await expect(row(page, 'Walk').getByRole('alert')).toContainText('Could not');
                await page.unroute('**/api/**');
                await request.put(`/api/habits/${list[2].id}/days/2025-03-13`); await focus(); await expectStreak(page, 'Walk', 2, 2);
                out.errorAfterCatchUp = await row(page, 'Walk').getByRole('alert').innerText();
                // failed background refresh while scrolled down
                await page.setViewportSize({ width: 375, height: 600 });
                await page.getByLabel('New habit').fill('Half typed');
                out.scrolledBefore = await page.evaluate(() => scrollY > 0);
                await page.route('**/api/**', r => r.abort()); await focus(); await expect(retry).toBeVisible();
                out.fieldInViewAfter = await page.getByLabel('New habit').evaluate(e => e.getBoundingClientRect().top < innerHeight);
                await page.unroute('**/api/**');
                out.noOverflow = await page.evaluate(() => document.documentElement.scrollWidth <= 375);
                await page.setViewportSize({ width: 1280, height: 800 }); await page.evaluate(() => scrollTo(0, 0));
                return out;
      - calls:
          - name: submit_verdict
            input:
              criteria:
                - id: C5
                  result: pass
              bugs:
                - severity: minor
                  finding: "A failed background refresh moves the page. At 375x600 with three habits, type in New habit, go offline and refocus the window: the page scrolls up to the load error and the field being typed in leaves the screen. Expected the scroll position to stay; scroll to an error only for an action that the user took."
                - severity: minor
                  finding: "A row's save error does not name the day and outlives its cause. Fail a tick for today, tick that day from another device, then refocus: the row shows 'Stitched for today.' and 'Could not save that. Check your connection and try again.' together. Name the day in the message, and clear it once the saved state matches."
              scores:
                product-depth:
                  score: 7
                  reasoning: Add, tick, untick, remove and restart work, streaks run beyond the visible week, and an open page catches up with other devices. A mistyped name cannot be amended without losing its history.
                functionality:
                  score: 8
                  reasoning: Seven quick clicks under 250 ms latency all count, a double click counts once, midnight rolls over without a reload, a 104-day streak is right, and a failed tick stays reported. Only a stale error message and a scroll jump when offline remain.
                design-quality:
                  score: 7.5
                  reasoning: "A consistent sampler mood: spruce band, stitched cloth, red thread, marigold for today. The streak reads at once. Errors share the red of success, and phone rows are tall."
                originality:
                  score: 8
                  reasoning: Cross-stitches joined by a thread are the streak itself, and the flower, seams and wording follow the subject.
                craft:
                  score: 7.5
                  reasoning: axe is clean on the first screen, columns now align with a three-digit streak, and nothing overflows at 375px. The load error pushes the list down and scrolls the page.
                code-quality:
                  score: 7
                  reasoning: Small files with one job each, pure tested date rules, atomic writes, and rows now updated in place. The store and the action queue have no unit tests.
                usability:
                  score: 7.5
                  reasoning: The welcome explains the idea, refusals say why, removal confirms, and a failed load has a working retry. A save error should name the day that failed.
