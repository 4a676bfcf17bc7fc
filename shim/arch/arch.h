/*
 * The one contract between the library and a CPU architecture. The build puts the chosen
 * directory on the include path, and its machine.h supplies these constants and inline functions:
 *
 *   PMS_ARCH_NAME, PMS_ARCH_ELF_MACHINE, PMS_ARCH_PAGE_MAX
 *   PMS_ARCH_RELOC_*, PMS_ARCH_DWARF_*    relocation types and DWARF register numbers
 *   PMS_ARCH_ARGUMENT_REGISTERS           how many integer arguments are passed in registers
 *   PMS_ARCH_ENTRY_CFA                    CFA minus stack pointer, just after a call
 *   PMS_ARCH_THUNK_RETURN                 where in a thunk its call returns to
 *   PMS_ARCH_PATCH_MAX, PMS_ARCH_STUB_MAX, PMS_ARCH_REACH, PMS_ARCH_SHORT_REACH
 *   PMS_ARCH_CLOCKSOURCE                  the kernel's name for the source of pms_arch_ticks()
 *   PMS_ARCH_STRICT_MODE_STOPS_TICKS      whether that faults under SECCOMP_MODE_STRICT
 *   PMS_ARCH_VFORK_CALL                   the system call that vfork() makes
 *   PMS_ARCH_VDSO_CLOCK                   the vDSO's name for clock_gettime
 *   PMS_ARCH_COUNTER_READ                 the instruction that reads a counter
 *   PMS_ARCH_COUNTER_FAULT                the signal that it raises when it is forbidden
 *   PMS_ARCH_INDEX_MAX                    the greatest index of a perf page that it can read
 *   PMS_ARCH_COUNTER_NUMBER(selector)     a number below 64 for each counter, general ones first
 *   PMS_ARCH_COMMON_FIXED_COUNTERS        by those numbers, the fixed ones that every core has
 *   PMS_ARCH_USER_READS_COMMAND           the shell command that allows reading counters
 *   PMS_ARCH_COUNTER_WIDTH                the bits in every counter, or 0 if they differ
 *   PMS_ARCH_UNUSED_COUNTERS_FAULT        whether reading one that the thread has left may fault
 *   PMS_ARCH_WALKS_FRAMES                 whether a return address is found by frame pointers
 *   PMS_ARCH_WALK_STEP_PLAIN              instructions in a step of that walk, beside its branch
 *   PMS_ARCH_SECOND_PLACE_PLAIN, _JUMPS   what the usual path adds to try a call site's second
 *                                         place, or 0 if it leaves that to pms_fast_recheck()
 *   PMS_ARCH_TAIL_CALL_EXTRA              instructions that a tail call runs beyond a usual one
 *   PMS_ARCH_FORWARD(name, probe)         defines `name` to enter the probe *probe
 *   struct pms_regs, pms_regs_*()         what a trampoline saved, with `resume` and `thread`
 *   pms_arch_doubt_caller()               0 if a caller is clearly still running; has no branch
 *   pms_arch_seek_caller()                the same, but searches more frames
 *   pms_arch_syscall(), pms_arch_select(), pms_arch_ticks(), pms_arch_counter(),
 *   pms_arch_increment(), pms_arch_thread_pointer(), pms_arch_fence(), pms_arch_plain_address(),
 *   pms_arch_stack_pointer(), pms_arch_guarded_stack_pointer(), pms_arch_ask_valgrind()
 */
#pragma once

/*
 * The sizes of the arrays of preassembled code in the library's text. Each array is called a bank.
 */
#define PMS_SITES 65536	   /* call sites that can be measured; a power of two */
#define PMS_GOT_STUBS 4096 /* functions that can be hooked through the GOT */
#define PMS_RELAYS 2048	   /* functions whose patch displaces a call; see struct pms_relay */
#define PMS_THUNK_SIZE 16
#define PMS_CALIBRATION_TARGETS 15
#define PMS_CALIBRATION_PLAIN_TARGETS 11
#define PMS_CALIBRATION_SIZE 32
#define PMS_CALIBRATION_NOPS 16

#ifndef __ASSEMBLER__

#include "rt/base.h"

/*
 * An open call that may be the caller of a new one. It is not if a longjmp or an exception has
 * unwound it.
 */
struct pms_caller {
	uintptr_t frame;
	const uintptr_t *return_address;
	/* All ones if its frame may be read; with 0, it is assumed to be running. */
	uintptr_t readable;
	bool keeps_frame_pointer;
};

struct pms_frame_walk {
	uint64_t doubt;		/* 0 if the caller's return address is still on the stack */
	uint64_t further_steps; /* frames that were looked at after the first */
};

#include "machine.h"

/* Decoding */

