import type { Page } from '@playwright/test';

/** Loudness from 0 to 1 and the strongest pitch, at the loudest moment. Both are 0 in silence. */
export interface Sound {
  rms: number;
  hz: number;
}

type Tapped = typeof globalThis & { audioTaps?: Map<unknown, AnalyserNode> };

/** Runs in the page before its own scripts: whatever is connected to the speakers is connected to an analyser too. */
export function tapAudio(): void {
  const taps = new Map<unknown, AnalyserNode>();
  Object.defineProperty(globalThis, 'audioTaps', { value: taps });
  for (const name of ['connect', 'disconnect'] as const) {
    const original = Reflect.get(AudioNode.prototype, name) as (...args: unknown[]) => unknown;
    Reflect.set(AudioNode.prototype, name, function (this: AudioNode, ...args: unknown[]) {
      const result = original.apply(this, args);
      const { context } = this;
      if (args[0] === context.destination && context instanceof AudioContext) {
        if (!taps.has(context))
          taps.set(context, new AnalyserNode(context, { fftSize: 8192, smoothingTimeConstant: 0 }));
        original.call(this, taps.get(context), ...args.slice(1));
      }
      return result;
    });
  }
}

async function loudestMoment(ms: number): Promise<Sound> {
  let loudest = { rms: 0, hz: 0 };
  const end = performance.now() + ms;
  do {
    await new Promise((resolve) => setTimeout(resolve, 20));
    for (const tap of (globalThis as Tapped).audioTaps?.values() ?? []) {
      if (tap.context.state !== 'running') continue;
      const wave = new Float32Array(tap.fftSize);
      tap.getFloatTimeDomainData(wave);
      const rms = Math.sqrt(wave.reduce((sum, sample) => sum + sample * sample, 0) / wave.length);
      if (rms <= loudest.rms) continue;
      const levels = new Float32Array(tap.frequencyBinCount);
      tap.getFloatFrequencyData(levels);
      loudest = { rms, hz: (levels.indexOf(Math.max(...levels)) * tap.context.sampleRate) / tap.fftSize };
    }
  } while (performance.now() < end);
  return { rms: Number(loudest.rms.toFixed(4)), hz: Math.round(loudest.hz) };
}

export const listen = (page: Page, ms: number): Promise<Sound> => page.evaluate(loudestMoment, ms);
