#include "probe/probe.h"

#include "thread/state.h"

static uint64_t traits_of(const struct pms_options *options)
{
	const struct pms_expr *items = &options->items;
	union pms_call_traits traits = {.any = 0};

	if (options->detail)
		traits.flags = PMS_CALL_HAS_DETAIL;
	if (pms_settings.sample > 1)
		traits.flags |= PMS_CALL_IS_SAMPLED;
	if (items->source) {
		traits.flags |= PMS_CALL_HAS_ITEMS |
				(pms_expr_last(items)->is_signed ? PMS_CALL_ITEMS_SIGNED : 0) |
				(items->source == PMS_SOURCE_RESULT ? PMS_CALL_ITEMS_IN_RESULT : 0);
		traits.items_spare_bits = pms_expr_last(items)->spare_bits;
		if (pms_expr_ends_in_return(items))
			traits.marks |= PMS_MARK_COMPUTES_ITEMS;
	}
	return traits.any;
}

static bool threads_start_timed(void)
{
	return pms_choice->timed && !pms_header->control.stopped;
}

static enum pms_probe_kind kind_of(const struct pms_probe *probe, bool measured)
{
	const struct pms_options *options = &probe->scope->options;

	if (probe->action || !pms_options_are_quick(options) ||
	    options->callgraph == PMS_CALLGRAPH_FULL)
		return PMS_PROBE_GENERAL;
	if (probe->scope->slot == PMS_NO_SLOT)
		return PMS_PROBE_KEYED;
	if (!measured)
		return PMS_PROBE_COUNT;
	if (options->items.source == PMS_SOURCE_ARGUMENT || pms_settings.sample > 1 ||
	    pms_settings.sample_auto)
		return PMS_PROBE_KEYED;
	return threads_start_timed() ? PMS_PROBE_PLAIN : PMS_PROBE_COUNT;
}

void pms_probe_plan(struct pms_probe *probe, bool measured)
{
	measured = measured && !probe->action;
	probe->kind = kind_of(probe, measured);
	probe->call_traits = traits_of(&probe->scope->options);
	probe->slot = probe->action ? PMS_NO_SLOT : probe->scope->slot;
	/* Every timed thread has a slot 0, so that serves the kinds that need no slot. */
	probe->measured_slot = !measured		       ? PMS_NO_SLOT
			       : probe->kind < PMS_PROBE_KEYED ? probe->slot
							       : 0;
}

uintptr_t pms_probe_trampoline(const struct pms_probe *probe)
{
	if (probe->kind >= PMS_PROBE_KEYED)
		return (uintptr_t)pms_arch_enter_keyed;
	return (uintptr_t)(probe->kind == PMS_PROBE_PLAIN ? pms_arch_enter_plain
							  : pms_arch_enter_count);
}

uintptr_t pms_probe_got_stub(struct pms_probe *probe, unsigned index)
{
	pms_publish(&pms_got_probes[index], probe);
	return (uintptr_t)pms_arch_got_stubs[probe->kind >= PMS_PROBE_KEYED][index];
}
