import { type ReactNode, useState } from 'react';

interface FoldProps {
  summary: ReactNode;
  startsOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** Its content is neither rendered nor fetched until it is opened. */
export function Fold({ summary, startsOpen = false, className = 'fold', children }: FoldProps): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  return (
    <details className={className} open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <div className="stack">{children}</div>}
    </details>
  );
}
