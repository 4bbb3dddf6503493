/* SPDX-License-Identifier: Apache-2.0 */
/* Things that are due at a moment of virtual time. None can be cancelled. */
#ifndef TOOLS_COMMON_TIMER_H
#define TOOLS_COMMON_TIMER_H

#include <stddef.h>
#include <stdint.h>

/* All but @due_ms mean what the caller likes. */
struct timer {
	int64_t due_ms;
	uint32_t kind;
	uint32_t index;
	uint64_t value;
};

/* A binary heap, soonest first. It starts as zeros, and the caller frees @heap. */
struct timers {
	struct timer *heap;
	size_t nr;
	size_t max;
};

void timer_add(struct timers *timers, struct timer timer);
/* Return: INT64_MAX if there is none. */
int64_t timer_next_ms(const struct timers *timers);
struct timer timer_take(struct timers *timers);

#endif
