#include "thread/untimed.h"

static void move_outside(struct pms_thread *thread, struct pms_call *call)
{
	unsigned missed = call->traits.missed | thread->cold->readings.unread;

	pms_call_below(&thread->calls, call)->traits.missed |= missed;
	for (unsigned i = 0; i < thread->overhead.columns; i++) {
		unsigned source = i < thread->shape.software_column ? PMS_HARDWARE : PMS_SOFTWARE;
		struct pms_call_column *column = &call->columns[i];
		uint64_t elapsed = thread->reading[i] - column->start;

		if (i && missed & 1U << source)
			continue;
		thread->cold->totals.untimed[i] += elapsed - column->in_children;
		column->in_children = elapsed;
	}
}

void pms_untimed_drop_top(struct pms_thread *thread, enum pms_untimed reason)
{
	struct pms_call *call = thread->calls.top;
	struct pms_unfinished *unfinished = pms_call_unfinished(call, &thread->shape);

	unfinished->untimed[reason]++;
	unfinished->open = (struct pms_cell){0};
	if (thread->cold->readings.paused)
		move_outside(thread, call);
	pms_log_drop_top(&thread->log, &thread->calls);
	pms_calls_drop_top(&thread->calls);
}

void pms_untimed_drop_all(struct pms_thread *thread, enum pms_untimed reason)
{
	pms_log_clear(&thread->log);
	while (pms_calls_any_open(&thread->calls))
		pms_untimed_drop_top(thread, reason);
}
