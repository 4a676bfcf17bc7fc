/*
 * A Valgrind tool that counts each thread's instructions, branches, loads and stores for the
 * library, which reads them through shim/counters/valgrind_requests.h.
 *
 * Valgrind runs one thread at a time, so translated code adds to one set of counts, and that is
 * exchanged when the thread changes. A straight run of instructions is added at once.
 */
#include <pub_tool_basics.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_transtab.h>

#include "counters/valgrind_requests.h"
#include "own_code.h"

struct counts {
	ULong of[PMS_VALGRIND_EVENTS];
};

static struct thread {
	UWord number; /* 0 once it has ended */
	struct counts counts;
} * threads; /* by ThreadId */

static struct counts running;
static ThreadId running_thread = VG_INVALID_THREADID;
static Bool is_wanted[PMS_VALGRIND_EVENTS] = {[PMS_VALGRIND_INSTRUCTIONS] = True};

/* Instrumentation */

struct block {
	IRSB *out;
	struct counts pending;
	/* Whether the current instruction may still add a load or a store. */
	Bool may_count[PMS_VALGRIND_EVENTS];
	Bool is_in_library;
};

static IRExpr *assign(IRSB *out, IRType type, IRExpr *value)
{
	IRTemp temporary = newIRTemp(out->tyenv, type);

	addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
	return IRExpr_RdTmp(temporary);
}

static IRExpr *address_of(enum pms_valgrind_event event)
{
	return mkIRExpr_HWord((HWord)&running.of[event]);
}

static IRExpr *load(IRExpr *address)
{
	return IRExpr_Load(Iend_LE, Ity_I64, address);
}

static void add_pending(struct block *block)
{
	for (UInt event = 0; event < PMS_VALGRIND_EVENTS; event++) {
		ULong amount = block->pending.of[event];
		IRExpr *address, *sum;

		if (!amount || !is_wanted[event])
			continue;
		address = assign(block->out, Ity_I64, address_of(event));
		sum = IRExpr_Binop(Iop_Add64, assign(block->out, Ity_I64, load(address)),
				   IRExpr_Const(IRConst_U64(amount)));
		addStmtToIRSB(block->out,
			      IRStmt_Store(Iend_LE, address, assign(block->out, Ity_I64, sum)));
	}
	block->pending = (struct counts){0};
}

static void begin_instruction(struct block *block, Addr address, UInt length)
{
	struct weight weight = own_code_weigh(address, length);

	block->pending.of[PMS_VALGRIND_INSTRUCTIONS] += weight.instructions;
	block->pending.of[PMS_VALGRIND_BRANCHES] += weight.branches;
	block->may_count[PMS_VALGRIND_LOADS] = block->may_count[PMS_VALGRIND_STORES] =
		weight.instructions > 0;
	block->is_in_library = own_code_is_library(address);
}

/* Valgrind splits some accesses into several, so each instruction counts once. */
static void count_access(struct block *block, enum pms_valgrind_event event, Bool happens)
{
	block->pending.of[event] += happens && block->may_count[event];
	block->may_count[event] &= !happens;
}

static void count_accesses(struct block *block, const IRStmt *statement)
{
	IRStmtTag tag = statement->tag;
	IREffect effect = tag == Ist_Dirty ? statement->Ist.Dirty.details->mFx
			  : tag == Ist_CAS ? Ifx_Modify
					   : Ifx_None;

	count_access(block, PMS_VALGRIND_LOADS,
		     effect == Ifx_Read || effect == Ifx_Modify || tag == Ist_LoadG ||
			     (tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Load));
	count_access(block, PMS_VALGRIND_STORES,
		     effect == Ifx_Write || effect == Ifx_Modify || tag == Ist_Store ||
			     tag == Ist_StoreG);
}

