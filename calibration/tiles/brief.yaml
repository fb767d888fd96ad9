request: A small tile map editor for a top-down game. I pick a terrain, click or drag to paint, can mirror my strokes, and save the map.
spec:
  title: Tessera
  summary: A one-screen editor in which a hobbyist game maker paints a 12 by 8 terrain map and keeps it.
  kind: fullstack
  designLanguage: A surveyor's field sheet. Deep pine surround, parchment map, flat terrain colours, serif title, monospaced readouts.
  features:
    - id: F1
      name: Painting
      stories:
        - I choose a terrain and click a tile to paint it.
        - I drag from one tile to another to fill the rectangle between them.
        - I turn on Mirror to paint both halves of the map at once.
    - id: F2
      name: Saving
      stories:
        - I save the map and find it again when I come back.
  sprints:
    - { goal: Paint and save a map, features: [F1, F2] }
criteria:
  - id: C1
    feature: F1
    behavior: Clicking a tile gives that tile, and no other, the chosen terrain.
    verify: Choose Water and click one tile; exactly that tile is water. Choose Sand and click it again; it is sand.
  - id: C2
    feature: F1
    behavior: Dragging from one tile to another fills the rectangle between them with the chosen terrain.
    verify: Choose a terrain, drag diagonally across the map and release; the rectangle has that terrain.
  - id: C3
    feature: F1
    behavior: With Mirror on, a click paints the map symmetrically, left to right.
    verify: Turn Mirror on and click a tile near the left edge; turn it off and click another.
  - id: C4
    feature: F2
    behavior: A saved map is kept.
    verify: Click a few tiles, press Save map, restart the server and reload; the same tiles are painted.