enum pms_flow {
	PMS_FLOW_NEXT,
	PMS_FLOW_CALL,
	PMS_FLOW_BRANCH, /* conditional */
	PMS_FLOW_JUMP,
	PMS_FLOW_END, /* returns or traps */
};

enum pms_stack_base { PMS_BASE_NONE, PMS_BASE_SP, PMS_BASE_FP };

struct pms_insn {
	uint8_t length;
	enum pms_flow flow;
	bool indirect;	  /* the destination is in a register or in memory */
	bool padding;	  /* a nop or similar filler between functions */
	bool landing_pad; /* endbr64 or bti, which must stay first in its function */
	uint64_t target;  /* of a direct call, branch or jump */
	uint64_t data;	  /* a fixed address that an operand names, or 0 */

	/* Its effect on the stack. */
	enum pms_stack_base touches; /* it accesses memory at this register plus `offset` */
	int64_t offset;
	int64_t grows;	 /* by how many bytes it grows the stack */
	bool sets_frame; /* copies the stack pointer to the frame pointer */
	bool sets_stack; /* loads the stack pointer */
	/* Masks of registers, to tell restoring the stack pointer from switching stacks. */
	uint32_t stack_copy;   /* those that it sets to an address on the stack */
	uint32_t loads;	       /* scratch registers that it overwrites with a move */
	uint32_t stack_source; /* the one that it moves from, which matters with `sets_stack` */

	/* Its use of the link register, if there is one, other than to save and restore it. */
	bool reads_link;
	bool reuses_link; /* overwrites it with something else */
	bool strips_link; /* removes its signature, which is done only to inspect it */
};

/* NULL if code can be decoded, or else why not. */
const char *pms_arch_decoder_problem(void);
/* An address in the module that has the decoder. That module is never hooked. */
uintptr_t pms_arch_decoder_address(void);
/*
 * Decodes one instruction, which runs at `address`. Returns false if the bytes are not an
 * instruction.
 */
bool pms_arch_decode(const uint8_t *code, size_t size, uint64_t address, struct pms_insn *insn);

/*
 * Searches raw bytes for branches or references, far faster than decoding would. A search misses
 * nothing but has false hits, so the caller decodes around each hit to confirm it. `from` is the
 * address of a byte inside the instruction. Only destinations within [low, high) are reported.
 */
struct pms_search {
	const uint8_t *code;
	size_t size;
	uint64_t address, low, high;
	void (*found)(void *context, uint64_t from, uint64_t to);
	void *context;
};

void pms_arch_find_long_branches(const struct pms_search *search);
void pms_arch_find_short_branches(const struct pms_search *search);
/* Here `from` is the address of the field that pms_arch_encode_reference() would replace. */
void pms_arch_find_references(const struct pms_search *search);

/*
 * Whether the reference at code[at] takes a pointer only in order to call it. `size` reaches to
 * the end of the function.
 */
bool pms_arch_reference_only_calls(const uint8_t *code, size_t at, size_t size);

/* A jump table whose entries are distances from `origin`, in units of `scale` bytes. */
struct pms_table {
	uint64_t address, origin;
	unsigned width, scale;
	unsigned count; /* 0 if it is not known */
	bool is_signed;
};

/*
 * Finds the table of the indirect jump at code[at], which runs at `address`. Returns false if there
 * is none. It always does on an architecture where pms_insn.data is enough to find the tables.
 */
bool pms_arch_find_table(const uint8_t *code, size_t at, uint64_t address, struct pms_table *table);

/* Patching */

/* How many bytes an inline patch replaces, if it begins with this instruction. */
unsigned pms_arch_patch_size(const uint8_t *code, size_t size);

#define PMS_EDIT_MAX 8 /* enough for an inline patch or a pointer */
_Static_assert(PMS_ARCH_PATCH_MAX <= PMS_EDIT_MAX, "an edit has to hold an inline patch");

/* New bytes for an address. The functions here only describe them; patch/ writes them. */
struct pms_edit {
	uintptr_t at;
	uint8_t size;
	uint8_t bytes[PMS_EDIT_MAX];
};

/*
 * A call that a patch displaces cannot return to its function if that address is now inside the
 * patch. Nor can it return to the stub, which has no unwind tables. So it is made from a relay: a
 * few instructions in the library's text, whose unwind rule gives `site` as the return address.
 */
struct pms_relay {
	uintptr_t resume; /* where the stub goes on after the call */
	uintptr_t site;	  /* the return address that the call would have had in its function */
};

/*
 * The places in a stub at which every register is as it would be at some instruction of the
 * function. `original` counts from the first patched byte, and `copy` from the start of the stub.
 */
struct pms_stub_places {
	uint8_t count;
	struct {
		uint8_t original, copy;
	} at[PMS_EDIT_MAX - 1];
};

