export const USAGE = `Usage: bodkin COMMAND [flags]

  serve     Serves the HTTP API and the console.
  query     Runs SQL or a plan over files, with no server.
  upload    Sends a file to a server, as a table.
  token     Prints a token with scopes, pinned params and row filters.
  compact   Merges small segments, and deletes what no kept version needs.

"bodkin COMMAND --help" lists a command's flags.`;
