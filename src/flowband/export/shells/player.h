{% extends "base.h" %}
{% block usage %}
 *   static {{ name }}_player player;        too large for a small stack
 *   {{ name }}_start(&player, saved);       with NULL, a new player
 *   const char *challenge = {{ name }}_next(&player, 0.7);
 *   {{ name }}_observe(&player, challenge, outcome);
{% endblock %}
{% block api %}
#define {{ name | upper }}_CHALLENGES {{ challenges | length }}

/* The expected outcome, its 90% interval, and the standard deviation of one play. */
typedef struct {{ name }}_outlook {
  double mean, low, high, spread;
} {{ name }}_outlook;

/* A play in full. Get one from {{ name }}_play_of, and set what you need. Several skills are parted by "|". */
typedef struct {{ name }}_play {
  const char *challenge, *skill, *id;
  const {{ name }}_value *features;
  size_t feature_count;
  double attempts, duration, at;
} {{ name }}_play;

static inline {{ name }}_play {{ name }}_play_of(const char *challenge) {
  {{ name }}_play play = {NULL, NULL, NULL, NULL, 0, {{ name | upper }}_NONE, {{ name | upper }}_NONE, {{ name | upper }}_NONE};
  play.challenge = challenge;
  return play;
}

/* The id of one of the {{ name | upper }}_CHALLENGES challenges that the model knows, or NULL. */
static inline const char *{{ name }}_challenge(int place) {
  static const char *const ids[] = {
  {{ challenges | map("text") | listed }}
  };
  return place >= 0 && place < {{ name | upper }}_CHALLENGES ? ids[place] : NULL;
}

static inline double {{ name }}_k_describe({{ name }}_player *m, {{ name }}_play play) {
  size_t i;
  {{ name }}_k_begin(m);
  {{ name }}_k_name_skills(m, {{ name }}_k_lend(m, play.skill));
  for (i = 0; play.features && i < play.feature_count; i++) {
    {{ name }}_k_set_feature(m, {{ name }}_k_key_for(m, play.features[i].name), play.features[i].number);
  }
  return {{ name }}_k_key_for(m, play.challenge);
}

/* How a challenge would go if played next. */
static inline {{ name }}_outlook {{ name }}_forecast_play({{ name }}_player *m, {{ name }}_play play) {
  {{ name }}_outlook outlook;
  {{ name }}_k_forecast(m, {{ name }}_k_describe(m, play), play.at);
  outlook.mean = {{ name }}_k_answer(m, 0);
  outlook.low = {{ name }}_k_answer(m, 1);
  outlook.high = {{ name }}_k_answer(m, 2);
  outlook.spread = {{ name }}_k_answer(m, 3);
  return outlook;
}

static inline {{ name }}_outlook {{ name }}_forecast({{ name }}_player *m, const char *challenge) {
  return {{ name }}_forecast_play(m, {{ name }}_play_of(challenge));
}

/* Learns from a result. False for a repeated id, or after a problem. */
static inline bool {{ name }}_observe_play({{ name }}_player *m, {{ name }}_play play, double outcome) {
  double challenge = {{ name }}_k_describe(m, play);
  return {{ name }}_k_observe(m, challenge, outcome, play.attempts, play.duration, play.at, {{ name }}_k_key_for(m, play.id));
}

static inline bool {{ name }}_observe({{ name }}_player *m, const char *challenge, double outcome) {
  return {{ name }}_observe_play(m, {{ name }}_play_of(challenge), outcome);
}

/* The challenge whose forecast is nearest the target: among `count` ids, or with NULL among all.
 * With `variety`, it is a seeded draw among those that miss by at most that much more. */
static inline const char *{{ name }}_next_among(
    {{ name }}_player *m, double target, const char *const *among, size_t count, double variety, double seed, double at) {
  size_t i;
  {{ name }}_k_begin(m);
  if (among && !count) {{ name }}_k_reject(m, {{ bad_value }});
  for (i = 0; among && i < count; i++) {{ name }}_k_offer(m, {{ name }}_k_key_for(m, among[i]));
  return {{ name }}_challenge({{ name }}_k_choose(m, target, variety, seed, at));
}

static inline const char *{{ name }}_next({{ name }}_player *m, double target) {
  return {{ name }}_next_among(m, target, NULL, 0, 0, 0, {{ name | upper }}_NONE);
}
{% endblock %}