/* A stub passes a probe to its trampoline, and holds the instructions that the patch displaces. */
struct pms_stub {
	/* Inputs */
	const uint8_t *code; /* the instructions to move */
	size_t size;
	uintptr_t from, at; /* where they ran, and where the stub will run */
	uintptr_t probe, trampoline;
	uintptr_t relay_code; /* the relay to use, if one is needed */
	uint8_t *out;	      /* room for PMS_ARCH_STUB_MAX bytes */

	/* Outputs */
	size_t length;
	uintptr_t resume;	/* where the moved instructions begin */
	struct pms_relay relay; /* all zeros when none is needed */
	/*
	 * How many more non-jump instructions and jumps a call runs, from `resume` on, than it
	 * would without the hook.
	 */
	int extra_plain, extra_jumps;
	struct pms_edit jump; /* from the function to the stub */
	struct pms_stub_places places;
};

/* For the relocators: the instruction at from + `original` is about to be written at `copy`. */
static inline void pms_stub_add_place(struct pms_stub *stub, size_t original, uintptr_t copy)
{
	struct pms_stub_places *places = &stub->places;

	if (places->count < PMS_COUNT(places->at)) {
		places->at[places->count].original = original;
		places->at[places->count++].copy = copy - stub->at;
	}
}

/* Writes only to stub->out. Returns NULL, or why these instructions cannot be moved. */
const char *pms_arch_build_stub(struct pms_stub *stub);
/* The edit that makes the operand at `field` refer to `to` instead. False if there is none. */
bool pms_arch_encode_reference(uintptr_t field, uintptr_t to, struct pms_edit *edit);
/* Call this after writing code and before running it, to keep the instruction cache coherent. */
void pms_arch_code_written(uintptr_t start, size_t size);
/*
 * The extra PROT_ flags, such as PROT_BTI, that the loader gives to code with this GNU property
 * note.
 */
int pms_arch_code_protection(const uint8_t *properties, size_t size);

/* The trampolines, and the banks of thunks, relays and GOT stubs */

/*
 * A stub jumps to one of these trampolines with its probe. If the call is only to be counted, the
 * trampoline counts it. Otherwise it takes the entry reading (probe/readers.h) and calls the
 * function from a thunk. The first two run the same instructions, laid out to favour counting or
 * measuring.
 */
extern PMS_HIDDEN const char pms_arch_enter_count[], pms_arch_enter_plain[], pms_arch_enter_keyed[];
/*
 * Calls function(thread, first, second) for probe/fast.c, and preserves the registers that the
 * trampoline has not saved.
 */
uintptr_t pms_arch_call_outside(void *thread, uintptr_t first, uintptr_t second, void *function);
extern PMS_HIDDEN const char pms_arch_thunks[PMS_SITES][PMS_THUNK_SIZE];
extern PMS_HIDDEN const char pms_arch_relay_code[PMS_RELAYS][PMS_THUNK_SIZE];
/* The first bank leads to the plain trampoline, and the second to the keyed. */
extern PMS_HIDDEN const char pms_arch_got_stubs[2][PMS_GOT_STUBS][PMS_THUNK_SIZE];
/* Thunk, relay or GOT stub i reads entry i of its table. */
extern PMS_HIDDEN uintptr_t pms_sites[PMS_SITES];
extern PMS_HIDDEN struct pms_relay pms_relays[PMS_RELAYS];
extern PMS_HIDDEN struct pms_probe *pms_got_probes[PMS_GOT_STUBS];
/*
 * An unwinder enters this with an exception and a call site in its two data registers. It calls
 * pms_unwinders_resume() as if from that site.
 */
extern PMS_HIDDEN const char pms_arch_landing_pad[];
/* A page of text that never runs. Patching is tested on it before any real code is changed. */
extern PMS_HIDDEN char pms_arch_trial_page[];

/* NULL if functions can be called from thunks, or else why not. */
const char *pms_arch_thunk_problem(void);

/* The functions that calibration measures. Each begins with a landing pad. */

/* Calls first(argument) and then second(argument), `rounds` times. It keeps a frame pointer. */
void pms_calibration_driver(uintptr_t first, uintptr_t second, unsigned long rounds,
			    void *argument);
extern PMS_HIDDEN const char pms_calibration_first_site[], pms_calibration_second_site[];
/* Entry i imitates a patched function and its stub, and enters pms_calibration_probes[i]. */
extern PMS_HIDDEN const char pms_calibration_entries[PMS_CALIBRATION_TARGETS][PMS_CALIBRATION_SIZE];
extern PMS_HIDDEN struct pms_probe *pms_calibration_probes[PMS_CALIBRATION_TARGETS];
/* Function bodies that return at once. */
extern PMS_HIDDEN const char pms_calibration_bodies[4][PMS_CALIBRATION_SIZE];
/*
 * Three more bodies. The first runs PMS_CALIBRATION_NOPS nops, the second jumps to
 * pms_calibration_bodies[0], and the third stores 1 at *argument.
 */
