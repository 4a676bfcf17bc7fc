#include "unwind/unwinders.h"

#include "unwind/sites.h"

#define UNWINDERS_MAX 16
#define UNWINDER_FRAMES_MOST (16 * PMS_KIB)

struct unwinder {
	const struct pms_image *image;
	uintptr_t low, size; /* of its module. `size` is 0 while the entry is free */
	bool writes_return_address;
	__typeof__(&_Unwind_GetIP) get_ip;
	__typeof__(&_Unwind_SetIP) set_ip;
	__typeof__(&_Unwind_SetGR) set_register;
	__typeof__(&_Unwind_Resume) resume;
};

static struct unwinder unwinders[UNWINDERS_MAX];
/* The one that is taking this thread to the landing pad. */
static PMS_TLS const struct unwinder *landing;

static struct unwinder *unwinder_at(uintptr_t address)
{
	for (struct unwinder *one = unwinders; one < unwinders + UNWINDERS_MAX; one++) {
		size_t size = pms_acquire(&one->size);

		if (size && pms_within(address, pms_load(&one->low), size))
			return one;
	}
	return NULL;
}

static void *exported(const struct pms_image *image, const struct pms_dynamic *dynamic,
		      const char *name)
{
	const Elf64_Sym *symbol = pms_dynamic_find(dynamic, image, name, NULL);

	return symbol ? (void *)(image->base + symbol->st_value) : NULL;
}

void pms_unwinders_add(const struct pms_image *image, const struct pms_dynamic *dynamic)
{
	struct unwinder *one = unwinders;
	uint64_t low, high;

	while (one < unwinders + UNWINDERS_MAX && one->size)
		one++;
	if (one == unwinders + UNWINDERS_MAX ||
	    !(one->set_ip = exported(image, dynamic, "_Unwind_SetIP")) ||
	    !(one->get_ip = exported(image, dynamic, "_Unwind_GetIP")) ||
	    !(one->set_register = exported(image, dynamic, "_Unwind_SetGR")) ||
	    !(one->resume = exported(image, dynamic, "_Unwind_Resume")))
		return;
	/* libgcc and LLVM's unwinder export this, and libunwind 1.x does not. */
	one->writes_return_address = !exported(image, dynamic, "_Unwind_Find_FDE");
	one->image = image;
	pms_image_extent(image, &low, &high);
	pms_publish(&one->low, image->base + low);
	pms_publish(&one->size, high - low);
}

void pms_unwinders_remove(const struct pms_image *image)
{
	for (struct unwinder *one = unwinders; one < unwinders + UNWINDERS_MAX; one++)
		if (one->image == image)
			pms_publish(&one->size, 0);
}

/*
 * LLVM's context is a C++ object, and so begins with a pointer to a vtable. That of the other
 * unwinders begins with null, or with an address in their own frames.
 */
static bool is_of_llvm(const struct _Unwind_Context *context)
{
	uintptr_t first_word = *(const uintptr_t *)context;

	return first_word &&
	       first_word - (uintptr_t)__builtin_frame_address(0) > UNWINDER_FRAMES_MOST;
}

static _Unwind_Reason_Code land(const struct unwinder *unwinder, struct pms_throw throw)
{
	uintptr_t in_bank = unwinder->get_ip(throw.context);

	/* A signal may have arrived after a thunk pushed its site, and moved the stack pointer. */
	if (in_bank % PMS_THUNK_SIZE > PMS_ARCH_THUNK_RETURN)
		return _URC_CONTINUE_UNWIND;
	landing = unwinder;
	unwinder->set_register(throw.context, __builtin_eh_return_data_regno(0),
			       (uintptr_t) throw.exception);
	unwinder->set_register(throw.context, __builtin_eh_return_data_regno(1),
			       pms_site_is_in_thunk(in_bank) ? pms_site_of(in_bank)
							     : pms_site_behind_relay(in_bank));
	unwinder->set_ip(throw.context, (uintptr_t)pms_arch_landing_pad);
	return _URC_INSTALL_CONTEXT;
}

void pms_unwinders_resume(struct _Unwind_Exception *exception)
{
	landing->resume(exception);
}

_Unwind_Reason_Code pms_unwinders_pass(struct pms_throw throw, _Unwind_Personality_Fn *personality)
{
	const struct unwinder *unwinder = unwinder_at((uintptr_t) throw.caller);

	/* The search comes first, and the unwinder reads *personality anew at each frame. */
	if (!unwinder && is_of_llvm(throw.context))
		pms_publish(personality, NULL);
	if (unwinder && throw.actions & _UA_CLEANUP_PHASE &&
	    (unwinder->writes_return_address || throw.actions & _UA_HANDLER_FRAME))
		return land(unwinder, throw);
	return _URC_CONTINUE_UNWIND;
}

static _Unwind_Reason_Code pass_relay(int version, _Unwind_Action actions,
				      _Unwind_Exception_Class language,
				      struct _Unwind_Exception *exception,
				      struct _Unwind_Context *context)
{
	(void)version, (void)language;
	return pms_unwinders_pass(
		(struct pms_throw){actions, exception, context, __builtin_return_address(0)},
		&pms_relay_personality);
}

_Unwind_Personality_Fn pms_relay_personality = pass_relay;
