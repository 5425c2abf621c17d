// A client for `flowband serve`, for browsers and Node.js 20 or later. MIT licence.
//
// Calls return at once. They wait in a queue, go out in order, and are sent again with the same id
// until the service acknowledges them. Meanwhile `settings` keeps its last value.

const LARGEST_BATCH = 100;
const LONGEST_QUEUE = 10000;
const TIMEOUT_MS = 15000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 10000;

export class FlowbandError extends Error {
  constructor(message, status = 0, reply = {}) {
    super(message);
    this.name = "FlowbandError";
    /** The HTTP status, or 0 where the service was not reached. */
    this.status = status;
    this.index = reply.index;
  }
}

export class FlowbandClient {
  /** The latest settings from the service, or else those passed in. */
  settings;
  /** The challenge that `next` last chose. */
  challenge = null;
  /** The latest decision, with its `status` and `reason`. */
  decision = null;
  /** False from a failed request until the next one that is answered. */
  online = true;

  #url;
  #context;
  #round;
  #queue = [];
  #batch = LARGEST_BATCH;
  #failures = 0;
  #busy = false;
  #closed = false;
  #timer;
  #waiting = [];

  /** `saved` is the text that `save()` gave. `token` may be replaced at any time. */
  constructor({ url, model, player, token, settings = {}, saved, onDecision, onError }) {
    this.#url = `${modelUrl(url, model)}/players/${encodeURIComponent(player)}`;
    this.token = token;
    this.settings = { ...settings };
    this.onDecision = onDecision ?? (() => {});
    this.onError = onError ?? ((error) => console.warn(`Flowband: ${error.message}`));
    if (saved) {
      const state = JSON.parse(saved);
      this.settings = { ...settings, ...state.settings };
      this.challenge = state.challenge;
      this.#context = state.context;
      this.#queue = state.queue;
      this.#sendIn(0);
    }
  }

  /** A new `{player, token}`, where the service allows enrolment. Keep both. */
  static enrol({ url, model }) {
    return post(`${modelUrl(url, model)}/players`, undefined, {});
  }

  /** How many calls the service has yet to acknowledge. */
  get queued() {
    return this.#queue.length;
  }

