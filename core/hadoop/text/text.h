/* SPDX-License-Identifier: Apache-2.0 */
/* Numbers and names, read as Java and Hadoop read them. */
#ifndef CORE_HADOOP_TEXT_TEXT_H
#define CORE_HADOOP_TEXT_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LM_DIGITS "0123456789"

static inline bool lm_text_is(const char *text, const char *word)
{
	return !strcmp(text, word);
}

/* What follows @prefix in @text, or NULL. */
static inline const char *lm_text_after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

static inline bool lm_text_ends(const char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);

	return len >= tail && lm_text_is(text + len - tail, suffix);
}

/* Cuts the next item that is not blank off *@list, trimmed. NULL at the end. */
char *lm_text_next(char **list, const char *separators);

/* Both work in place. The second, for queue names, knows Unicode's spaces. */
char *lm_text_trim(char *text);
char *lm_text_trim_name(char *text);

/* Reads a whole number from -@max - 1 to @max, in base 10 or 16. */
bool lm_text_integer(const char *text, int base, int64_t max, int64_t *out);

/* Takes "0.5f", "1e3" and "NaN". Context: the "C" locale. */
bool lm_text_real(const char *text, double *out);

/* How many of the plain unit make one "k", "Gi" or such; 0 if it is unknown. */
long double lm_text_unit(const char *unit);

/* A search for what a misspelt @word meant. @best stays NULL if none is near. */
struct lm_guess {
	const char *word;
	const char *best;
	size_t distance;
};

void lm_guess_try(struct lm_guess *guess, const char *candidate);

#endif
