// SPDX-License-Identifier: Apache-2.0
#include "tools/common/timer.h"

#include <stdlib.h>

#include "tools/common/cli.h"

void timer_add(struct timers *timers, struct timer timer)
{
	size_t at = timers->nr++;

	if (timers->nr > timers->max) {
		timers->max = 2 * timers->nr;
		timers->heap = cli_must(
			reallocarray(timers->heap, timers->max, sizeof(timer)));
	}
	for (; at && timers->heap[(at - 1) / 2].due_ms > timer.due_ms;
	     at = (at - 1) / 2)
		timers->heap[at] = timers->heap[(at - 1) / 2];
	timers->heap[at] = timer;
}

int64_t timer_next_ms(const struct timers *timers)
{
	return timers->nr ? timers->heap[0].due_ms : INT64_MAX;
}

struct timer timer_take(struct timers *timers)
{
	struct timer *heap = timers->heap;
	struct timer first = heap[0], last = heap[--timers->nr];
	size_t at = 0;

	for (size_t child = 1; child < timers->nr; child = 2 * at + 1) {
		if (child + 1 < timers->nr &&
		    heap[child + 1].due_ms < heap[child].due_ms)
			child++;
		if (heap[child].due_ms >= last.due_ms)
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = last;
	return first;
}