extern PMS_HIDDEN const char pms_calibration_longer[], pms_calibration_jumping[],
	pms_calibration_storing[];

/* Checking whether an open call is still on the stack */

struct pms_open_call {
	uintptr_t frame, thunk, site;
	/* The bounds of the thread's own stack, which holds `frame`. */
	uintptr_t stack_low, stack_high;
	bool keeps_frame_pointer; /* the called function sets up a frame pointer */
};

/* False only if the call can no longer return. */
bool pms_arch_may_return(const struct pms_open_call *call);

/* Walking a stack without unwind tables */

/* Whether these two words begin the code that a signal handler returns to. */
bool pms_arch_is_signal_return(const uint64_t code[2]);

/* Where the kernel saved each register of the interrupted code. `link` is 0 if there is none. */
struct pms_signal_frame {
	uintptr_t pc, sp, fp, link;
};

/* `sp` is the stack pointer that a handler returns with. */
struct pms_signal_frame pms_arch_signal_frame(uintptr_t sp);
/* The program counter in a handler's ucontext_t. */
uintptr_t *pms_arch_interrupted_pc(void *context);

/*
 * Whether the eight bytes before `site` could end in a call. If it is a direct one, *callee is its
 * target, and otherwise 0.
 */
bool pms_arch_follows_call(uintptr_t site, uintptr_t *callee);
/* The target of the jump at `code`, if that is of the kind that a patch is; or else 0. */
uintptr_t pms_arch_patch_target(const uint8_t *code, size_t size);

/* The PMU */

struct perf_event_attr;

/*
 * Whether the CPU implements an event. Some PMUs open an event that they lack, and count nothing.
 */
enum pms_event_presence { PMS_EVENT_PRESENT, PMS_EVENT_ABSENT, PMS_EVENT_UNCONFIRMED };

enum pms_event_presence pms_arch_event_presence(uint32_t type, uint64_t config);
/* Opens a hardware event through `open_event`, so that user space may read it. */
int pms_arch_open_counter(struct perf_event_attr *attr, int leader,
			  int (*open_event)(const struct perf_event_attr *, int));
/* True if user reads of counters are known to be disabled, whatever a perf page says. */
bool pms_arch_user_reads_are_off(void);
/*
 * If this ucontext_t is that of a fault in pms_arch_counter(), skips the read and returns true. The
 * value read is then undefined.
 */
bool pms_arch_skip_counter(void *context);

/* The codes of events */

/* The name of this CPU's family, as in events/family.c. */
const char *pms_arch_cpu_family(void);
/*
 * On a hybrid CPU whose kinds of core have different event codes: the PMU that the family's codes
 * are for. May be NULL.
 */
const char *pms_arch_main_core_pmu(void);
/* What a file such as format/umask of a core's PMU usually holds in sysfs, or NULL. */
const char *pms_arch_usual_pmu_file(const char *path);
/*
 * The raw code of the top-down slots event, or 0 if there is none. pms_arch_share_byte() gives the
 * byte of PERF_METRICS that a raw code selects, or -1.
 */
uint64_t pms_arch_slots_config(void);
int pms_arch_share_byte(uint64_t config);
/* The raw code that counts the same slots on a general counter. */
uint64_t pms_arch_general_slots_config(void);
/* Runs a loop of two instructions, one of them a branch. `iterations` must be at least 1. */
void pms_arch_known_loop(uint64_t iterations);
/* Stores the name of the hypervisor that the CPU reports, or an empty string. */
void pms_arch_hypervisor_name(char *name, size_t size);

/* Memory, signals and start-up */

struct pms_peeked {
	uint64_t value, done;
};

/*
 * Loads a word that may be unmapped. If the load faults, the signal handler calls
 * pms_arch_skip_peek() on its ucontext_t, and the load returns with `done` set to 0.
 */
struct pms_peeked pms_arch_peek(uintptr_t address);
bool pms_arch_skip_peek(void *context);
/* The stack pointer of the code that a signal interrupted. */
uintptr_t pms_arch_interrupted_sp(const void *context);

struct pms_kernel_sigaction {
	uintptr_t handler;
	unsigned long flags;
	uintptr_t restorer;
	uint64_t mask;
};

/* Context: setup, before anything else in the library. */
void pms_arch_init(void);
/* Runs work(data) on the stack that ends at `top`. Vector registers are saved in its top 10 KiB. */
void pms_arch_call_on_stack(void (*work)(void *), void *data, void *top);
uintptr_t pms_arch_resolve_ifunc(uintptr_t resolver);
void pms_arch_complete_sigaction(struct pms_kernel_sigaction *action);
void pms_arch_cpu_name(char *name, size_t size);

#endif
