import type { ReactNode } from 'react';
import type { Verdict } from '../../../core/domain/round.js';

const LONG_TITLE = 40;

export const PageTitle = ({ children }: { children: string }): ReactNode => (
  <>
    <title>{`${children} – autobuild`}</title>
    <h1 className={children.length > LONG_TITLE ? 'long' : undefined}>{children}</h1>
  </>
);

export const Stamp = ({ verdict }: { verdict: Verdict | null }): ReactNode =>
  verdict && <span className={`stamp ${verdict}`}>{verdict}</span>;

/** A wide table scrolls by itself, also by keyboard, and never widens the page. */
export const Table = ({ label, children }: { label: string; children: ReactNode }): ReactNode => (
  <div className="scrolls" tabIndex={0} role="group" aria-label={label}>
    <table>{children}</table>
  </div>
);
