import { currentBody } from './emitting.ts';
import { type Amount, type Scalar, scalar, variable } from './scalar.ts';
import { times } from './wat.ts';

/** A loop or block that is being written. Each call jumps if the condition is not 0, or always if there is none. */
export interface Jumps {
  leave(condition?: Scalar): void;
  /** Starts the next turn. */
  next(condition?: Scalar): void;
}

let labels = 0;

export function when(condition: Scalar, then: () => void, otherwise?: () => void): void {
  const body = currentBody();
  const branches = [['then', ...body.nested(then)], ...(otherwise ? [['else', ...body.nested(otherwise)]] : [])];
  body.emit(['if', scalar('i32', condition).wat, ...branches]);
}

/** Statements that can be left early. */
export function block(write: (leave: Jumps['leave']) => void): void {
  labelled('block', write);
}

/** Turns until it is left. */
export function loop(turn: (jumps: Jumps) => void): void {
  block((leave) =>
    labelled('loop', (next) => {
      turn({ leave, next });
      next();
    }),
  );
}

export function loopWhile(condition: () => Scalar, turn: (jumps: Jumps) => void): void {
  loop((jumps) => {
    jumps.leave(condition().isZero());
    turn(jumps);
  });
}

/** Counts from `from` up to but not including `to`, both unsigned, so they may be addresses. */
export function forRange(from: Amount, to: Amount, step: Amount, turn: (index: Scalar, jumps: Jumps) => void): void {
  const index = variable(from);
  block((leave) => {
    leave(index.atLeast(to, 'unsigned'));
    labelled('loop', (again) => {
      block((next) => turn(index, { leave, next }));
      index.advance(step);
      again(index.below(to, 'unsigned'));
    });
  });
}

export function forEach(count: Amount, turn: (index: Scalar, jumps: Jumps) => void): void {
  forRange(0, count, 1, turn);
}

/** Takes `width` items a turn, and the last ones singly. `turn` handles the items at `index` plus each of `steps`. */
export function forEachUnrolled(
  count: Scalar,
  width: number,
  turn: (index: Scalar, steps: readonly number[]) => void,
): void {
  const whole = count.minus(count.remainder(width, 'unsigned'));
  forRange(0, whole, width, (index) => turn(index, times(width, Number)));
  forRange(whole, count, 1, (index) => turn(index, [0]));
}

/** Ends the routine early. The value has the type of its result, if it has one. */
export function returnWith(value?: Scalar): void {
  currentBody().emit(value ? ['return', value.wat] : ['return']);
}

function labelled(kind: 'block' | 'loop', write: (jump: (condition?: Scalar) => void) => void): void {
  const body = currentBody();
  const label = `$${kind}_${labels++}`;
  const jump = (condition?: Scalar): void =>
    body.emit(condition ? ['br_if', label, scalar('i32', condition).wat] : ['br', label]);
  body.emit([kind, label, ...body.nested(() => write(jump))]);
}
