/*
 * A packet graph of VPP's shape. Its dispatcher is inlined, node functions have any name, two nodes
 * share one, some call helpers of the same type, and names have a length before them and no NUL
 * after them. With -DPLUGIN it is a plug-in with one more node, which the first argument loads.
 * It prints each node's name, calls and packets.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#include "case.h"

#define NODES 6

typedef struct {
	long flags;
	uint8_t *name;
} vlib_node_t;

typedef struct vlib_main_t {
	long spare;
	struct {
		vlib_node_t **nodes;
	} node_main;
} vlib_main_t;

typedef struct vlib_frame_t {
	uint16_t n_vectors;
} vlib_frame_t;

typedef struct vlib_node_runtime_t {
	uint64_t calls, vectors;
	uint32_t node_index;
} vlib_node_runtime_t;

static volatile long sink;

#define NODE_FUNCTION(name, runtime)                                                               \
	OPAQUE unsigned long name(vlib_main_t *vm, vlib_node_runtime_t *runtime,                   \
				  vlib_frame_t *frame)
#define WORK(runtime, n) (sink += (n) + vm->spare + (long)(runtime)->node_index + frame->n_vectors)

#ifdef PLUGIN
/* The plug-in does not use the typedef, so its debug information lacks it. */
NODE_FUNCTION(from_plugin, node)
{
	WORK(node, 1);
	return frame->n_vectors - 1;
}
#else
typedef unsigned long vlib_node_function_t(vlib_main_t *, vlib_node_runtime_t *, vlib_frame_t *);

NODE_FUNCTION(helper, node)
{
	WORK(node, 2);
	return frame->n_vectors;
}

NODE_FUNCTION(generate, rt)
{
	WORK(rt, 3);
	return rt->calls % 2 ? 0 : 8;
}

NODE_FUNCTION(lookup_node_fn, node)
{
	unsigned long count = helper(vm, node, frame);

	WORK(node, 4);
	return count;
}

NODE_FUNCTION(rewrite, node)
{
	WORK(node, 5);
	return helper(vm, node, frame);
}

NODE_FUNCTION(output, node)
{
	WORK(node, 6);
	return frame->n_vectors / 2;
}

/* It differs from a node function in one type. */
OPAQUE unsigned long count_errors(vlib_main_t *vm, vlib_node_runtime_t *node,
				  const vlib_frame_t *frame)
{
	return WORK(node, 7);
}

static struct {
	uint32_t length, spare;
	uint8_t text[24];
} names[NODES] = {{8, 0, "pg-inputJUNK"},    {10, 0, "ip4-lookupJUNK"}, {11, 0, "ip4-rewriteJUNK"},
		  {10, 0, "pg0-outputJUNK"}, {10, 0, "pg1-outputJUNK"}, {3, 0, "aclJUNK"}};

int main(int count, char **arguments)
{
	vlib_node_function_t *volatile functions[NODES] = {generate, lookup_node_fn, rewrite,
							   output, output};
	vlib_node_t nodes[NODES], *table[NODES];
	vlib_node_runtime_t runtimes[NODES];
	vlib_main_t vm = {.node_main.nodes = table};
	vlib_frame_t frame = {8};

	if (count > 1)
		functions[NODES - 1] = (vlib_node_function_t *)dlsym(dlopen(arguments[1], RTLD_NOW),
								     "from_plugin");
	for (int i = 0; i < NODES; i++) {
		nodes[i].name = names[i].text;
		table[i] = &nodes[i];
		runtimes[i] = (vlib_node_runtime_t){.node_index = i};
	}
	for (int i = 0; i < NODES * 100; i++) {
		vlib_node_runtime_t *node = &runtimes[i % NODES];

		if (functions[i % NODES]) {
			node->vectors += functions[i % NODES](&vm, node, &frame);
			node->calls++;
			count_errors(&vm, node, &frame);
		}
	}
	for (int i = 0; i < NODES && functions[i]; i++)
		printf("node:%.*s %lu %lu\n", (int)names[i].length, (char *)names[i].text,
		       runtimes[i].calls, runtimes[i].vectors);
	return 0;
}
#endif
