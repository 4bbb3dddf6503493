// SPDX-License-Identifier: Apache-2.0
/* Replaces the ${variables} in a property's value. */
#include <stdio.h>
#include <stdlib.h>

#include "core/hadoop/property/property.h"

#define MAX_REPLACEMENTS 20 /* Hadoop's limit */

/* The defaults of Hadoop's that a setting of the scheduler is likely to refer to. */
static const struct lm_setting usual[] = {
	{ LM_SCHEDULER "minimum-allocation-mb", "1024" },
	{ LM_SCHEDULER "minimum-allocation-vcores", "1" },
	{ LM_SCHEDULER "maximum-allocation-mb", "8192" },
	{ LM_SCHEDULER "maximum-allocation-vcores", "4" },
	{ LM_HEARTBEAT, "1000" },
	{ "yarn.nodemanager.resource.memory-mb", "-1" },
	{ "yarn.nodemanager.resource.cpu-vcores", "-1" },
	{ "yarn.cluster.max-application-priority", "0" },
	{ "yarn.admin.acl", "*" },
};

/* Finds the first "${name}" whose name has no space and no '$'. */
static char *find_variable(char *text, size_t *len)
{
	for (; (text = strstr(text, "${")); text++) {
		*len = strcspn(text + 2, "} $") + 3;
		if (*len > 3 && text[*len - 1] == '}')
			return text;
	}
	return NULL;
}

/* "NAME", "NAME-if unset" or "NAME:-if unset or empty". */
static const char *from_environment(const char *spec)
{
	size_t len = strcspn(spec, "-");
	bool colon = spec[len] && len && spec[len - 1] == ':';
	char name[LM_MAX_VALUE];
	const char *value;

	snprintf(name, sizeof(name), "%.*s", (int)(len - colon), spec);
	value = getenv(name);
	if (spec[len] && (!value || (colon && !*value)))
		return spec + len + 1;
	return value;
}

static const char *look_up(struct lm_loader *ld, const char *name)
{
	const char *spec = lm_text_after(name, "env.");
	const char *value = spec ? from_environment(spec) : NULL;
	const struct lm_property *p = value ? NULL : lm_property_find(ld, name);

	for (size_t i = 0; !p && i < ARRAY_SIZE(usual); i++) {
		if (lm_text_is(name, usual[i].name))
			return usual[i].value;
	}
	return p ? p->value : value;
}

const char *lm_variables_expand(struct lm_loader *ld, const char *written,
				char text[LM_MAX_VALUE])
{
	if (snprintf(text, LM_MAX_VALUE, "%s", written) >= LM_MAX_VALUE)
		return "has a ${variable} and is past the limit of 4095 bytes";
	for (int i = 0; i < MAX_REPLACEMENTS; i++) {
		char name[LM_MAX_VALUE], next[LM_MAX_VALUE];
		const char *value;
		size_t len;
		char *at = find_variable(text, &len);

		if (!at)
			return NULL;
		snprintf(name, sizeof(name), "%.*s", (int)len - 3, at + 2);
		value = look_up(ld, name);
		if (!value || memmem(value, strlen(value), at, len))
			return NULL;
		if (snprintf(next, sizeof(next), "%.*s%s%s", (int)(at - text),
			     text, value, at + len) >= LM_MAX_VALUE)
			return "grows past the limit of 4095 bytes";
		memcpy(text, next, strlen(next) + 1);
	}
	return "needs too many ${variables} replaced; do they form a loop?";
}

/* Whether Hadoop's own defaults, or its other files, might define @variable. */
static bool is_hadoops(const char *variable)
{
	return (lm_text_after(variable, "${yarn.") &&
		!lm_text_after(variable, "${" LM_CAPACITY) &&
		!lm_text_after(variable, "${" LM_FAIR) &&
		!lm_text_after(variable, "${" LM_OURS)) ||
	       lm_text_after(variable, "${hadoop.");
}

/* The queues cannot do without their lists, and the adapter's paths are not read here. */
static bool has_default(const char *name)
{
	return (lm_text_after(name, LM_CAPACITY) ||
		lm_text_after(name, LM_FAIR) ||
		lm_text_after(name, LM_MONITOR)) &&
	       !lm_text_ends(name, ".queues");
}

void lm_variables_drop_unknown(struct lm_loader *ld)
{
	for (struct lm_property *p = ld->properties; p; p = p->next) {
		char text[LM_MAX_VALUE];
		const char *variable;
		size_t len;

		if (!p->value || !strstr(p->value, "${") ||
		    !has_default(p->name) ||
		    lm_variables_expand(ld, p->value, text))
			continue;
		variable = find_variable(text, &len);
		if (!variable || !is_hadoops(variable))
			continue;
		lm_caution(
			ld, p->at,
			"%.200s is ignored: these files do not define %.*s, though Hadoop's defaults may",
			p->name, (int)MIN(len, 200), variable);
		p->value = NULL;
	}
}
