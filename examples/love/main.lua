-- Fireflies for LÖVE: click them before they fade.
--   flowband export ../browser/game.toml --to lua -o fireflies.lua
-- With `love . --bot`, a bot that needs 0.8 seconds plays 300 of them with no window.
local tuner = require("fireflies").Tuner.new((love.filesystem.read("tuner.json")))
local bot, fly = arg[2] == "--bot", nil

local function release()
  local settings = tuner:adjust()
  fly = {x = love.math.random(60, 740), y = love.math.random(100, 540), age = 0, glow = settings.glow, size = settings.size}
  fly.reason = tuner:explain().reason
end

local function finish(caught)
  tuner:observe({caught = caught})
  release()
end

function love.load() release() end

function love.update(seconds)
  fly.age = fly.age + (bot and 0.05 or seconds)
  if fly.age > fly.glow then finish(false)
  elseif bot and fly.age > 0.8 and math.random() < fly.size / 150 then finish(true) end
  if bot and tuner.observations == 300 then
    print(tuner.observations, fly.glow, tuner.problem, tuner:explain())
    love.event.quit()
  end
end

function love.mousepressed(x, y)
  if (x - fly.x) ^ 2 + (y - fly.y) ^ 2 <= fly.size ^ 2 then finish(true) end
end

function love.draw()
  love.graphics.setColor(1, 1, 1)
  love.graphics.printf(fly.reason, 10, 10, 780)
  love.graphics.setColor(1, 0.9, 0.3, 1 - fly.age / fly.glow)
  love.graphics.circle("fill", fly.x, fly.y, fly.size)
end

function love.quit() love.filesystem.write("tuner.json", tuner:save()) end
