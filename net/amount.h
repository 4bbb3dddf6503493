/* SPDX-License-Identifier: Apache-2.0 */
/* A struct lm_res on the wire: a list without its trailing zeros. */
#ifndef NET_AMOUNT_H
#define NET_AMOUNT_H

#include <leftmost/types.h>

/* Points a message's list at @res, which must outlast the message. */
#define LM_PUT_AMOUNT(message, field, res) \
	lm_amount_put(&(message)->n_##field, &(message)->field, res)

/* Overwrites as much of @res as the list has. Return: false if it is too long. */
#define LM_GET_AMOUNT(message, field, res) \
	lm_amount_get((message)->n_##field, (message)->field, res)

static inline void lm_amount_put(size_t *nr, int64_t **list,
				 const struct lm_res *res)
{
	*list = (int64_t *)res->v;
	*nr = LM_MAX_RESOURCES;
	while (*nr > LM_VCORES + 1 && !res->v[*nr - 1])
		--*nr;
}

static inline bool lm_amount_get(size_t nr, const int64_t *list,
				 struct lm_res *res)
{
	if (nr > LM_MAX_RESOURCES)
		return false;
	for (size_t i = 0; i < nr; i++)
		res->v[i] = list[i];
	return true;
}

#endif
