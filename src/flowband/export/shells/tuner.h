{% extends "base.h" %}
{% block usage %}
 *   static {{ name }}_tuner tuner;
 *   {{ name }}_start(&tuner, saved);        with NULL, a new player
 *   {{ name }}_observe(&tuner, (const {{ name }}_value[]){ {"factor", 3, NULL} }, 1);
 *   {{ name }}_adjust(&tuner);
 *   double value = {{ name }}_number(&tuner, "knob");
{% endblock %}
{% block api %}
#define {{ name | upper }}_KNOBS {{ knobs | length }}

static inline double {{ name }}_k_number_of({{ name }}_value value) {
  return value.text || isnan(value.number) ? {{ name | upper }}_NONE : value.number;
}

static inline void {{ name }}_k_stage_all({{ name }}_tuner *m, const {{ name }}_value *values, size_t count) {
  size_t i;
  {{ name }}_k_begin(m);
  for (i = 0; values && i < count; i++) {
    double name = {{ name }}_k_key_for(m, values[i].name);
    {{ name }}_k_stage(m, name, {{ name }}_k_number_of(values[i]), {{ name }}_k_key_for(m, values[i].text));
  }
}

static inline bool {{ name }}_k_obeyed({{ name }}_tuner *m, bool changed) {
  {{ name }}_k_obey_controls(m);
  return changed;
}

static inline {{ name }}_value {{ name }}_k_named(int knob, double number) {
  static const char *const names[] = { {{ knobs | map("text") | join(", ") }} };
  static const char *const choices[] = { {% for knob in knobs.values() %}{% for choice in knob.choices %}{{ choice | text }}, {% endfor %}{% endfor %}NULL };
  static const int starts[] = { {{ choice_starts | join(", ") }} };
  {{ name }}_value value = {NULL, 0, NULL};
  value.name = names[knob];
  value.number = number;
  if (starts[knob] < starts[knob + 1]) value.text = choices[starts[knob] + (int)number];
  return value;
}

/* Learns from any factors, with any knobs or context that differed from those in force.
 * `at` and `duration` may be {{ name | upper }}_NONE, and `id` NULL. False for a repeated id, or after a problem. */
static inline bool {{ name }}_observe_at(
    {{ name }}_tuner *m, const {{ name }}_value *values, size_t count, double at, double duration, const char *id) {
  {{ name }}_k_stage_all(m, values, count);
  return {{ name }}_k_observe(m, at, duration, {{ name }}_k_key_for(m, id));
}

static inline bool {{ name }}_observe({{ name }}_tuner *m, const {{ name }}_value *values, size_t count) {
  return {{ name }}_observe_at(m, values, count, {{ name | upper }}_NONE, {{ name | upper }}_NONE, NULL);
}

/* Chooses the next settings. Context and progress hold until they are given again. */
static inline bool {{ name }}_adjust_in(
    {{ name }}_tuner *m, const {{ name }}_value *context, size_t count, double progress, double at) {
  {{ name }}_k_stage_all(m, context, count);
  return {{ name }}_k_adjust(m, progress, at);
}

static inline bool {{ name }}_adjust({{ name }}_tuner *m) {
  return {{ name }}_adjust_in(m, NULL, 0, {{ name | upper }}_NONE, {{ name | upper }}_NONE);
}

/* Fills in the {{ name | upper }}_KNOBS settings in force. A choice's number is its place in the list. */
static inline void {{ name }}_settings({{ name }}_tuner *m, {{ name }}_value *settings) {
  int knob;
  for (knob = 0; knob < {{ name | upper }}_KNOBS; knob++) settings[knob] = {{ name }}_k_named(knob, {{ name }}_k_setting(m, knob));
}

/* Fills in the changes that wait for their events, at most {{ name | upper }}_KNOBS, and counts them. */
static inline size_t {{ name }}_pending({{ name }}_tuner *m, {{ name }}_value *changes) {
  size_t count = 0;
  int knob;
  for (knob = 0; knob < {{ name | upper }}_KNOBS; knob++) {
    double value = {{ name }}_k_pending(m, knob);
    if (value < {{ name | upper }}_NONE) changes[count++] = {{ name }}_k_named(knob, value);
  }
  return count;
}

