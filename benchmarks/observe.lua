-- For wrk: observations with new ids, for players drawn at random.
-- Arguments: the model, the number of players, a prefix for ids, and the rest of the body.
local path, players, prefix, rest
local sent = 0

function init(args)
  path, players, prefix, rest = "/v1/models/" .. args[1] .. "/players/", args[2], args[3], args[4]
  math.randomseed(tonumber(prefix))
end

function request()
  sent = sent + 1
  local id = string.format("%08x-%s-%d", math.random(2 ^ 30), prefix, sent)
  local body = '{"id": "' .. id .. '", ' .. rest:gsub("#", math.random(0, 4)) .. "}"
  local url = path .. (1000000 + math.random(players)) .. "/observe"
  return wrk.format("POST", url, { ["Content-Type"] = "application/json" }, body)
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, summary.duration, failed, latency:percentile(50), latency:percentile(99))
end
