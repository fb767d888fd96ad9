request: A setlist for our band's next gig. We add songs with their length, put them in order, tick them off as we rehearse, and see how long the set runs.
spec:
  title: Setlist
  summary: One shared running order for a band, with the length of the set always in view.
  kind: fullstack
  designLanguage: A sheet taped to a stage floor. Black ground, heavy white capitals, strips of yellow gaffer tape.
  features:
    - id: F1
      name: Songs
      stories:
        - I add and remove songs, and see the total length of the set.
        - I am told when a title or a length makes no sense.
    - id: F2
      name: Preparing the set
      stories:
        - I move songs up and down, and the band sees that order.
        - I tick a song off as rehearsed.
  sprints:
    - { goal: Plan a set, features: [F1, F2] }
criteria:
  - id: C1
    feature: F1
    behavior: Adding or removing a song changes the list and the total length.
    verify: Add a song of 3:30; it is last and the total grows by 3:30. Remove it; the total is as before.
  - id: C2
    feature: F1
    behavior: A song with no title, or with a length that is not minutes and seconds, is refused with a message.
    verify: Try a blank title, then the length 3:75; each shows a message and adds nothing.
  - id: C3
    feature: F2
    behavior: Songs can be moved up and down, and the set keeps that order.
    verify: Move a song one place; the list has the new order from then on.
  - id: C4
    feature: F2
    behavior: A song that is ticked as rehearsed stays ticked.
    verify: Tick one song and reload; it alone is ticked.
