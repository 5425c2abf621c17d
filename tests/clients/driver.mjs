// Carries out one JSON command a line on the client, and prints its state after each.
import { createInterface } from "node:readline";
import { FlowbandClient } from "../../clients/javascript/flowband.mjs";

let client;
const errors = [];
const decided = [];
const commands = {
  async open(options) {
    client?.close();
    const account = options.player ? {} : await FlowbandClient.enrol(options);
    const onDecision = (reply) => decided.push(reply);
    const onError = (error) => errors.push(error.message);
    client = new FlowbandClient({ ...options, ...account, onDecision, onError });
    return account.player;
  },
  token: (token) => (client.token = token),
  flush: (seconds) => client.flush(1000 * seconds),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...given] = JSON.parse(line);
  const result = (await (commands[name] ? commands[name](...given) : client[name](...given))) ?? null;
  const { settings, challenge, queued, online } = client;
  const state = { result, settings, challenge, queued, online, errors, decided: decided.length };
  console.log(JSON.stringify(state));
}
client?.close();
