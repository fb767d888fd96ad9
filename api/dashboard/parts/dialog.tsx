import { type ReactNode, useRef } from 'react';

interface ConfirmProps {
  label: string;
  question: string;
  disabled: boolean;
  onConfirm: () => void;
  children: ReactNode;
}

/** A button that asks first. The safe answer has the focus. */
export function Confirm({ label, question, disabled, onConfirm, children }: ConfirmProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  return (
    <>
      <button disabled={disabled} onClick={() => dialog.current?.showModal()}>
        {label}…
      </button>
      <dialog ref={dialog} aria-label={question}>
        <form method="dialog" className="stack">
          <h2>{question}</h2>
          <p className="prose">{children}</p>
          <div className="row">
            <button>Go back</button>
            <button className="final" onClick={onConfirm}>
              {label}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}

export function Picture({ url, alt }: { url: string; alt: string }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  return (
    <div>
      <button className="picture" title="Enlarge" onClick={() => dialog.current?.showModal()}>
        <img src={url} alt={alt} />
      </button>
      <dialog ref={dialog} className="enlarged" aria-label={alt}>
        <form method="dialog" className="stack">
          <button>Close</button>
          <img src={url} alt={alt} />
        </form>
      </dialog>
    </div>
  );
}
