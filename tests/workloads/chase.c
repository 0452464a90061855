// SPDX-License-Identifier: GPL-2.0-only
/* Searches a list that is scattered over memory, for a second of CPU time. */
#include <time.h>

#define NR_NODES	65536
/* Odd, so that the ring holds every node. */
#define STRIDE		40503

struct node {
	const struct node *next;
	long key;
};

static struct node nodes[NR_NODES];

const struct node *lookup(const struct node *node, long key)
{
	while (node->key != key)
		node = node->next;
	return node;
}

int main(void)
{
	const struct node *node = nodes;

	for (long i = 0; i < NR_NODES; i++)
		nodes[i] = (struct node){ &nodes[(i + STRIDE) % NR_NODES], i };
	while (clock() < CLOCKS_PER_SEC)
		node = lookup(node, (node->key + 1) % NR_NODES);
	return !node;
}
