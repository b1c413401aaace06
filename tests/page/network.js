// Runs before the page, so that a test can see, delay, fail and change its exchanges with the API.
{
  const realFetch = window.fetch;
  const exchanges = [];
  let held = null;
  const at = (path) => exchanges.filter((each) => each.path === path);

  window.network = {
    cutOff: null,
    files: [],
    answers: {}, // Fields to change in the answers at a path.
    refusals: {}, // The code to refuse with, at a path.
    jobs: {}, // Fields to add to the jobs of a kind.
    count: (path) => at(path).length,
    last: (path) => at(path).findLast((each) => each.pair)?.pair ?? null,
    hold: (path) => void (held = { path, ...Promise.withResolvers() }),
    release: () => held.resolve((held = null)),
  };

  const realAddress = URL.createObjectURL;
  URL.createObjectURL = (file) => (network.files.push(file), realAddress(file));

  window.fetch = async (address, options) => {
    const path = new URL(address).pathname;
    const exchange = { path };
    if (options.method === "POST") exchanges.push(exchange);
    if (network.cutOff === path) throw new TypeError("Failed to fetch");
    const code = network.refusals[path];
    if (code) return Response.json({ detail: "It is refused.", code }, { status: 422 });
    const sent = typeof options.body === "string" ? JSON.parse(options.body) : null;
    const body = sent ? JSON.stringify({ ...sent, ...network.jobs[sent.kind] }) : options.body;
    const response = await realFetch(address, { ...options, body });
    const answer = await response
      .clone()
      .json()
      .catch(() => null);
    if (held?.path === path) await held.promise;
    exchange.pair = [sent, answer];
    return network.answers[path]
      ? Response.json({ ...answer, ...network.answers[path] })
      : response;
  };
}
