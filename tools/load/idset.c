// SPDX-License-Identifier: Apache-2.0
#include "tools/load/idset.h"

#include <stdlib.h>

#include "tools/common/cli.h"
#include "tools/trace/trace.h"

/* Return: where @id is, or the empty slot where it belongs. */
static size_t find(const struct idset *set, uint64_t id)
{
	size_t at = trace_hash(0, id) & (set->size - 1);

	while (set->slots[at] && set->slots[at] != id)
		at = (at + 1) & (set->size - 1);
	return at;
}

static void grow(struct idset *set)
{
	struct idset old = *set;

	set->size = old.size ? 2 * old.size : 1024;
	set->slots = cli_must(calloc(set->size, sizeof(*set->slots)));
	for (size_t i = 0; i < old.size; i++)
		if (old.slots[i])
			set->slots[find(set, old.slots[i])] = old.slots[i];
	free(old.slots);
}

bool idset_add(struct idset *set, uint64_t id)
{
	size_t at;

	if (2 * set->nr >= set->size)
		grow(set);
	at = find(set, id);
	if (set->slots[at])
		return false;
	set->slots[at] = id;
	set->nr++;
	return true;
}

void idset_remove(struct idset *set, uint64_t id)
{
	size_t at = find(set, id);

	set->slots[at] = 0;
	set->nr--;
	/* The ids that follow may have been pushed past this slot. */
	while (set->slots[at = (at + 1) & (set->size - 1)]) {
		id = set->slots[at];
		set->slots[at] = 0;
		set->slots[find(set, id)] = id;
	}
}
