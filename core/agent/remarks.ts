// What the loop itself says to an agent.

export const HANDOFF_TOOL = {
  name: 'write_handoff',
  description: 'Passes your notes to the fresh context that continues this step. Call it only when asked to.',
};

const WHAT_TO_HAND_OVER = `Done: what works, and how you know.
In hand: what you were in the middle of, and the very next action.
To do: what remains, in order.
Map: the files, commands, routes and selectors that matter, a line each.
Learned: decisions and their reasons, dead ends, and traps.`;

export const remarks = {
  handoff: `This context is nearly full. Call ${HANDOFF_TOOL.name} now, alone. A fresh context takes over with the same brief, files and running processes, and only your notes of this conversation. There is no hurry to finish the work. Write under these headings:\n${WHAT_TO_HAND_OVER}`,
  compaction: `Summarize for yourself, to carry on with the work. The brief will be given again, so leave it out. Use these headings:\n${WHAT_TO_HAND_OVER}`,
  handoffUnasked: 'Not now: this context still has room. Carry on; you will be asked when it is time.',
  begin: 'Begin.',
  limitsRaised: 'The user has raised the limits. There is no need to hurry any more: finish the work properly.',
  afterCompaction: 'The summary above is your own, of this step so far. Carry on from there.',
  afterHandoff: (notes: string) =>
    `You began this step in an earlier context and left these notes. Carry on from there.\n\n<notes>\n${notes}\n</notes>`,
  afterLoss: (notes: string, calls: string[]) =>
    [
      'You began this step in an earlier context, which ended before you could leave notes. Your work is intact: look at what is there before you redo any of it.',
      notes && `Older notes:\n<notes>\n${notes}\n</notes>`,
      calls.length && `Your last calls:\n${calls.map((call) => `- ${call}`).join('\n')}`,
    ]
      .filter(Boolean)
      .join('\n\n'),
  guidance: (texts: string[]) =>
    `Guidance from the user, oldest first. Where it conflicts with anything earlier, it wins.\n${texts.map((text) => `<guidance>\n${text}\n</guidance>`).join('\n')}`,
  noCall: (finish: string) =>
    `Nobody reads prose here and nobody can answer a question. Decide for yourself and go on with a tool call, or call ${finish} if you are done.`,
  unknownTool: (name: string, known: string[]) =>
    `There is no tool named ${JSON.stringify(name)}. Use one of: ${known.join(', ')}.`,
  circling:
    'You have been repeating the same few calls, and they are not getting you further. Say what you expected and what you saw, then try a different way, or finish and report what does not work. If the repeats go on, the build stops.',
  killedWorker:
    'This turn was started three times, and each time the machine running it went down. Its changes were undone. Do it another way, with less memory or in smaller parts.',
  dropped: {
    cut: 'Your last reply ran out of output tokens and was discarded: nothing in it ran. Write smaller pieces, such as one file a call, and split any long file.',
    empty: 'Your last reply was empty. Go on with a tool call.',
    refused:
      'Your last reply was stopped by a safety filter and discarded. If the task is an ordinary one, go on with it.',
    garbled:
      'Your last reply could not be read and was discarded: nothing in it ran. Send it again, with valid JSON as the input of each tool call.',
  },
};
