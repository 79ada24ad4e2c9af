/*
 * A kernel that is not Linux, and has a PVH entry. It goes by the first letter of its command line:
 * after f it faults, after s it is silent, and else it prints the line. Then it halts.
 */
#define SERIAL 0x3f8
#define SERIAL_STATUS (SERIAL + 5)
#define CAN_SEND 0x20
#define COMMAND_LINE 24 /* in struct hvm_start_info, to which %ebx points */

#ifndef WITHOUT_NOTE
	.section .note.Xen, "a", @note
	.balign 4
	.long 4, 8, 18
	.asciz "Xen"
	.quad _start
#endif

	.text
	.code32
	.globl _start
_start:
	mov COMMAND_LINE(%ebx), %esi
	cmpb $'f', (%esi)
	je fault
	cmpb $'s', (%esi)
	je halt
print:
	mov $SERIAL_STATUS, %dx
	in %dx, %al
	test $CAN_SEND, %al
	jz print
	lodsb
	test %al, %al
	jz halt
	mov $SERIAL, %dx
	out %al, %dx
	jmp print
halt:
	hlt
	jmp halt
fault:
	lidt no_handlers
	ud2
no_handlers:
	.skip 6

	.section .note.GNU-stack, "", @progbits
