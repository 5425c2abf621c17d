/* Written by `flowband export`. Do not edit it: export the model again.
 * C99, or C++. It allocates nothing, and needs only sqrt, floor and fabs (-lm).
 * After a bad value or a damaged save, {{ name }}_problem says what was wrong.
 *
{% block usage %}{% endblock %}
 */
#ifndef FLOWBAND_{{ name | upper }}_H
#define FLOWBAND_{{ name | upper }}_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* The checks on values, and agreement with other platforms, rest on exact arithmetic. */
#ifdef _MSC_VER
#pragma float_control(precise, on, push)
#endif

/* Stands for a number that is not given. */
#define {{ name | upper }}_NONE {{ absent }}

/* A number, or where `text` is not NULL a choice, under its name. */
typedef struct {{ name }}_value {
  const char *name;
  double number;
  const char *text;
} {{ name }}_value;

/* One player. It may be copied, and is not for two threads at once. Its fields are private. */
typedef struct {{ name }}_machine {
  const unsigned char *source;
  char *sink;
{{ buffers }}
} {{ name }}_machine, {{ name }}_{{ kind }};

/* Translated from Flowband's Python. The functions for the game to call are at the end. */

{{ tables }}

/* Branches that this model never takes may name cells that it does not have. */
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#endif

{{ functions }}

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

static inline int {{ name }}_k_lend({{ name }}_machine *m, const char *text) {
  int length = 0;
  m->source = (const unsigned char *)text;
  while (text && length <= {{ largest_save }} && text[length]) length++;
  return length;
}

static inline double {{ name }}_k_key_for({{ name }}_machine *m, const char *text) {
  return {{ name }}_k_key(m, {{ name }}_k_lend(m, text));
}

/* Starts a new player or, unless `saved` is NULL or empty, resumes one. False if the save was damaged. */
static inline bool {{ name }}_start({{ name }}_{{ kind }} *m, const char *saved) {
  size_t at;
  for (at = 0; at < sizeof *m; at++) ((unsigned char *)m)[at] = 0;
  {{ name }}_k_reset(m);
  {{ name }}_k_begin(m);
  return !saved || !*saved || {{ name }}_k_resume(m, {{ name }}_k_lend(m, saved));
}

/* Gives the length of the player's save. It is written, with a NUL, only if `size` is greater. */
static inline size_t {{ name }}_save({{ name }}_{{ kind }} *m, char *text, size_t size) {
  int length = {{ name }}_k_save(m, 0);
  if (text && size > (size_t)length) {
    m->sink = text;
    text[{{ name }}_k_save(m, length)] = 0;
  }
  return (size_t)length;
}

/* What was wrong with the last call, or NULL. */
static inline const char *{{ name }}_problem({{ name }}_{{ kind }} *m) {
  static const char *const problems[] = {NULL, {{ problems[1:] | map("text") | join(", ") }}};
  return problems[{{ name }}_k_problem(m)];
}

static inline double {{ name }}_observations({{ name }}_{{ kind }} *m) {
  return {{ name }}_k_status(m, {{ places.observations }});
}

{% block api %}{% endblock %}

#ifdef _MSC_VER
#pragma float_control(pop)
#endif

#endif
