/* The places of the fields that a trampoline may use. probe/hook.c checks them. */
#pragma once

#define PMS_AT_THREAD_EPOCH 0
#define PMS_AT_THREAD_SLOTS 16
#define PMS_AT_THREAD_SLOT_COUNT 24
#define PMS_AT_THREAD_TIMED 28
#define PMS_AT_THREAD_STOPPED 29
#define PMS_AT_THREAD_PENDING 32
#define PMS_AT_HOOK_SLOT 8
#define PMS_AT_HOOK_MEASURED 12
#define PMS_AT_HOOK_ACTION 16
#define PMS_AT_ROW_CALLS 40
#define PMS_AT_COMMANDS 64
