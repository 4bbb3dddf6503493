/* SPDX-License-Identifier: Apache-2.0 */
/* The planner: tasks onto unequal machines, for the shortest makespan. */
#ifndef LEFTMOST_PLAN_H
#define LEFTMOST_PLAN_H

#include <leftmost/types.h>

#endif
