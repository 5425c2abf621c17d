{% extends "base.lua" %}
{% block usage %}
--
--   local tuner = require("{{ name }}").Tuner.new(saved)   -- with no save, a new player
--   tuner:observe({factor = value})
--   local settings = tuner:adjust()
--   saved = tuner:save()
{% endblock %}
{% block names %}names = spelled(m.model.names), choices = spelled(m.model.choices){% endblock %}
{% block api %}
local function spelt(link, value) return is_missing(value) and NONE or number(value), write(link, value) end

local function staging(roles)
  return function(link, name, value)
    local place = K._place(link.m, key(link, name), roles)
    K._give(link.m, place, spelt(link, value))
  end
end
local as_measure, as_setting, as_context, as_trait = staging({{ measures }}), staging({{ settings }}), staging({{ context }}), staging({{ traits }})

local function named(link, values)
  local model, all = link.model, {}
  for knob = 0, model.tables.knobs.count - 1 do
    local value = model.tables.graph.types[knob] == {{ whole }} and floor(values[knob]) or values[knob]
    if value ~= NONE then all[model.names[knob + 1]] = model.choices[K._choice(link.m, knob, value) + 1] or value end
  end
  return all
end

-- A new player, or the one whose `save` gave `saved`. Options: `traits`; `data`, as for `load`.
function Tuner.new(saved, options)
  local self, link = resumed(saved, options)
  each(link, table_of(link, options).traits, as_trait)
  K._hold_givens(link.m)
  return finish(link, self)
end

-- The settings in force, and the changes that wait for their knobs' events.
function read.settings(link) return named(link, link.m.knob_state.values) end
function read.pending(link) return named(link, link.m.knob_state.waiting) end

function read.mode(link) return ({ {{ modes | map("text") | join(", ") }} })[link.m.knob_state.mode + 1] end

function read.offset(link)
  return link.m.knob_state.offset ~= 0 and link.m.knob_state.offset or ({ {{ difficulties | map("text") | join(", ") }} })[K._difficulty(link.m) + 1]
end

-- Learns from any subset of the factors. Options: `settings` and `context`, where they differed
-- from those in force; `at`, `duration` and `id`. False for a repeated id, or after a problem.
function Tuner:observe(values, options)
  local link, m = begin(self)
  local o = options_of(link, options, "settings context at duration id", as_setting)
  each(link, values or false, as_measure)
  each(link, o.settings, as_setting)
  each(link, o.context, as_context)
  return finish(link, K._learn(m, number(o.at), number(o.duration), write(link, o.id)))
end

-- Chooses the next settings. Options: `context`, `progress`, `variety` and `seed`, which hold; and `at`.
function Tuner:adjust(options)
  local link, m = begin(self)
  local o = options_of(link, options, "context progress at variety seed", as_context)
  each(link, o.context, as_context)
  K._adjust(m, number(o.progress), number(o.at), number(o.variety), number(o.seed))
  return finish(link, read.settings(link))
end

local DECISION = {__tostring = function(decision) return decision.reason end}

-- What `adjust` last did, and why. As a string it is its `reason`.
function Tuner:explain()
  local m = self._link.m
  local decision = {status = ({ {{ statuses | map("text") | join(", ") }} })[K._explain(m) + 1]}
  decision.reason, decision.reachable = spell(m.page.text, 0, m.page.length), m.verdict.nearest == NONE
  decision.factor = self._link.model.names[m.model.watches.nodes[0] + 1]
  for fact, name in ipairs({"target", "before", "expected"}) do
    decision[name] = K._fact(m, fact - 1) ~= NONE and K._fact(m, fact - 1) or nil
  end
  return setmetatable(decision, DECISION)
end

-- Each factor's expected value for this player, at other settings or context if given.
function Tuner:predict(settings, context)
  local link, m = begin(self)
  local all = {}
  each(link, settings, staging({{ settings + context }}))
  each(link, context, as_context)
  for node = m.model.graph.plays + 1, K._foretell(m) and m.model.graph.first_previous - 1 or 0 do
    all[link.model.names[node + 1]] = m.glance.values[node]
  end
  return finish(link, all)
end

-- Puts in force the changes that waited for this event.
function Tuner:event(name)
  local link, m = begin(self)
  K._event(m, write(link, name))
  return finish(link, read.settings(link))
end

-- `mode`: "on", "frozen" or "off". `offset`: a number, "easy", "normal" or "hard".
-- `pins`: {knob = value}. `bounds`: {knob = {low, high}}. false lifts either. `traits`.
function Tuner:control(changes)
  local link, m = begin(self)
  local o = options_of(link, changes, "mode offset pins bounds traits")
  local function setting(knob, value) return K._setting(m, knob, spelt(link, value or nil)) end
  each(link, o.traits, as_trait)
  if o.mode ~= nil then K._switch_to(m, key(link, o.mode)) end
  if o.offset ~= nil then K._shift(m, number(o.offset), key(link, o.offset)) end
  each(link, o.bounds, function(_, name, ends)
    local knob = K._place(m, key(link, name), {{ settings }})
    ends = type(ends) == "table" and ends or {ends}
    K._bound(m, knob, setting(knob, ends[1]), setting(knob, ends[2]))
  end)
  each(link, o.pins, function(_, name, value)
    local knob = K._place(m, key(link, name), {{ settings }})
    K._pin(m, knob, setting(knob, value))
  end)
  K._obey(m)
  return finish(link, read.settings(link))
end

return {Tuner = Tuner}
{% endblock %}
