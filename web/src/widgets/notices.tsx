import type { ComponentChildren } from 'preact';
import type { Problem } from '../api';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty" role="status">
      <span class="spinner" />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Trouble({ problem, id }: { problem: Problem | null | undefined; id?: string }) {
  if (!problem) return null;
  return (
    <div class="trouble" role="alert" id={id}>
      {problem.message}
      {problem.hint && <div class="hint">{problem.hint}</div>}
    </div>
  );
}
