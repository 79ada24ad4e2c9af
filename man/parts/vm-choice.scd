*--name* _VM_
	The VM, in place of the operand.

@include pid-option
