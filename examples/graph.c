/*
 * A packet graph in the manner of VPP. Each worker thread polls an input node and passes the vector
 * of packets that it gets through a table of nodes. A node returns how many packets it handled.
 *
 *   graph [POLLS [WORKERS [VECTOR]]]
 *
 * It prints its own tally for each node: calls, packets, and calls that had no packets.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODE __attribute__((noinline))

enum { VECTOR_MAX = 256, WORKERS_MAX = 64, NODES = 5, ROUTES = 1 << 24, RULES = 6 };

struct packet {
	uint32_t source, destination;
	uint16_t port, checksum;
	uint8_t hops, interface;
};

struct tally {
	uint64_t calls, packets, idle;
};

struct worker {
	_Alignas(64) pthread_t thread;
	uint64_t random, sent;
	struct packet packets[VECTOR_MAX];
	struct tally tallies[NODES];
};

typedef int node_function(struct worker *worker, struct packet *packets, int count);

static long polls = 20000, vector_size = VECTOR_MAX;
static uint32_t *routes;

static uint64_t next_random(struct worker *worker)
{
	worker->random ^= worker->random << 13;
	worker->random ^= worker->random >> 7;
	return worker->random ^= worker->random << 17;
}

/* One poll in four finds the queue empty. */
static NODE int input_node_fn(struct worker *worker, struct packet *packets, int room)
{
	if (next_random(worker) % 4 == 0)
		return 0;
	for (int i = 0; i < room; i++) {
		uint64_t bits = next_random(worker);

		packets[i] = (struct packet){
			.source = bits >> 8, .destination = bits >> 32, .port = bits, .hops = 64};
	}
	return room;
}

/* Branchy: which rule a packet meets cannot be predicted. */
static NODE int acl_node_fn(struct worker *worker, struct packet *packets, int count)
{
	int kept = 0;

	(void)worker;
	for (int i = 0; i < count; i++) {
		int rule = 0;

		while (rule < RULES && (packets[i].source >> rule & 1))
			rule++;
		if (rule < RULES)
			packets[kept++] = packets[i];
	}
	/* What is dropped is replaced by a reply to its sender. */
	for (; kept < count; kept++)
		packets[kept].destination = packets[kept].source;
	return count;
}

/* Memory-bound: two dependent loads from a table of 64 MiB. */
static NODE int lookup_node_fn(struct worker *worker, struct packet *packets, int count)
{
	(void)worker;
	for (int i = 0; i < count; i++) {
		uint32_t next_hop = routes[packets[i].destination % ROUTES];

		packets[i].interface = routes[(next_hop ^ packets[i].source) % ROUTES];
	}
	return count;
}

static NODE int rewrite_node_fn(struct worker *worker, struct packet *packets, int count)
{
	(void)worker;
	for (int i = 0; i < count; i++) {
		uint32_t sum = packets[i].source + packets[i].destination + --packets[i].hops;

		packets[i].checksum = ~(sum + (sum >> 16));
	}
	return count;
}

static NODE int output_node_fn(struct worker *worker, struct packet *packets, int count)
{
	for (int i = 0; i < count; i++)
		worker->sent += packets[i].checksum ^ packets[i].interface;
	return count;
}

/* Not constant, as in a real graph, so that the calls really go through it. */
struct node {
	const char *name;
	node_function *function;
} nodes[NODES] = {
	{"input_node_fn", input_node_fn},   {"acl_node_fn", acl_node_fn},
	{"lookup_node_fn", lookup_node_fn}, {"rewrite_node_fn", rewrite_node_fn},
	{"output_node_fn", output_node_fn},
};

NODE int dispatch(node_function *function, struct worker *worker, struct tally *tally, int count)
{
	count = function(worker, worker->packets, count);
	tally->calls++;
	tally->packets += count;
	tally->idle += count == 0;
	return count;
}

static void *run_worker(void *data)
{
	struct worker *worker = data;

	pthread_setname_np(pthread_self(), "worker");
	for (long poll = 0; poll < polls; poll++) {
		int count = (int)vector_size;

		for (int node = 0; node < NODES && count; node++)
			count = dispatch(nodes[node].function, worker, &worker->tallies[node],
					 count);
	}
	return NULL;
}

static long number_argument(int argc, char **argv, int index, long usual, long most)
{
	char *end = NULL;
	long value = index < argc ? strtol(argv[index], &end, 10) : usual;

	if ((end && *end) || value < 1 || value > most) {
		fprintf(stderr, "usage: graph [POLLS [WORKERS (to %d) [VECTOR (to %d)]]]\n",
			WORKERS_MAX, VECTOR_MAX);
		exit(2);
	}
	return value;
}

int main(int argc, char **argv)
{
	static struct worker workers[WORKERS_MAX];
	long count = number_argument(argc, argv, 2, 2, WORKERS_MAX);

	polls = number_argument(argc, argv, 1, polls, INT32_MAX);
	vector_size = number_argument(argc, argv, 3, vector_size, VECTOR_MAX);
	routes = malloc(ROUTES * sizeof(*routes));
	if (!routes)
		return 1;
	memset(routes, 0x5a, ROUTES * sizeof(*routes));

	for (long i = 0; i < count; i++) {
		workers[i].random = 0x9e3779b97f4a7c15 * (i + 1);
		if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) != 0)
			return 1;
	}
	for (long i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);

	for (int node = 0; node < NODES; node++) {
		struct tally sum = {0};

		for (long i = 0; i < count; i++) {
			sum.calls += workers[i].tallies[node].calls;
			sum.packets += workers[i].tallies[node].packets;
			sum.idle += workers[i].tallies[node].idle;
		}
		printf("%-16s %8lu calls %10lu packets %6lu idle\n", nodes[node].name, sum.calls,
		       sum.packets, sum.idle);
	}
	return 0;
}
