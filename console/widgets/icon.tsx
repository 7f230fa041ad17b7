import type { JSX } from 'preact';

const PATHS = {
  chevron: 'm6 4 4 4-4 4',
  close: 'm4 4 8 8m0-8-8 8',
  copy: 'M6 6h7.5v7.5H6zM10 6V2.5H2.5V10H6',
  edit: 'm2.5 13.5.7-3.2 7.6-7.6 2.5 2.5-7.6 7.6z',
  key: 'M7.2 8.8 13.5 2.5m-2.5 2.5 2 2M8 11a3 3 0 1 1-6 0 3 3 0 0 1 6 0',
  moon: 'M13.5 9.5a5.8 5.8 0 1 1-7-7 5.5 5.5 0 0 0 7 7',
  play: 'M4.5 3v10l8.5-5z',
  stop: 'M4 4h8v8H4z',
  sun: 'M11 8a3 3 0 1 1-6 0 3 3 0 0 1 6 0M8 1v1m0 12v1M1 8h1m12 0h1M3 3l.8.8m8.4 8.4.8.8M3 13l.8-.8m8.4-8.4L13 3',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2m-6 0 .5 9h7l.5-9',
  upload: 'M8 10.5v-8m-3 3 3-3 3 3M2.5 10.5v3h11v-3',
};

type IconName = keyof typeof PATHS;

export function Icon({ name }: { readonly name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  readonly icon: IconName;
  readonly label: string;
  onClick(): void;
}

export function IconButton({ icon, label, onClick }: IconButtonProps): JSX.Element {
  return (
    <button type="button" class="quiet square" title={label} aria-label={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
