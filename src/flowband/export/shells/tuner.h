{% extends "base.h" %}
{% block usage %}
 *   static $_tuner tuner;
 *   $_start(&tuner, saved);        with NULL, a new player
 *   $_observe(&tuner, (const $_value[]){ {"factor", 3, NULL} }, 1);
 *   $_adjust(&tuner);
 *   double value = $_number(&tuner, "knob");
{% endblock %}
{% block api %}
#define @_KNOBS {{ members.Knobs | length }}

/* This model's names, so that the compiler finds a misspelling. */
{% for identifier, text in named_constants.items() %}
#define @_{{ identifier }} {{ text | text }}
{% endfor %}

static inline double $_k_number_of($_value value) { return value.text || isnan(value.number) ? @_NONE : value.number; }

static inline {{ machine }} *$_k_staged($_tuner *t, const $_value *values, size_t count, int roles) {
  {{ machine }} *m = $_k_opening(t);
  size_t i;
  for (i = 0; values && i < count; i++) {
    int place = $_k_place(m, $_k_key_for(m, values[i].name), roles);
    $_k_give(m, place, $_k_number_of(values[i]), $_k_write(m, values[i].text));
  }
  return m;
}

static inline bool $_k_done($_tuner *t) { return $_k_closing(t, !t->m->call_->problem_); }

static inline bool $_k_obeyed($_tuner *t) {
  $_k_obey(t->m);
  return $_k_done(t);
}

static inline int $_k_knob_called($_tuner *t, const char *knob) {
  {{ machine }} *m = $_k_opening(t);
  int place = $_k_place(m, $_k_key_for(m, knob), {{ settings }});
  if (place < 0) $_k_done(t);
  return place;
}

static inline double $_k_setting_of($_tuner *t, int knob, $_value value) {
  return $_k_setting(t->m, knob, $_k_number_of(value), $_k_write(t->m, value.text));
}

static inline $_value $_k_named($_tuner *t, int knob, double number) {
  $_k_NamesRecord *names = t->m->model_->names_;
  int choice = $_k_choice(t->m, knob, number);
  $_value value;
  value.name = $_k_spelled(t, names, knob, 0);
  value.number = number;
  value.text = choice < 0 ? NULL : $_k_spelled(t, t->m->model_->choices_, choice, $_k_spelled_size(names));
  return value;
}

static inline size_t $_k_listed($_tuner *t, const double *values, $_value *listed) {
  size_t count = 0;
  int knob;
  for (knob = 0; knob < t->m->model_->knobs_->count_ && count < @_KNOBS; knob++) {
    if (values[knob] < @_NONE) listed[count++] = $_k_named(t, knob, values[knob]);
  }
  return count;
}

/* Learns from any factors, with any knobs or context that differed from those in force.
 * `at` and `duration` may be @_NONE, and `id` NULL. False for a repeated id, or after a problem. */
static inline bool $_observe_at($_tuner *t, const $_value *values, size_t count, double at, double duration, const char *id) {
  {{ machine }} *m = $_k_staged(t, values, count, {{ measures + settings + context }});
  return $_k_closing(t, $_k_learn(m, at, duration, $_k_write(m, id)));
}

static inline bool $_observe($_tuner *t, const $_value *values, size_t count) {
  return $_observe_at(t, values, count, @_NONE, @_NONE, NULL);
}

/* Chooses the next settings. Any number may be @_NONE. All but `at` hold until they are given again. */
static inline bool $_adjust_varied(
    $_tuner *t, const $_value *context, size_t count, double progress, double at, double variety, double seed) {
  $_k_adjust($_k_staged(t, context, count, {{ context }}), progress, at, variety, seed);
  return $_k_done(t);
}

static inline bool $_adjust_in($_tuner *t, const $_value *context, size_t count, double progress, double at) {
  return $_adjust_varied(t, context, count, progress, at, @_NONE, @_NONE);
}

static inline bool $_adjust($_tuner *t) { return $_adjust_in(t, NULL, 0, @_NONE, @_NONE); }

/* Gives the length of the last adjustment's reason. It is written, with a NUL, only if `size` is greater. */
static inline size_t $_explain($_tuner *t, char *reason, size_t size) {
  $_k_PageRecord *page = $_k_machine(t)->page_;
  int i;
  $_k_explain(t->m);
  for (i = 0; reason && size > (size_t)page->length_ && i <= page->length_; i++) {
    reason[i] = (char)(i < page->length_ ? page->text_[i] : 0);
  }
  return (size_t)page->length_;
}

