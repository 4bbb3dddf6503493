// SPDX-License-Identifier: Apache-2.0
#include "core/hadoop/text/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "core/lib/util.h"

#define MAX_GUESS 96 /* bytes in a word that is worth correcting */

char *lm_text_trim(char *text)
{
	char *end = text + strlen(text);

	while (text < end && (unsigned char)*text <= ' ')
		text++;
	while (text < end && (unsigned char)end[-1] <= ' ')
		end--;
	*end = '\0';
	return text;
}

char *lm_text_next(char **list, const char *separators)
{
	for (char *item; (item = strsep(list, separators));) {
		item = lm_text_trim(item);
		if (*item)
			return item;
	}
	return NULL;
}

/* The length of the space that starts @text, or 0. */
static size_t space_at(const char *text)
{
	static const char *const wide[] = {
		"\xc2\x85", "\u00a0", "\u1680", "\u2000", "\u2001",
		"\u2002",   "\u2003", "\u2004", "\u2005", "\u2006",
		"\u2007",   "\u2008", "\u2009", "\u200a", "\u2028",
		"\u2029",   "\u202f", "\u205f", "\u3000", NULL,
	};

	if (!(*text & 0x80))
		return *text == ' ' || (*text >= '\t' && *text <= '\r');
	for (size_t i = 0; wide[i]; i++) {
		if (lm_text_after(text, wide[i]))
			return strlen(wide[i]);
	}
	return 0;
}

char *lm_text_trim_name(char *text)
{
	size_t len;
	char *end;

	while ((len = space_at(text)))
		text += len;
	end = text;
	for (char *at = text; *at;) {
		len = space_at(at);
		at += len ? len : 1;
		if (!len)
			end = at;
	}
	*end = '\0';
	return text;
}

static const char *skip_sign(const char *text)
{
	return text + (*text == '+' || *text == '-');
}

bool lm_text_integer(const char *text, int base, int64_t max, int64_t *out)
{
	char *end;

	if (!isxdigit((unsigned char)*skip_sign(text)))
		return false;
	errno = 0;
	*out = strtoll(text, &end, base);
	return !errno && !*end && *out <= max && *out >= -max - 1;
}

bool lm_text_real(const char *text, double *out)
{
	const char *body = skip_sign(text);
	char *end;

	*out = strtod(text, &end);
	if (lm_text_is(body, "NaN") || lm_text_is(body, "Infinity"))
		return true;
	if (end == text || !strspn(body, LM_DIGITS "."))
		return false;
	if (strpbrk(body, "xX") && !strpbrk(body, "pP"))
		return false; /* Java's hexadecimal form needs its exponent */
	return !*end || (strchr("fFdD", *end) && !end[1]);
}

long double lm_text_unit(const char *unit)
{
	static const char decimal[] = "pnum kMGTP", binary[] = " KMGTP";
	const char *at;

	if (!*unit)
		return 1;
	if (!unit[1] && *unit != ' ' && (at = strchr(decimal, *unit)))
		return powl(1000, at - strchr(decimal, ' '));
	if (lm_text_is(unit + 1, "i") && (at = strchr(binary + 1, *unit)))
		return powl(1024, at - binary);
	return 0;
}

void lm_guess_try(struct lm_guess *guess, const char *candidate)
{
	size_t len = strnlen(guess->word, MAX_GUESS + 1);
	size_t allowed = lm_min(len / 3, 4), distance;

	if (len > MAX_GUESS || labs((long)(strlen(candidate) - len)) > 4)
		return;
	distance = lm_edit_distance(guess->word, candidate);
	if (distance > allowed || (guess->best && distance >= guess->distance))
		return;
	guess->best = candidate;
	guess->distance = distance;
}
