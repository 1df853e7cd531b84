// Requests to the viewer's own server. A refusal is thrown with its reason as the message.
const REASONS = {
  missing: /No such file/, empty: /is empty/, damaged: /damaged/, kind: /is not an? .*image/, large: /over the limit/,
  format: /(cannot hold|more than \w+ holds)/, scale: /1 to 16/, region: /region/, disk: /MB of disk|No space/,
};

class Stopped extends Error {}

async function ask(path, query = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Stopped();
  });
  if (!response.ok) throw new Error(response.status === 422 ? (await response.json()).reason : response.statusText);
  return response.headers.get("content-type") === "application/json" ? response.json() : response.blob();
}

function explain(element, error) {
  if (error instanceof Stopped) return say(element, "stopped");
  const kind = Object.keys(REASONS).find((key) => REASONS[key].test(error.message));
  say(element, kind ? `reason_${kind}` : "reason", { reason: error.message.replace(/^./, (first) => first.toUpperCase()) });
}
