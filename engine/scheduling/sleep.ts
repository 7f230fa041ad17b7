/** Even with no time, it lets other requests have the calling thread. */
export function sleep(millis = 0): Promise<void> {
  return new Promise((resume) => setTimeout(resume, millis));
}
