import type { ComponentChildren } from 'preact';
import { hashOfPlace, type Place, usePlace } from '../place';

interface Props {
  to: Place;
  label?: string;
  title?: string;
  tabIndex?: number;
  children: ComponentChildren;
}

// It is a real address, so it can be copied or opened in another tab.
export function Link({ to, label, children, ...rest }: Props) {
  const { place } = usePlace();
  return (
    <a
      href={hashOfPlace({ ...place, ...to })}
      aria-label={label}
      onClick={(event) => event.stopPropagation()}
      {...rest}
    >
      {children}
    </a>
  );
}
