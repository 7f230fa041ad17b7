/** A `fetch` for one upload, which tells the share that has been sent. Only XMLHttpRequest knows that. */
export function fetchWithProgress(report: (share: number) => void): (url: URL, init: RequestInit) => Promise<Response> {
  return (url, { method = 'PUT', headers, body, signal }) =>
    new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open(method, url);
      for (const [name, value] of new Headers(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => report(loaded / total);
      request.onload = () => {
        const type = request.getResponseHeader('content-type') ?? '';
        resolve(new Response(request.responseText, { status: request.status, headers: { 'content-type': type } }));
      };
      request.onerror = () => reject(new TypeError('The connection was lost, or the file could not be read.'));
      request.onabort = () => reject(signal?.reason);
      signal?.addEventListener('abort', () => request.abort());
      request.send(body as XMLHttpRequestBodyInit);
    });
}