static Bool is_rdtsc(const IRStmt *statement)
{
	return statement->tag == Ist_Dirty && VG_(strcmp)(statement->Ist.Dirty.details->cee->name,
							  "amd64g_dirtyhelper_RDTSC") == 0;
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
			const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
			IRType host_word)
{
	struct block block = {.out = deepCopyIRSBExceptStmts(in)};

	(void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
	for (Int i = 0; i < in->stmts_used; i++) {
		IRStmt *statement = in->stmts[i];

		if (statement->tag == Ist_IMark)
			begin_instruction(&block, statement->Ist.IMark.addr,
					  statement->Ist.IMark.len);
		count_accesses(&block, statement);
		if (statement->tag == Ist_Exit)
			add_pending(&block);
		if (block.is_in_library && is_rdtsc(statement)) {
			add_pending(&block);
			statement = IRStmt_WrTmp(statement->Ist.Dirty.details->tmp,
						 load(address_of(PMS_VALGRIND_INSTRUCTIONS)));
		}
		addStmtToIRSB(block.out, statement);
	}
	add_pending(&block);
	return block.out;
}

/* Threads */

static void put_counts_away(void)
{
	threads[running_thread].counts = running;
}

static void start_running(ThreadId id, ULong blocks)
{
	(void)blocks;
	if (id == running_thread)
		return;
	put_counts_away();
	running_thread = id;
	running = threads[id].counts;
}

/* An id is used again, and its counts go on: the library takes only differences. */
static UWord number_thread(ThreadId id)
{
	static UWord last_number;

	if (!threads[id].number)
		threads[id].number = ++last_number;
	return threads[id].number;
}

static void end_thread(ThreadId id)
{
	threads[id].number = 0;
}

static void after_fork(ThreadId survivor)
{
	for (ThreadId id = 1; id < VG_N_THREADS; id++)
		if (id != survivor)
			end_thread(id);
}

static Bool read_counts(ThreadId caller, UWord number, struct counts *counts)
{
	ThreadId id = threads[caller].number == number ? caller : 1;

	while (id < VG_N_THREADS && threads[id].number != number)
		id++;
	if (id == VG_N_THREADS)
		return False;
	put_counts_away();
	*counts = threads[id].counts;
	return True;
}

/* Requests */

static void translate_again(void)
{
	VG_(discard_translations_safely)(0x1000, ~(SizeT)0xfff, "pmshim");
}

static Bool answer(ThreadId id, UWord *words, UWord *result)
{
	*result = 1;
	switch (words[0]) {
	case PMS_COUNT_LIBRARY:
		own_code_add_library(words[1], words[2]);
		if (VG_(clo_px_file_backed) == VexRegUpd_INVALID)
			VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;
		VG_(discard_translations_safely)(words[1], words[2], "pmshim");
		break;
	case PMS_COUNT_STUBS:
		own_code_add_stubs(words[1], words[2]);
		break;
	case PMS_COUNT_MOVED:
		own_code_add_moved(words[1], (const UChar *)words[2]);
		break;
	case PMS_COUNT_EVENT:
		if (words[1] < PMS_VALGRIND_EVENTS && !is_wanted[words[1]]) {
			is_wanted[words[1]] = True;
			translate_again();
		}
		break;
	case PMS_COUNT_WITH_FAULTS:
		if (VG_(clo_px_file_backed) == VexRegUpdSpAtMemAccess) {
			VG_(clo_px_file_backed) =
				VG_(clo_vex_control).iropt_register_updates_default;
			translate_again();
		}
		break;
	case PMS_COUNT_THREAD:
		*result = number_thread(id);
		break;
	case PMS_COUNT_READ:
		*result = read_counts(id, words[1], (struct counts *)words[2]);
		break;
	default:
		*result = 0;
		return False;
	}
	return True;
}

static void after_options(void)
{
	threads = VG_(calloc)("pmshim.threads", VG_N_THREADS, sizeof(*threads));
	/* Chasing can run the instructions behind a branch whether or not it is taken. */
	VG_(clo_vex_control).guest_chase = False;
}

static void finish(Int status)
{
	(void)status;
}

static void before_options(void)
{
	VG_(details_name)("pmshim");
	VG_(details_version)(NULL);
	VG_(details_description)("counts for pmshim run --valgrind");
	VG_(details_copyright_author)("It links Valgrind's core, which is under the GNU GPL.");
	VG_(details_bug_reports_to)("pmshim's maintainers");
	VG_(basic_tool_funcs)(after_options, instrument, finish);
	VG_(needs_client_requests)(answer);
	VG_(track_start_client_code)(start_running);
	VG_(track_pre_thread_ll_exit)(end_thread);
	VG_(track_die_mem_munmap)(own_code_forget);
	VG_(atfork)(NULL, NULL, after_fork);
}

VG_DETERMINE_INTERFACE_VERSION(before_options)