  /** The settings for a round. Until the next, observations carry these, whatever arrives. */
  beginRound() {
    this.#round = { ...this.settings };
    return { ...this.#round };
  }

  /** Report what happened. It carries its settings and context with it, however late it goes. */
  observe(values, options = {}) {
    const context = { ...this.#context, ...options.context };
    const settings = { ...(this.#round ?? this.settings), ...options.settings };
    this.#add("observe", { ...options, values, settings, context });
  }

  /** Ask for new settings. Takes `context`, `progress` and `at`. */
  adjust(options = {}) {
    this.#context = { ...this.#context, ...options.context };
    // After an outage, one step is taken: a step for every round missed would be a leap.
    if (!this.online) this.#queue = this.#queue.filter((each) => each.call !== "adjust");
    this.#add("adjust", { ...options, context: this.#context });
  }

  /** Say that something has happened for which a change may be waiting. */
  event(name) {
    this.#add("event", { name });
  }

  /** Set `offset` or `traits`. */
  control(controls) {
    this.#add("control", controls);
  }

  /** Report how a challenge went. Takes `skill`, `attempts`, `features`, `at` and `duration`. */
  observeChallenge(challenge, outcome, options = {}) {
    this.#add("observe", { ...options, challenge, outcome });
  }

  /** Ask for the next challenge. Takes `among`, `progress`, `variety`, `seed` and `at`. */
  next(target, options = {}) {
    this.#add("next", { ...options, target });
  }

  /** Ask "forecast", "plan" or "group" directly. Rejects while the service is away. */
  ask(route, body = {}) {
    return post(`${this.#url}/${route}`, this.token, body);
  }

  /** Resolves to true once the queue is empty, or to false when the time is up. */
  flush(milliseconds = TIMEOUT_MS) {
    if (!this.queued) return Promise.resolve(true);
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(false), milliseconds);
      this.#waiting.push(() => {
        clearTimeout(timer);
        resolve(!this.queued);
      });
    });
  }

  /** JSON text for the game's save file: the settings, and the calls still queued. */
  save() {
    const { settings, challenge } = this;
    return JSON.stringify({ settings, challenge, context: this.#context, queue: this.#queue });
  }

  /** Stop sending. What is queued can still be saved. */
  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#release();
  }

  #add(call, fields) {
    if (this.queued >= LONGEST_QUEUE) {
      this.#queue.shift();
      this.#report(new FlowbandError("The queue is full, so its oldest call was dropped."));
    }
    // A copy, since the game may go on to change its own objects.
    this.#queue.push(JSON.parse(JSON.stringify({ ...fields, call, id: fields.id ?? newId() })));
    this.#sendIn(0);
  }

  #sendIn(milliseconds) {
    if (this.#busy || this.#closed || !this.queued) return;
    this.#busy = true;
    this.#timer = setTimeout(async () => {
      const pause = await this.#send(this.#queue.slice(0, this.#batch));
      this.#busy = false;
      if (!this.queued) this.#release();
      this.#sendIn(pause);
    }, milliseconds);
  }

  /** Gives the pause before the next request. */
  async #send(calls) {
    try {
      const { replies } = await post(`${this.#url}/batch`, this.token, { calls });
      if (replies?.length !== calls.length) throw new FlowbandError("That was not Flowband.");
      this.online = true;
      this.#failures = 0;
      this.#batch = LARGEST_BATCH;
      this.#remove(calls);
      replies.forEach((reply) => this.#accept(reply));
      return 0;
    } catch (error) {
      return this.#recover(error, calls);
    }
  }

  #accept(reply) {
    this.settings = reply.settings ?? this.settings;
    this.challenge = reply.challenge ?? this.challenge;
    this.decision = reply.decision ?? this.decision;
    // Apart from the sending, so that an error in the game's handler cannot stop the queue.
    if (reply.settings || reply.challenge) queueMicrotask(() => this.onDecision(reply));
  }

  #recover(error, calls) {
    if (error.status === 413 && calls.length > 1) {
      this.#batch = Math.ceil(calls.length / 2);
      return 0;
    }
    const refused = error.status === 413 ? calls[0] : calls[error.index];
    if (refused) {
      this.#remove([refused]);
      this.#report(error);
      return 0;
    }
    // A wrong token or model is worth telling, once; the calls are kept until it is mended.
    const misdirected = error.status >= 400 && error.status < 500 && error.status !== 429;
    if (misdirected && this.online) this.#report(error);
    this.online = false;
    const pause = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    return Math.max(pause * (0.5 + Math.random() / 2), error.retryAfter ?? 0);
  }

  #remove(calls) {
    const done = new Set(calls);
    this.#queue = this.#queue.filter((each) => !done.has(each));
  }

  #report(error) {
    queueMicrotask(() => this.onError(error));
  }

  #release() {
    this.#waiting.splice(0).forEach((wake) => wake());
  }
}

function modelUrl(url, model) {
  return `${url.replace(/\/+$/, "")}/v1/models/${encodeURIComponent(model)}`;
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function post(url, token, body) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  let response, text;
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body), signal });
    text = await response.text();
  } catch (cause) {
    throw new FlowbandError(`The service is away (${cause.message}).`);
  }
  let reply;
  try {
    reply = JSON.parse(text);
  } catch {
    // A proxy or a captive portal has answered in the service's place.
  }
  if (response.ok && reply) return reply;
  const error = new FlowbandError(reply?.detail ?? text.slice(0, 200), response.status, reply ?? {});
  error.retryAfter = 1000 * (Number(response.headers.get("Retry-After")) || 0);
  throw error;
}
