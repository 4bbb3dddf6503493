/* SPDX-License-Identifier: Apache-2.0 */
/* A set of ids that are not 0. All zeros is an empty set. */
#ifndef TOOLS_LOAD_IDSET_H
#define TOOLS_LOAD_IDSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Linear probing, at most half full. */
struct idset {
	uint64_t *slots;
	size_t size;
	size_t nr;
};

/* Return: false if @id was there already. */
bool idset_add(struct idset *set, uint64_t id);

/* @id must be there. */
void idset_remove(struct idset *set, uint64_t id);

#endif
