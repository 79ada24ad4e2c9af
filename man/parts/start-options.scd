*-d*, *--detach*
	Print the VM's id and return, once it is up and takes *exec*.

*--sig-proxy=false*
	Let a signal end the VM, and pass none on.

@include detach-keys-option

@include record-options
