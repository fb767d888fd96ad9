request: A private notebook on the web. People make an account, then write, edit and delete notes that nobody else can get at.
spec:
  title: Commonplace
  summary: A quiet private notebook for people who collect thoughts and quotations.
  kind: fullstack
  designLanguage: A ruled exercise book. Off-white paper, blue-black ink, one red margin line, serif type throughout.
  features:
    - id: F1
      name: Accounts
      stories:
        - I create an account, log out and log in again.
        - Nobody else can get at my notes.
    - id: F2
      name: Notes
      stories:
        - I add a note and delete it.
        - I edit a note and my edit is kept.
  sprints:
    - { goal: Keep private notes, features: [F1, F2] }
criteria:
  - id: C1
    feature: F1
    behavior: An account can be created and logged in to again, and a wrong password is refused with a message.
    verify: Create an account and log out. A wrong password shows a message; the right one opens the notebook.
  - id: C2
    feature: F2
    behavior: An added note appears in its author's notebook, and a deleted one leaves it.
    verify: Add two notes, delete one and reload; only the other is listed.
  - id: C3
    feature: F2
    behavior: An edit to a note is stored for good, a restart of the server included.
    verify: Add a note, edit its text and save; the new text is there when the author comes back.
  - id: C4
    feature: F1
    behavior: One user cannot read, change or delete another user's notes.
    verify: Add a note as one user, and try to get at it as a second user.
