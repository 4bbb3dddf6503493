// SPDX-License-Identifier: Apache-2.0
#include "net/roster.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

#define BUFFER_BUDGET	(128 << 20)
#define LINES_PER_SWEEP 10
#define DRAIN_SECONDS	1

void lm_roster_init(struct lm_roster *roster, struct lm_service *service,
		    size_t max_clients, lm_log_fn log)
{
	*roster = (struct lm_roster){
		.service = service,
		.max_clients = max_clients,
		.log = log,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.emptied = PTHREAD_COND_INITIALIZER,
		.log_left = LINES_PER_SWEEP,
	};
}

/* Return: how many other members, not dropped, share @member's process. */
static size_t tell_siblings(struct lm_roster *roster, struct lm_member *member,
			    int change)
{
	struct lm_member *other;
	size_t nr = 0;

	LIST_FOREACH(other, &roster->members, link) {
		if (other == member || other->dropped ||
		    other->pid != member->pid)
			continue;
		other->siblings += change;
		nr++;
	}
	return nr;
}

static void discharge(struct lm_roster *roster, struct lm_member *member)
{
	member->dropped = true;
	tell_siblings(roster, member, -1);
	roster->bytes -= member->bytes;
	roster->service->clients = --roster->nr;
}

static void report(struct lm_roster *roster, const struct lm_member *member,
		   const char *cause)
{
	char text[sizeof(struct lm_error) + 64];

	roster->service->dropped_clients++;
	if (!roster->log || !roster->log_left)
		return;
	roster->log_left--;
	snprintf(text, sizeof(text), "dropped a client (pid %d): %s",
		 member->pid, cause);
	roster->log(roster->service->ctx, LM_LOG_WARNING, text);
}

static void __drop(struct lm_roster *roster, struct lm_member *member,
		   const char *cause)
{
	if (member->dropped)
		return;
	discharge(roster, member);
	report(roster, member, cause);
	shutdown(member->fd, SHUT_RDWR);
}

void lm_roster_drop(struct lm_roster *roster, struct lm_member *member,
		    const char *cause)
{
	pthread_mutex_lock(&roster->lock);
	__drop(roster, member, cause);
	pthread_mutex_unlock(&roster->lock);
}

/* A full house costs the process with the most connections its newest one. */
static bool make_room(struct lm_roster *roster, struct lm_member *newcomer)
{
	static const char cause[] = "its process has too many connections";
	size_t most = tell_siblings(roster, newcomer, 0) + 1;
	struct lm_member *member, *victim = NULL;

	LIST_FOREACH(member, &roster->members, link) {
		if (!member->dropped && member->siblings > most) {
			most = member->siblings;
			victim = member;
		}
	}
	if (victim)
		__drop(roster, victim, cause);
	else
		report(roster, newcomer, "too many connections");
	return victim;
}

int lm_roster_join(struct lm_roster *roster, struct lm_member *member, int fd)
{
	struct ucred peer = { 0 };
	socklen_t len = sizeof(peer);
	int err = 0;

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len);
	*member = (struct lm_member){ .fd = fd, .pid = peer.pid };

	pthread_mutex_lock(&roster->lock);
	if (roster->closed) {
		err = -ESHUTDOWN;
	} else if (roster->nr >= roster->max_clients &&
		   !make_room(roster, member)) {
		err = -EUSERS;
	} else {
		member->siblings = tell_siblings(roster, member, 1) + 1;
		LIST_INSERT_HEAD(&roster->members, member, link);
		roster->service->clients = ++roster->nr;
	}
	pthread_mutex_unlock(&roster->lock);
	return err;
}

void lm_roster_leave(struct lm_roster *roster, struct lm_member *member)
{
	pthread_mutex_lock(&roster->lock);
	if (!member->dropped)
		discharge(roster, member);
	LIST_REMOVE(member, link);
	if (LIST_EMPTY(&roster->members))
		pthread_cond_signal(&roster->emptied);
	pthread_mutex_unlock(&roster->lock);
}

static struct lm_member *largest(struct lm_roster *roster)
{
	struct lm_member *member, *best = NULL;

	LIST_FOREACH(member, &roster->members, link) {
		if (!member->dropped && (!best || member->bytes > best->bytes))
			best = member;
	}
	return best;
}

void lm_roster_charge(struct lm_roster *roster, struct lm_member *member,
		      size_t bytes)
{
	if (bytes == member->bytes)
		return;
	pthread_mutex_lock(&roster->lock);
	if (!member->dropped)
		roster->bytes += bytes - member->bytes;
	member->bytes = bytes;
	while (roster->bytes > BUFFER_BUDGET && (member = largest(roster)))
		__drop(roster, member,
		       "buffers are full, and it holds the most");
	pthread_mutex_unlock(&roster->lock);
}

void lm_roster_sweep(struct lm_roster *roster)
{
	struct lm_member *member;

	pthread_mutex_lock(&roster->lock);
	roster->log_left = LINES_PER_SWEEP;
	LIST_FOREACH(member, &roster->members, link) {
		unsigned int stuck = member->stuck;

		if (stuck > LM_STALL_SWEEPS)
			__drop(roster, member,
			       "it left a frame half sent, or replies unread");
		else if (stuck)
			atomic_compare_exchange_strong(&member->stuck, &stuck,
						       stuck + 1);
	}
	pthread_mutex_unlock(&roster->lock);
}

void lm_roster_drain(struct lm_roster *roster)
{
	struct lm_member *member;
	struct timespec deadline;
	int err = 0;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += DRAIN_SECONDS;

	pthread_mutex_lock(&roster->lock);
	roster->closed = true;
	/* What has been sent can still be read, and after it comes the end. */
	LIST_FOREACH(member, &roster->members, link) {
		shutdown(member->fd, SHUT_RD);
	}
	while (!LIST_EMPTY(&roster->members) && !err)
		err = pthread_cond_clockwait(&roster->emptied, &roster->lock,
					     CLOCK_MONOTONIC, &deadline);
	LIST_FOREACH(member, &roster->members, link) {
		__drop(roster, member, "the server is stopping");
	}
	while (!LIST_EMPTY(&roster->members))
		pthread_cond_wait(&roster->emptied, &roster->lock);
	pthread_mutex_unlock(&roster->lock);
}