/* Where the last adjustment left the player, such as "on target" or "too hard". */
static inline const char *$_status($_tuner *t) {
  static const char *const statuses[] = { {{ statuses | map("text") | join(", ") }} };
  return statuses[$_k_explain($_k_machine(t))];
}

/* Fills in the settings in force, at most @_KNOBS, and counts them. A choice's number is its place in the list. */
static inline size_t $_settings($_tuner *t, $_value *settings) { return $_k_listed(t, $_k_machine(t)->knob_state_->values_, settings); }

/* The same for the changes that wait for their events. */
static inline size_t $_pending($_tuner *t, $_value *changes) { return $_k_listed(t, $_k_machine(t)->knob_state_->waiting_, changes); }

/* One knob's setting: 0, and a problem, for a name that is no knob's. */
static inline double $_number($_tuner *t, const char *knob) {
  int place = $_k_knob_called(t, knob);
  return place < 0 ? 0 : t->m->knob_state_->values_[place];
}

/* One knob's choice: "" for a name that is no choice's. */
static inline const char *$_choice($_tuner *t, const char *knob) {
  int place = $_k_knob_called(t, knob);
  const char *text = place < 0 ? NULL : $_k_named(t, place, t->m->knob_state_->values_[place]).text;
  return text ? text : "";
}

/* A factor's expected value, at other settings or context if given. @_NONE after a problem. */
static inline double $_predict($_tuner *t, const char *factor, const $_value *values, size_t count) {
  {{ machine }} *m = $_k_staged(t, values, count, {{ settings + context }});
  double expected = $_k_expected(m, $_k_key_for(m, factor));
  return $_k_done(t) ? expected : @_NONE;
}

/* Puts in force the changes that waited for this event. */
static inline bool $_event($_tuner *t, const char *event) {
  {{ machine }} *m = $_k_opening(t);
  $_k_event(m, $_k_write(m, event));
  return $_k_done(t);
}

/* "on", "frozen" or "off". */
static inline bool $_set_mode($_tuner *t, const char *mode) {
  {{ machine }} *m = $_k_opening(t);
  $_k_switch_to(m, $_k_key_for(m, mode));
  return $_k_obeyed(t);
}

static inline const char *$_mode($_tuner *t) {
  static const char *const modes[] = { {{ modes | map("text") | join(", ") }} };
  return modes[$_k_machine(t)->knob_state_->mode_];
}

/* Adds to the target, in its own units. */
static inline bool $_set_offset($_tuner *t, double offset) {
  $_k_shift($_k_opening(t), offset, @_NONE);
  return $_k_obeyed(t);
}

static inline double $_offset($_tuner *t) { return $_k_machine(t)->knob_state_->offset_; }

/* An offset by name: "easy", "normal" or "hard". */
static inline bool $_set_difficulty($_tuner *t, const char *difficulty) {
  {{ machine }} *m = $_k_opening(t);
  $_k_shift(m, @_NONE, $_k_key_for(m, difficulty));
  return $_k_obeyed(t);
}

static inline const char *$_difficulty($_tuner *t) {
  static const char *const difficulties[] = { {{ difficulties | map("text") | join(", ") }} };
  return difficulties[$_k_difficulty($_k_machine(t))];
}

/* Holds the knob that `value` names. A number of @_NONE, with no text, lifts the pin. */
static inline bool $_pin($_tuner *t, $_value value) {
  int knob = $_k_knob_called(t, value.name);
  $_k_pin(t->m, knob, $_k_setting_of(t, knob, value));
  return $_k_obeyed(t);
}

/* Narrows the knob that `low` names. Two values that are not given lift the bounds. */
static inline bool $_bound($_tuner *t, $_value low, $_value high) {
  int knob = $_k_knob_called(t, low.name);
  double from = $_k_setting_of(t, knob, low);
  $_k_bound(t->m, knob, from, $_k_setting_of(t, knob, high));
  return $_k_obeyed(t);
}

static inline bool $_set_traits($_tuner *t, const $_value *traits, size_t count) {
  $_k_staged(t, traits, count, {{ traits }});
  return $_k_obeyed(t);
}
{% endblock %}
