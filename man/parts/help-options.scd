*--help*, *--version*
	Print that, and exit.
