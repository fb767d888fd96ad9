import type { Page } from '@playwright/test';

/** At the loudest moment: loudness from 0 to 1, in all and on each side, and the strongest pitch. */
export interface Sound {
  rms: number;
  left: number;
  right: number;
  hz: number;
}

export const SILENCE: Sound = { rms: 0, left: 0, right: 0, hz: 0 };

type Tap = Record<'both' | 'left' | 'right', AnalyserNode>;
type Tapped = typeof globalThis & { audioTaps?: Map<unknown, Tap> };

/** Runs in the page before its own scripts: whatever is connected to the speakers is connected to analysers too. */
export function tapAudio(): void {
  const taps = new Map<unknown, Tap>();
  Object.defineProperty(globalThis, 'audioTaps', { value: taps });

  function newTap(context: AudioContext): Tap {
    const options = { fftSize: 8192, smoothingTimeConstant: 0 };
    const [left, right] = [new AnalyserNode(context, options), new AnalyserNode(context, options)];
    // Two explicit channels, so that a mono sound is heard on both sides, as it is from speakers.
    const both = new AnalyserNode(context, { ...options, channelCount: 2, channelCountMode: 'explicit' });
    const sides = both.connect(new ChannelSplitterNode(context, { numberOfOutputs: 2 }));
    sides.connect(left, 0);
    sides.connect(right, 1);
    return { both, left, right };
  }

  for (const name of ['connect', 'disconnect'] as const) {
    const original = Reflect.get(AudioNode.prototype, name) as (...args: unknown[]) => unknown;
    Reflect.set(AudioNode.prototype, name, function (this: AudioNode, ...args: unknown[]) {
      const result = original.apply(this, args);
      const { context } = this;
      if (args[0] === context.destination && context instanceof AudioContext) {
        if (!taps.has(context)) taps.set(context, newTap(context));
        original.call(this, taps.get(context)?.both, ...args.slice(1));
      }
      return result;
    });
  }
}

async function loudestMoment({ ms, silence }: { ms: number; silence: Sound }): Promise<Sound> {
  function rmsOf(analyser: AnalyserNode): number {
    const wave = new Float32Array(analyser.fftSize);
    analyser.getFloatTimeDomainData(wave);
    return Number(Math.sqrt(wave.reduce((sum, sample) => sum + sample * sample, 0) / wave.length).toFixed(4));
  }

  let loudest = silence;
  const end = performance.now() + ms;
  do {
    await new Promise((resolve) => setTimeout(resolve, 20));
    for (const { both, left, right } of (globalThis as Tapped).audioTaps?.values() ?? []) {
      const rms = both.context.state === 'running' ? rmsOf(both) : 0;
      if (rms <= loudest.rms) continue;
      const levels = new Float32Array(both.frequencyBinCount);
      both.getFloatFrequencyData(levels);
      const hz = Math.round((levels.indexOf(Math.max(...levels)) * both.context.sampleRate) / both.fftSize);
      loudest = { rms, left: rmsOf(left), right: rmsOf(right), hz };
    }
  } while (performance.now() < end);
  return loudest;
}

export const listen = (page: Page, ms: number): Promise<Sound> =>
  page.evaluate(loudestMoment, { ms, silence: SILENCE });
