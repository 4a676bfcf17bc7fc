/* The tables that the banks read. Their unwind rules take these to lie after them, as .bss does. */
.macro TABLE name, local, size
	.globl \name
	.hidden \name
	.type \name, %object
	.size \name, \size
\name:
\local:
	.zero \size
.endm

	.bss
	.balign 64
	TABLE pms_sites, .Lsites, (8*PMS_SITES)
	TABLE pms_relays, .Lrelays, (16*PMS_RELAYS)
	TABLE pms_calibration_probes, .Lcalibration_probes, (8*PMS_CALIBRATION_TARGETS)
	TABLE pms_got_probes, .Lgot_probes, (8*PMS_GOT_STUBS)
