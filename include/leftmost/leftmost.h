/* SPDX-License-Identifier: Apache-2.0 */
/*
 * leftmost: a cluster scheduler core. This header brings in the whole API.
 *
 * Rules that hold for every call:
 *  - Any thread may make it at any time, except lm_sched_destroy().
 *  - An int that it returns is 0 or more, or else a negative errno value. A call
 *    that fails has changed nothing. -EINVAL (a bad argument), -ENOMEM and
 *    -ENOSPC (a limit in types.h) are possible everywhere and are not repeated.
 *  - It keeps no pointer that it was given, bar the log callback's.
 *  - A struct that starts with @struct_size may grow in later releases. Start
 *    it from LM_INIT() or its own initialiser. Other structs never change.
 *  - An enum may gain values, and a result may gain flags: pass over those that
 *    you do not know. Texts for people may change.
 */
#ifndef LEFTMOST_LEFTMOST_H
#define LEFTMOST_LEFTMOST_H

#include <leftmost/app.h>
#include <leftmost/config.h>
#include <leftmost/constraint.h>
#include <leftmost/container.h>
#include <leftmost/hadoop.h>
#include <leftmost/knob.h>
#include <leftmost/node.h>
#include <leftmost/partition.h>
#include <leftmost/plan.h>
#include <leftmost/sched.h>
#include <leftmost/stats.h>
#include <leftmost/usage.h>

#endif
