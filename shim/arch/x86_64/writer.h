/*
 * Writes x86-64 instructions into a buffer, with one function for each form that a stub needs.
 * Operands are absolute addresses; the writer works out the offsets. Context: any.
 *
 * A failure sets a flag and writing goes on, so a caller checks once, at the end.
 */
#pragma once

#include <string.h>

#include "rt/base.h"

struct x86_writer {
	uint8_t *out;
	size_t capacity, length;
	uintptr_t at;	   /* where out[0] will run */
	bool overflowed;   /* some bytes did not fit, and were left out */
	bool out_of_reach; /* some address was too far away for a 32-bit offset */
};

enum { X86_JMP_LENGTH = 5, X86_CALL_LENGTH = 5, X86_INT3_LENGTH = 1 };

/* Where the next instruction will run. */
static inline uintptr_t x86_here(const struct x86_writer *writer)
{
	return writer->at + writer->length;
}

static inline void x86_put_bytes(struct x86_writer *writer, const void *bytes, size_t size)
{
	if (size > writer->capacity - writer->length) {
		writer->overflowed = true;
		return;
	}
	memcpy(writer->out + writer->length, bytes, size);
	writer->length += size;
}

#define X86_PUT(writer, ...)                                                                       \
	x86_put_bytes(writer, (const uint8_t[]){__VA_ARGS__},                                      \
		      sizeof((const uint8_t[]){__VA_ARGS__}))

/* Whether an instruction that ends at `next` can refer to `to`. */
static inline bool x86_reaches(uintptr_t next, uintptr_t to)
{
	return (int64_t)(to - next) == (int32_t)(to - next);
}

/* The 32-bit offset of `to`, in an instruction that has `trailing` more bytes after it. */
static inline void x86_put_offset(struct x86_writer *writer, uintptr_t to, size_t trailing)
{
	uintptr_t next = x86_here(writer) + sizeof(int32_t) + trailing;
	int32_t offset = (int32_t)(to - next);

	writer->out_of_reach |= !x86_reaches(next, to);
	x86_put_bytes(writer, &offset, sizeof(offset));
}

/* jmp to */
static inline void x86_put_jmp(struct x86_writer *writer, uintptr_t to)
{
	X86_PUT(writer, 0xe9);
	x86_put_offset(writer, to, 0);
}

/* jcc to, where `condition` is the low four bits of any conditional jump's opcode */
static inline void x86_put_jcc(struct x86_writer *writer, unsigned condition, uintptr_t to)
{
	X86_PUT(writer, 0x0f, 0x80 | condition);
	x86_put_offset(writer, to, 0);
}

/* call to */
static inline void x86_put_call(struct x86_writer *writer, uintptr_t to)
{
	X86_PUT(writer, 0xe8);
	x86_put_offset(writer, to, 0);
}

/* jmp *pointer(%rip) */
static inline void x86_put_jmp_through(struct x86_writer *writer, uintptr_t pointer)
{
	X86_PUT(writer, 0xff, 0x25);
	x86_put_offset(writer, pointer, 0);
}

/* push word(%rip) */
static inline void x86_put_push_from(struct x86_writer *writer, uintptr_t word)
{
	X86_PUT(writer, 0xff, 0x35);
	x86_put_offset(writer, word, 0);
}

/* pop offset(%rsp), where %rsp is its value after the pop */
static inline void x86_put_pop_to_stack(struct x86_writer *writer, int8_t offset)
{
	X86_PUT(writer, 0x8f, 0x44, 0x24, offset);
}

/* notrack jmp *offset(%rsp), whose destination needs no landing pad */
static inline void x86_put_notrack_jmp_through_stack(struct x86_writer *writer, int8_t offset)
{
	X86_PUT(writer, 0x3e, 0xff, 0x64, 0x24, offset);
}

/* lea offset(%rsp), %rsp, which unlike an add keeps the flags */
static inline void x86_put_lea_rsp(struct x86_writer *writer, int8_t offset)
{
	X86_PUT(writer, 0x48, 0x8d, 0x64, 0x24, offset);
}

static inline void x86_put_int3(struct x86_writer *writer)
{
	X86_PUT(writer, 0xcc);
}

/* Copies an instruction whose rip-relative offset is at code[field], so that it refers to `to`. */
static inline void x86_put_rebased(struct x86_writer *writer, const uint8_t *code, size_t length,
				   size_t field, uintptr_t to)
{
	size_t end = field + sizeof(int32_t);

	x86_put_bytes(writer, code, field);
	x86_put_offset(writer, to, length - end);
	x86_put_bytes(writer, code + end, length - end);
}

/* Turns the ModRM byte of `call *operand` into that of `push operand`. The opcode is the same. */
static inline uint8_t x86_modrm_as_push(uint8_t modrm)
{
	return (modrm & ~(7 << 3)) | 6 << 3;
}
