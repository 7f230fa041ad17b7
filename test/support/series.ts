export function series<Item>(length: number, itemAt: (index: number) => Item) {
  return Array.from({ length }, (_, index) => itemAt(index));
}
