{% extends "base.gd" %}
{% block usage %}
#
#   var tuner = load("res://{{ name }}.gd").Tuner.new(saved)   # with no save, a new player
#   tuner.observe({"factor": value})
#   var settings = tuner.adjust()
#   saved = tuner.save()
{% endblock %}
{% block names %}"names": spelled(first.model_.names_), "choices": spelled(first.model_.choices_){% endblock %}
{% block properties %}
			"settings":
				return _named(_link.m.knob_state_.values_)
			"pending":
				return _named(_link.m.knob_state_.waiting_)
			"mode":
				return [{{ modes | map("text") | join(", ") }}][_link.m.knob_state_.mode_]
			"offset":
				var shift = _link.m.knob_state_.offset_
				return shift if shift != 0.0 else [{{ difficulties | map("text") | join(", ") }}][K.k_difficulty(_link.m)]
{% endblock %}
{% block api %}
	# A new player, or the one whose `save` gave `saved`. Options: `traits`; `data`, as for `load`.
	func _init(saved = null, options = null):
		_link.resume(saved, _link.table_of(options).get("data"))
		_stage(_link.table_of(options).get("traits"), {{ traits }})
		K.k_hold_givens(_link.m)
		_link.finish(null)

	# Learns from any subset of the factors. Options: `settings` and `context`, where they differed
	# from those in force; `at`, `duration` and `id`. False for a repeated id, or after a problem.
	func observe(values, options = null):
		var m = _link.begin()
		var o = _stage(options, {{ settings }}, ["settings", "context", "at", "duration", "id"])
		_stage(false if values == null else values, {{ measures }})
		_stage(o.get("settings"), {{ settings }})
		_stage(o.get("context"), {{ context }})
		return _link.finish(K.k_learn(m, MachineLink.number(o.get("at")), MachineLink.number(o.get("duration")), _link.write(o.get("id"))))

	# Chooses the next settings. Options: `context`, `progress`, `variety` and `seed`, which hold; and `at`.
	func adjust(options = null):
		var m = _link.begin()
		var o = _stage(options, {{ context }}, ["context", "progress", "at", "variety", "seed"])
		_stage(o.get("context"), {{ context }})
		K.k_adjust(m, MachineLink.number(o.get("progress")), MachineLink.number(o.get("at")), MachineLink.number(o.get("variety")), MachineLink.number(o.get("seed")))
		return _link.finish(_get("settings"))

	# What `adjust` last did, and why.
	func explain():
		var m = _link.m
		var decision = {"status": [{{ statuses | map("text") | join(", ") }}][K.k_explain(m)]}
		decision["reason"] = MachineLink.spell(m.page_.text_, 0, m.page_.length_)
		decision["factor"] = _link.model.names[m.model_.watches_.nodes_[0]]
		decision["reachable"] = m.verdict_.nearest_ == NONE
		for fact in range(3):
			decision[["target", "before", "expected"][fact]] = null if K.k_fact(m, fact) == NONE else K.k_fact(m, fact)
		return decision

	# Each factor's expected value for this player, at other settings or context if given.
	func predict(settings = null, context = null):
		var m = _link.begin()
		var all = {}
		_stage(settings, {{ settings + context }})
		_stage(context, {{ context }})
		if K.k_foretell(m):
			for node in range(m.model_.graph_.plays_ + 1, m.model_.graph_.first_previous_):
				all[_link.model.names[node]] = m.glance_.values_[node]
		return _link.finish(all)

	# Puts in force the changes that waited for this event.
	func event(name):
		K.k_event(_link.begin(), _link.write(name))
		return _link.finish(_get("settings"))

	# `mode`: "on", "frozen" or "off". `offset`: a number, "easy", "normal" or "hard".
	# `pins`: {knob: value}. `bounds`: {knob: [low, high]}. null lifts either. `traits`.
	func control(changes):
		var m = _link.begin()
		var o = _link.options_of(changes, ["mode", "offset", "pins", "bounds", "traits"])
		_stage(o.get("traits"), {{ traits }})
		if o.has("mode"):
			K.k_switch_to(m, _link.key(o["mode"]))
		if o.has("offset"):
			K.k_shift(m, MachineLink.number(o["offset"]), _link.key(o["offset"]))
		for name in _link.table_of(o.get("bounds")):
			var knob = K.k_place(m, _link.key(name), {{ settings }})
			var ends = o["bounds"][name]
			ends = ends if typeof(ends) >= TYPE_ARRAY and ends.size() == 2 else [ends, null]
			K.k_bound(m, knob, _setting(knob, ends[0]), _setting(knob, ends[1]))
			_link.blame(name)
		for name in _link.table_of(o.get("pins")):
			var knob = K.k_place(m, _link.key(name), {{ settings }})
			K.k_pin(m, knob, _setting(knob, o["pins"][name]))
			_link.blame(name)
		K.k_obey(m)
		return _link.finish(_get("settings"))

	func _setting(knob, value):
		return K.k_setting(_link.m, knob, NONE if MachineLink.is_missing(value) else MachineLink.number(value), _link.write(value))

	# Takes up a table's values, other than the options that are `known`, and gives the table.
	func _stage(given, roles, known = []):
		var table = _link.table_of(given)
		for name in table:
			if not str(name) in known:
				var value = table[name]
				var place = K.k_place(_link.m, _link.key(name), roles)
				K.k_give(_link.m, place, NONE if MachineLink.is_missing(value) else MachineLink.number(value), _link.write(value))
				_link.blame(name)
		return table

	func _named(values):
		var model = _link.model
		var all = {}
		for knob in range(values.size()):
			var value = values[knob]
			if value != NONE:
				var choice = K.k_choice(_link.m, knob, value)
				var whole = model.tables.graph_.types_[knob] == {{ whole }}
				all[model.names[knob]] = model.choices[choice] if choice >= 0 else int(value) if whole else value
		return all
{% endblock %}
