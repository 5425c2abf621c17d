// flowband serve examples/arena/game.toml
// node clients/javascript/example.mjs [URL] [MODEL]
import { FlowbandClient } from "./flowband.mjs";

const [url = "http://127.0.0.1:8000", model = "game"] = process.argv.slice(2);
const flowband = new FlowbandClient({ url, model, player: "ada", settings: { enemies: 4 } });

for (let round = 1; round <= 5; round++) {
  const { enemies } = flowband.beginRound();
  const deaths = Math.floor(enemies / 4); // Your game goes here.
  flowband.observe({ deaths });
  flowband.adjust();
  await flowband.flush(2000); // A game would carry on, and never wait.
  console.log(`Round ${round}: ${enemies} enemies, ${deaths} deaths.`, flowband.decision?.reason);
}
flowband.close();