/* One knob's setting: 0 for a name that is no knob's. */
static inline double {{ name }}_number({{ name }}_tuner *m, const char *knob) {
  int place = {{ name }}_k_knob_called(m, {{ name }}_k_key_for(m, knob));
  return place < 0 ? 0 : {{ name }}_k_setting(m, place);
}

/* One knob's choice: "" for a name that is no choice's. */
static inline const char *{{ name }}_choice({{ name }}_tuner *m, const char *knob) {
  int place = {{ name }}_k_knob_called(m, {{ name }}_k_key_for(m, knob));
  const char *text = place < 0 ? NULL : {{ name }}_k_named(place, {{ name }}_k_setting(m, place)).text;
  return text ? text : "";
}

/* A factor's expected value, at other settings or context if given. {{ name | upper }}_NONE after a problem. */
static inline double {{ name }}_predict(
    {{ name }}_tuner *m, const char *factor, const {{ name }}_value *values, size_t count) {
  {{ name }}_k_stage_all(m, values, count);
  return {{ name }}_k_predict(m, {{ name }}_k_key_for(m, factor));
}

/* Puts in force the changes that waited for this event. */
static inline bool {{ name }}_event({{ name }}_tuner *m, const char *event) {
  {{ name }}_k_begin(m);
  return {{ name }}_k_fire(m, {{ name }}_k_key_for(m, event));
}

/* "on", "frozen" or "off". */
static inline bool {{ name }}_set_mode({{ name }}_tuner *m, const char *mode) {
  {{ name }}_k_begin(m);
  return {{ name }}_k_obeyed(m, {{ name }}_k_set_mode(m, {{ name }}_k_key_for(m, mode)));
}

static inline const char *{{ name }}_mode({{ name }}_tuner *m) {
  static const char *const modes[] = { {{ modes | map("text") | join(", ") }} };
  return modes[(int){{ name }}_k_status(m, {{ places.mode }})];
}

/* Adds to the target, in its own units. */
static inline bool {{ name }}_set_offset({{ name }}_tuner *m, double offset) {
  {{ name }}_k_begin(m);
  return {{ name }}_k_set_offset(m, offset, {{ name | upper }}_NONE);
}

static inline double {{ name }}_offset({{ name }}_tuner *m) {
  return {{ name }}_k_status(m, {{ places.offset }});
}

static inline const char *{{ name }}_difficulty({{ name }}_tuner *m) {
  double named = {{ name }}_k_status(m, {{ places.named_offset }});
  return named < 0 ? "easy" : named > 0 ? "hard" : "normal";
}

/* An offset by name: "easy", "normal" or "hard". */
static inline bool {{ name }}_set_difficulty({{ name }}_tuner *m, const char *difficulty) {
  {{ name }}_k_begin(m);
  return {{ name }}_k_set_offset(m, {{ name | upper }}_NONE, {{ name }}_k_key_for(m, difficulty));
}

/* Holds the knob that `value` names. A number of {{ name | upper }}_NONE, with no text, lifts the pin. */
static inline bool {{ name }}_pin({{ name }}_tuner *m, {{ name }}_value value) {
  double knob = {{ name }}_k_key_for(m, value.name);
  {{ name }}_k_begin(m);
  return {{ name }}_k_obeyed(m, {{ name }}_k_set_pin(m, knob, {{ name }}_k_number_of(value), {{ name }}_k_key_for(m, value.text)));
}

/* Narrows the knob that `low` names. Two values that are not given lift the bounds. */
static inline bool {{ name }}_bound({{ name }}_tuner *m, {{ name }}_value low, {{ name }}_value high) {
  double knob = {{ name }}_k_key_for(m, low.name), from = {{ name }}_k_key_for(m, low.text);
  {{ name }}_k_begin(m);
  return {{ name }}_k_obeyed(m, {{ name }}_k_set_bounds(
      m, knob, {{ name }}_k_number_of(low), from, {{ name }}_k_number_of(high), {{ name }}_k_key_for(m, high.text)));
}

static inline bool {{ name }}_set_traits({{ name }}_tuner *m, const {{ name }}_value *traits, size_t count) {
  {{ name }}_k_stage_all(m, traits, count);
  return {{ name }}_k_hold(m);
}
{% endblock %}
