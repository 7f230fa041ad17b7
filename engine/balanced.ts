/** Joins one or more terms in order, as a balanced tree, which is shallow however many they are. */
export function balanced<Term>(terms: readonly Term[], join: (a: Term, b: Term) => Term): Term {
  if (terms.length === 1) return terms[0];
  const middle = Math.ceil(terms.length / 2);
  return join(balanced(terms.slice(0, middle), join), balanced(terms.slice(middle), join));
}
